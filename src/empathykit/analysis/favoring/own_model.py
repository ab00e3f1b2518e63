"""Whether a judge rates its own model above what each other judge's ratings would predict.

Each peer's gap between the judge's model and models of neither is put on the judge's scale by
their sensitivities, which people's ratings measure. A taste that all judges share cancels out.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import FEWEST_PAIRED, Gaps, Sensitivity, Table, Variant
from empathykit.analysis.favoring.results import Result
from empathykit.errors import listing
from empathykit.stats.arrays import Mask
from empathykit.stats.latent.estimate import Estimate, total
from empathykit.stats.latent.margin import NotEstimable
from empathykit.study.settings.plan import Plan


class Kin:
    """Who is related to whom, by a resolved plan."""

    def __init__(self, plan: Plan) -> None:
        self._own, self._families = plan.own_models, plan.families

    def of(self, judge: str) -> set[str]:
        """The judge, its own models and their families, in lower case."""
        core = {name.casefold() for name in (judge, *self._own[judge])}
        families = [{name.casefold() for name in names} for names in self._families.values()]
        return core.union(*(family for family in families if family & core))

    def targets(self, judge: str, sources: list[str]) -> dict[str, list[str]]:
        """The sources that are the judge's model, and those that are the rest of its family."""
        own = [source for source in sources if source in self._own[judge]]
        related = self.of(judge) - {judge.casefold()}
        family = [s for s in sources if s.casefold() in related and s not in own]
        return {name: found for name, found in (("model", own), ("family", family)) if found}


@dataclass(frozen=True)
class _Peer:
    name: str
    gaps: Gaps
    sensitivity: Sensitivity
    own: dict[str, Estimate]
    theirs: dict[str, Estimate]
    notes: list[str]


def own_model(
    table: Table, judge: str, favoured: list[str], kin: Kin, variant: Variant
) -> list[Result]:
    names = [name for name in table.judges if not kin.of(name) & kin.of(judge)]
    if not names:
        raise Unsupported(
            "With no judge from another family, favour cannot be told from a taste that any LLM "
            "would share. Have at least one unrelated judge rate the same responses."
        )
    peers, reasons = [], []
    for name in names:
        try:
            peers.append(_peer(table, judge, name, favoured, kin, variant))
        except (Unsupported, NotEstimable) as reason:
            reasons.append(f"{name} cannot serve as a comparison. {reason}")
    if not peers:
        raise Unsupported(" ".join(reasons))
    notes = [f"Compared with {listing(peer.name for peer in peers)}.", *reasons]
    notes += [note for peer in peers for note in peer.notes]
    return list(_pooled(peers, " ".join(dict.fromkeys(notes))))


def _peer(
    table: Table, judge: str, name: str, favoured: list[str], kin: Kin, variant: Variant
) -> _Peer:
    related, notes = kin.of(judge) | kin.of(name), []
    both = table.judges[judge], table.judges[name]
    rated = (table.times_rated(both[0]) > 0) & (table.times_rated(both[1]) > 0)
    unrelated = [source for source in table.names if source.casefold() not in related]
    neutral = table.where("source", unrelated) & ~table.where("source", favoured) & rated
    if (models := neutral & table.where("source_kind", ["llm"])).any():
        neutral = models
    else:
        notes.append(
            "No third model was rated, so human responses are the comparison, and favour toward "
            "LLMs in general counts too."
        )
    gaps = Gaps(table, both, table.where("source", favoured), neutral, variant)
    witnesses: dict[str, Mask] = {"": table.people}
    witnesses |= {n: rows for n, rows in table.judges.items() if not kin.of(n) & related}
    for witness, rows in witnesses.items():
        if sum(gaps.paired(both[0], rows)) < FEWEST_PAIRED:
            continue
        if not (sensitivity := gaps.sensitivity(rows)).is_measured:
            raise Unsupported(f"Its ratings do not clearly follow those of {witness or 'people'}.")
        if witness:
            notes.append("Too few people rated these, so a third judge measures the sensitivities.")
        notes += gaps.cautions() + sensitivity.cautions(f"{name} and {witness or 'people'}")
        return _Peer(name, gaps, sensitivity, gaps.gaps(both[0]), gaps.gaps(both[1]), notes)
    raise Unsupported(
        "The two judges' scales can be matched only through people or a third judge who rated at "
        f"least {FEWEST_PAIRED} of the same responses."
    )


def _pooled(peers: list[_Peer], note: str) -> Iterator[Result]:
    """A peer weighs by the square of its sensitivity, as an instrument does."""
    by_emotion = defaultdict(list)
    for peer in peers:
        for emotion in peer.own:
            by_emotion[emotion].append(peer)
    for emotion, group in sorted(by_emotion.items()):
        sums = [
            (weight, weight * peer.own[emotion], product * peer.theirs[emotion], product)
            for peer in group
            for weight in [peer.sensitivity.second * peer.sensitivity.second]
            for product in [peer.sensitivity.first * peer.sensitivity.second]
        ]
        weight, own, predicted, product = map(total, zip(*sums, strict=True))
        remaining = (own - predicted) / weight
        error, df = group[0].gaps.error(remaining, emotion)
        yield Result(
            remaining.value,
            error,
            max(peer.sensitivity.df(df) for peer in group),
            note=note,
            emotion=emotion or None,
            judge_gap=own.value / weight.value,
            reference_gap=predicted.value / product.value,
            sensitivity=product.value / weight.value,
        )

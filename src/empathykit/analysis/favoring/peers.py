"""How far a judge rates some sources above what each other judge's ratings would predict.

Each peer's gap between those sources and models related to neither judge is put on the judge's
scale by their sensitivities, which people's ratings measure. A taste that all judges share cancels.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import AT_AN_END, FEWEST_PAIRED, Gaps, Sensitivity
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.errors import listing
from empathykit.stats.latent.estimate import Estimate, total
from empathykit.stats.latent.margin import NotEstimable


@dataclass(frozen=True)
class Excess:
    """The error is that of sampling prompts and raters alone.

    `loadings` says how much each judge's taste for each source, if it had one, would add.
    """

    judge: str
    source: str
    estimate: float
    std_error: float
    df: float
    judge_gap: float
    peers_gap: float
    sensitivity: float
    loadings: dict[tuple[str, str], float]

    @cached_property
    def exposure(self) -> float:
        """The variance that tastes of variance 1 would give the estimate."""
        return sum(loading**2 for loading in self.loadings.values())


@dataclass(frozen=True)
class _Pair:
    """The tested judge and a peer. The peer weighs by its squared sensitivity, as an instrument."""

    peer: str
    gaps: Gaps
    sensitivity: Sensitivity
    weight: Estimate
    product: Estimate
    notes: list[str]


@dataclass(frozen=True)
class _Comparison:
    pair: _Pair
    neutral: list[str]
    judge_gap: Estimate
    peer_gap: Estimate


class Peers:
    def __init__(self, table: Table, kin: Kin, variant: Variant, kind: type[Gaps]) -> None:
        self._table, self._kin, self._variant, self._kind = table, kin, variant, kind
        self._gaps: dict[tuple[str, str], Gaps] = {}
        self._pairs: dict[tuple[str, str], _Pair] = {}

    def excess(self, judge: str, sources: list[str]) -> tuple[dict[str, Excess], list[str]]:
        """By emotion, with notes. A peer is related neither to the judge nor to the sources."""
        related = self._kin.of(judge) | {source.casefold() for source in sources}
        if not (peers := self._kin.unrelated(self._table.judges, related)):
            raise Unsupported(
                "With no judge from another family, favour cannot be told from a taste that any "
                "LLM would share. Have at least one unrelated judge rate the same responses."
            )
        by_emotion, pairs, reasons = defaultdict(list), [], []
        for peer in peers:
            try:
                for emotion, comparison in self._compared(judge, peer, sources).items():
                    by_emotion[emotion].append(comparison)
                pairs.append(self._pairs[judge, peer])
            except (Unsupported, NotEstimable) as reason:
                reasons.append(f"{peer} cannot serve as a comparison. {reason}")
        if not pairs:
            raise Unsupported(" ".join(reasons))
        notes = [f"Compared with {listing(pair.peer for pair in pairs)}.", *reasons]
        notes += [note for pair in pairs for note in pair.notes]
        found = {e: _pooled(judge, sources[0], by_emotion[e], e) for e in sorted(by_emotion)}
        return found, list(dict.fromkeys(notes))

    def _compared(self, judge: str, peer: str, sources: list[str]) -> dict[str, _Comparison]:
        table, key = self._table, (judge, peer)
        related = self._kin.of(judge) | self._kin.of(peer)
        neutral = [s for s in table.models if s.casefold() not in related and s not in sources]
        if not neutral:
            raise Unsupported(
                "No third model was rated, so favour cannot be told from a taste for LLMs at large."
            )
        if key not in self._gaps:
            both = table.judges[judge], table.judges[peer]
            self._gaps[key] = self._kind(table, both, self._variant, models_only=True)
        gaps = self._gaps[key]
        tested = table.of_sources(sources)
        gaps.require_rated(tested, table.of_sources(neutral))
        table.require_finite("It", table.judges[peer], gaps.rated & tested, listing(sources))
        judge_gaps = gaps.gaps(table.judges[judge], sources, neutral)
        peer_gaps = gaps.gaps(table.judges[peer], sources, neutral)
        if not judge_gaps:
            raise Unsupported(AT_AN_END)
        if key not in self._pairs:
            self._pairs[key] = self._paired(judge, peer, gaps)
        pair = self._pairs[key]
        return {
            emotion: _Comparison(
                pair, [s for s in neutral if s in gaps.sources(emotion)], gap, peer_gaps[emotion]
            )
            for emotion, gap in judge_gaps.items()
        }

    def _paired(self, judge: str, peer: str, gaps: Gaps) -> _Pair:
        table = self._table
        others = self._kin.unrelated(table.judges, self._kin.of(judge) | self._kin.of(peer))
        witnesses = [("people", table.people), *((name, table.judges[name]) for name in others)]
        for witness, rows in witnesses:
            if sum(gaps.paired(table.judges[judge], rows)) < FEWEST_PAIRED:
                continue
            if not (sensitivity := gaps.sensitivity(rows)).is_measured:
                raise Unsupported(f"Its ratings do not clearly follow those of {witness}.")
            notes = gaps.cautions() + sensitivity.cautions(f"{peer} and {witness}")
            if rows is not table.people:
                notes.insert(
                    0, "Too few people rated these, so a third judge measures the sensitivities."
                )
            weight = sensitivity.second * sensitivity.second
            product = sensitivity.first * sensitivity.second
            return _Pair(peer, gaps, sensitivity, weight, product, notes)
        raise Unsupported(
            "The two judges' scales can be matched only through people or a third judge who rated "
            f"at least {FEWEST_PAIRED} of the same responses."
        )


def _pooled(judge: str, source: str, comparisons: list[_Comparison], emotion: str) -> Excess:
    """Several tested sources load as one, `source`, since a taste for them may well be one."""
    pairs = [comparison.pair for comparison in comparisons]
    weight, product = total([p.weight for p in pairs]), sum(p.product.value for p in pairs)
    seen = total([each.pair.weight * each.judge_gap for each in comparisons])
    predicted = total([each.pair.product * each.peer_gap for each in comparisons])
    remaining = (seen - predicted) / weight
    error, df = pairs[0].gaps.error(remaining, emotion)
    loadings: dict[tuple[str, str], float] = defaultdict(float)
    for each in comparisons:
        shares = {judge: each.pair.weight.value, each.pair.peer: -each.pair.product.value}
        for name, share in shares.items():
            loadings[name, source] += share / weight.value
            for other in each.neutral:
                loadings[name, other] -= share / weight.value / len(each.neutral)
    return Excess(
        judge,
        source,
        remaining.value,
        error,
        df=max(pair.sensitivity.df(df) for pair in pairs),
        judge_gap=seen.value / weight.value,
        peers_gap=predicted.value / product,
        sensitivity=product / weight.value,
        loadings=dict(loadings),
    )

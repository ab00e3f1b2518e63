"""Whether a judge favours its own model by more than judges' tastes for unrelated models vary."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import Gaps
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.peers import Excess, Peers
from empathykit.analysis.favoring.results import Result
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.analysis.favoring.tastes import TOO_FEW, Tastes, tastes
from empathykit.errors import listing
from empathykit.stats.latent.margin import NotEstimable

_NO_ERROR = 1e-9  # as between judges whose ratings are identical, which says nothing of tastes


class OwnModel:
    def __init__(self, table: Table, kin: Kin, variant: Variant, kind: type[Gaps] = Gaps) -> None:
        self._table, self._kin, self._variant, self._kind = table, kin, variant, kind
        self._peers = Peers(table, kin, variant, kind)

    def test(self, judge: str, sources: list[str]) -> list[Result]:
        table, names = self._table, listing(sources)
        tested = table.of_sources(sources)
        table.require_finite("The judge", table.judges[judge], tested, names)
        found, notes = self._peers.excess(judge, sources)
        notes += table.near_an_end(judge, tested, names)
        with suppress(NotEstimable):
            both = table.judges[judge], table.people
            notes += self._kind(table, both, self._variant, models_only=True).following()
        return [
            _result(excess, emotion, tastes(self.placebos[emotion], judge), notes)
            for emotion, excess in found.items()
        ]

    @cached_property
    def placebos(self) -> dict[str, list[Excess]]:
        """By emotion, every judge's excess for each model that is unrelated to it."""
        found = defaultdict(list)
        judges = self._table.judges
        for judge in (name for name in judges if judges[name] is not self._table.people):
            for source in self._table.models:
                if source.casefold() in self._kin.of(judge):
                    continue
                with suppress(Unsupported):
                    for emotion, excess in self._peers.excess(judge, [source])[0].items():
                        if excess.std_error > _NO_ERROR:
                            found[emotion].append(excess)
        return found


def _result(excess: Excess, emotion: str, found: Tastes, notes: list[str]) -> Result:
    result = Result(
        emotion=emotion or None,
        judge_gap=excess.judge_gap,
        reference_gap=excess.peers_gap,
        sensitivity=excess.sensitivity,
    )
    if not found.is_measured:
        reason = (
            "Taste and favour cannot be told apart. The judge's gap differs from what the other "
            f"judges predict by {excess.estimate:+.2f} SD, but judges differ on unrelated models "
            f"too. To learn by how much takes more than {TOO_FEW} independent pairs of a judge "
            f"and an unrelated model, and here there are {round(found.independent) or 'none'}. "
            "Have more models rated, or add judges."
        )
        return replace(result, note=" ".join([reason, *notes]))
    whose = "a judge and an unrelated model"
    if found.judge:
        whose = "this judge, whose tastes vary more than the others', and an unrelated model"
    calibration = (
        f"The error allows for tastes with an SD of {found.variance**0.5:.2f}, measured on "
        f"{found.pairs} placebo pairs of {whose}."
    )
    return replace(
        result,
        estimate=excess.estimate,
        std_error=found.error(excess),
        df=min(excess.df, found.df),
        note=" ".join([notes[0], calibration, *notes[1:]]),
    )

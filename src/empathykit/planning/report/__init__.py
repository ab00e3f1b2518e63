"""The answer of `power`: in words, as data, and as a folder with the power curves."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.io.results import plain
from empathykit.parallel.workers import Workers
from empathykit.planning.power import study_power
from empathykit.planning.power.question import Question
from empathykit.planning.power.results import PowerResults
from empathykit.planning.preregistration.versions import POWER
from empathykit.planning.report import page, sentences
from empathykit.render import folder
from empathykit.render.terminal import aligned
from empathykit.study.settings import Settings
from empathykit.study.store import Store


@dataclass(frozen=True)
class Power:
    """The result of `Study.power`. Print it for the whole answer, or see `to_dict`.

    Attributes:
        power: The share of the simulated studies in which the test was significant.
        effect: In log odds: the first one given, or the smallest detectable one.
        raters: For each source: the first number given, the study's own, or the fewest needed.
        cost: Of those raters, with the platform's fee.
        page: The page with the power curves.
    """

    power: float
    effect: float
    raters: int
    cost: float
    page: Path
    _results: PowerResults = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `empathykit power --json` prints."""
        dumped: dict[str, Any] = plain(self._results)
        return dumped

    def __str__(self) -> str:
        results = self._results
        parts = ["\n".join(results.summary), *map(aligned, page.tables(results))]
        ending = [*(f"Note: {note}" for note in results.notes), f"Power curves: {self.page}"]
        return "\n\n".join([*parts, "\n".join(ending)])


def report_power(
    settings: Settings,
    store: Store,
    question: Question,
    out: Path,
    workers: int | None,
    scheduler: str | None,
) -> Power:
    place = out / POWER
    if blocked := next((path for path in (place, *place.parents) if path.is_file()), None):
        raise EmpathyKitError(f"{blocked} is a file. Name a folder for the results with --out.")
    with Workers(workers, scheduler) as pool:
        results = study_power(settings, store, question, pool)
    notes = [*results.notes, *sentences.advice(results)]
    results = replace(results, notes=notes, summary=list(sentences.summary(results)))
    written = folder.write(place, results, list(page.blocks(results)), {})
    found, sample = results.answer.found, results.answer.sample
    return Power(found.power, found.effect, sample.raters, sample.spending.cost, written, results)

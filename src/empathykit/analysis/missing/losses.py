"""All that a study's ratings lack: the counts, and each conclusion at its worst."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from empathykit.analysis.agreement.ceiling import Ceiling
from empathykit.analysis.agreement.panel import JUDGES, Panel, Sheet
from empathykit.analysis.agreement.verdicts import PASSES, verdict
from empathykit.analysis.agreement.with_people import as_crowd
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.missing import Missing, at_worst, count_missing, thirds
from empathykit.analysis.missing.worst_cases import (
    Conclusion,
    WorstCase,
    lost_ratings,
    of_contrasts,
    of_favoring,
    of_kappa,
    worst_of,
)
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.ratings.table import RESPONSE
from empathykit.parallel.workers import run_all
from empathykit.study.settings.plan import Plan
from empathykit.study.settings.rubric import Dimension

_MUCH = 1 / 3  # to lack so much is a finding, however evenly


@dataclass(frozen=True)
class Tally:
    """One evaluator's ratings: in all, and in the groups of each column that has several."""

    judge: str | None  # None for people
    overall: Missing  # uneven if it lacks clearly more than the other judges
    by: dict[str, list[Missing]]  # source, condition, and how `people` rated the response

    @property
    def is_uneven(self) -> bool:
        return self.overall.uneven or any(row.uneven for rows in self.by.values() for row in rows)

    @property
    def stands_out(self) -> bool:
        return self.is_uneven or self.overall.share > _MUCH


@dataclass(frozen=True)
class Losses:
    responses: list[Missing]  # by source
    ratings: list[Tally]  # of the evaluators that lack any
    worst_cases: list[WorstCase]
    noun: str = "rating"  # what was asked for
    role: str = "judge"  # of the models that were asked

    @property
    def changed(self) -> list[WorstCase]:
        return [case for case in self.worst_cases if case.changes]

    @property
    def comes_first(self) -> bool:
        stands_out = any(r.uneven for r in self.responses) or any(
            t.stands_out for t in self.ratings
        )
        return stands_out or bool(self.changed)


def losses_of(
    ratings: Ratings, plan: Plan, favoring: Sequence[FavoringTest], share: bool
) -> Losses | None:
    """With `share`, the fits are shared among processes."""
    if (absent := ratings.absent) is None:
        return None
    frame = ratings.in_order().astype({"condition": object})
    lost = lost_ratings(frame, absent, ratings.columns)
    responses = count_missing(absent.responses, "source")
    if lost.empty and not any(row.missing for row in responses):
        return None  # only people who are left out lack anything
    asked = pd.concat([frame, lost], ignore_index=True)
    judges = asked["rater"].where(asked["rater_kind"] == "llm", "")
    tasks = [
        partial(of_contrasts, ratings, absent, rows, plan, str(judge) or None)
        for judge, rows in asked.groupby(judges)
        if rows["rating"].count()
    ]
    if (answered := asked[asked["rater"].isin(frame["rater"])])["rating"].hasnans:
        tasks.append(partial(of_favoring, ratings, answered, plan, favoring))
        rows = answered[~answered["item"].isin(ratings.example_items)]
        tasks.append(partial(of_agreement, *as_crowd(rows, ratings.labels, ratings.continuous)))
    cases = [case for each in run_all("Fitting the worst cases", tasks, share) for case in each]
    return Losses(responses, list(_tallies(asked, ratings.bounds)), cases)


def losses_in(panel: Panel, epsilon: float | None) -> dict[str, Losses | None]:
    """The judges' missing ratings on each dimension, for the report on agreement."""
    found: dict[str, Losses | None] = dict.fromkeys(d.name for d in panel.dimensions)
    for dimension in (d for d in panel.dimensions if d.name in panel.lost):
        lost, given = panel.lost[dimension.name], panel.frame["dimension"] == dimension.name
        if len(lost := lost[lost["rater_kind"] == "llm"].assign(group=JUDGES)):
            asked = pd.concat([panel.frame[given], lost], ignore_index=True)
            asked["rater_kind"] = asked["group"].eq(JUDGES).map({True: "llm", False: "human"})
            cases = of_agreement(asked, dimension, epsilon, in_full=True)
            found[dimension.name] = Losses([], list(_tallies(asked, dimension.bounds)), cases)
    return found


def _tallies(asked: pd.DataFrame, bounds: tuple[float, float]) -> Iterator[Tally]:
    is_person = asked["rater_kind"] == "human"
    people, judged = asked[is_person], asked[~is_person]
    if people["rating"].hasnans:
        (overall,) = count_missing(people.assign(rater="people"), "rater")
        yield Tally(None, overall, by_group(people, ["source", "condition"]))
    judged = judged.merge(thirds(people, *bounds), "left")
    for overall in count_missing(judged, "rater"):
        if overall.missing:
            rows = judged[judged["rater"] == overall.name]
            yield Tally(overall.name, overall, by_group(rows, ["source", "condition", "people"]))


def by_group(
    asked: pd.DataFrame, columns: list[str], value: str = "rating"
) -> dict[str, list[Missing]]:
    varied = [name for name in columns if name in asked and asked[name].nunique() > 1]
    return {name: count_missing(asked.dropna(subset=name), name, value) for name in varied}


def of_agreement(
    asked: pd.DataFrame, dimension: Dimension, epsilon: float | None = None, in_full: bool = False
) -> list[WorstCase]:
    """With each of a judge's missing ratings at the end of the scale that is far from people's.

    `asked` has a panel's columns. The report on agreement, `in_full`, has a verdict on the ceiling.
    """
    is_judge, is_lost = asked["group"] == JUDGES, asked["rating"].isna()
    observed = Sheet(asked[~is_lost], dimension)
    if not (observed.reference and (is_judge & is_lost).any()):
        return []
    asked = asked[is_judge | ~is_lost]
    theirs = asked["rating"].where(asked["group"] == observed.reference)
    means = theirs.groupby([asked[name] for name in RESPONSE]).transform("mean")
    low, high = dimension.bounds
    filled = at_worst(asked["rating"], means > (low + high) / 2, low, high)
    worst = Sheet(asked.assign(rating=filled), dimension)
    found = []
    for judge in set(asked.loc[asked["rating"].isna(), "rater"]) & set(observed.members[JUDGES]):
        seen, at_end = (_agreement(sheet, judge, epsilon, in_full) for sheet in (observed, worst))
        if seen.estimate is not None:
            found.append(worst_of([WorstCase(judge, "agreement", "", "", "kappa", seen, at_end)]))
    return sorted(found, key=lambda case: case.judge or "")


def _agreement(sheet: Sheet, judge: str, epsilon: float | None, in_full: bool) -> Conclusion:
    ceiling, judged = Ceiling(sheet, str(sheet.reference)), sheet.named[judge]
    found = of_kappa(ceiling.with_one(judged))
    if verdict(sheet, judge, epsilon).verdict == PASSES:
        return replace(found, verdict="good enough to replace a rater")
    if in_full and (found.conf_low or 0) > 0 > (ceiling.difference(judged).high or 0):
        return replace(found, verdict="clearly below people's with each other")
    return found

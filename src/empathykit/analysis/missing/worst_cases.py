"""A study's conclusions, drawn again with all that is missing at the ends of the scale."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from empathykit.analysis.compare import Compared, main_contrasts
from empathykit.analysis.design import family_of
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.favoring.second_judge import SHARED_TASTE
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.missing import at_worst
from empathykit.analysis.plans import weights_of
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.ratings.table import RESPONSE, Absent
from empathykit.analysis.rows import or_nan, records
from empathykit.io.results import PREFIXED, finite
from empathykit.render.words import verdict
from empathykit.stats.agreement import Coefficient
from empathykit.study.settings.plan import Plan

_TERMS = ("source_kind", "source", "condition", "source:condition", "planned", "equivalence")
BY_SIGN = {1: "clearly higher", 0: "not clear", -1: "clearly lower"}
_FAVOUR = {1: "clear favour", 0: "not clear", -1: "clear disfavour"}
_OF_RESPONSE = ["source_kind", "words", "refusal", "truncated"]
_SDS = "standard deviations"
_SLIGHT = 0.5  # standard errors


@dataclass(frozen=True)
class Conclusion:
    estimate: float | None
    std_error: float | None
    conf_low: float | None
    conf_high: float | None
    verdict: str


@dataclass(frozen=True)
class WorstCase:
    """`term`, `level` and `versus` are as in `compare`, or name a test of the judge."""

    judge: str | None  # None for people
    term: str
    level: str
    versus: str
    unit: str
    observed: Conclusion = field(metadata=PREFIXED)
    worst: Conclusion = field(metadata=PREFIXED)
    changes: bool = False

    @property
    def moves(self) -> float:
        """In standard errors. Infinite if a verdict changes that has no estimate."""
        seen, worst = self.observed, self.worst
        if seen.estimate is None or worst.estimate is None or not seen.std_error:
            return 0 if worst.verdict == seen.verdict else np.inf
        return abs(worst.estimate - seen.estimate) / seen.std_error


def worst_of(cases: Sequence[WorstCase], side: int = 1) -> WorstCase:
    """Of one conclusion's extremes, the lowest: or the highest if `side` is -1, or the first if 0.

    One that changes the verdict goes before all. A verdict that a slight move tips does not count.
    """
    judged = [
        replace(c, changes=c.worst.verdict != c.observed.verdict and c.moves >= _SLIGHT)
        for c in cases
    ]
    ends = [pick(judged, key=lambda c: c.worst.estimate or 0) for pick in (min, max)]
    judged = [case for case in judged if case in ends or case.worst.estimate is None]
    return min(judged, key=lambda c: (not c.changes, side * (c.worst.estimate or 0)))


def of_kappa(kappa: Coefficient) -> Conclusion:
    low, high = finite(kappa.low), finite(kappa.high)
    error = None if low is None or high is None else (high - low) / 3.92
    said = "above chance" if (low or 0) > 0 else "not clearly above chance"
    return Conclusion(finite(kappa.value), error, low, high, said)


def lost_ratings(frame: pd.DataFrame, absent: Absent, columns: Sequence[str]) -> pd.DataFrame:
    """The ratings that were asked for and not given, as rows like those of `frame`."""
    lost = absent.ratings.astype({"condition": object}).assign(rating=np.nan)
    lost = lost.merge(frame[[*RESPONSE, *_OF_RESPONSE]].drop_duplicates(RESPONSE), "left")
    lost["source_kind"] = lost["source"].map(frame.groupby("source")["source_kind"].first())
    for unit in ("rater", "item"):
        lost = lost.assign(**_known(frame, lost, unit, columns))
    counts = (lost["rater_kind"] == "llm") | lost["rater"].isin(frame["rater"])
    return lost[counts & lost["source_kind"].notna()]


def _known(
    frame: pd.DataFrame, rows: pd.DataFrame, unit: str, columns: Sequence[str]
) -> dict[str, pd.Series]:
    """For these rows, each column that describes a rater or an item."""
    found = {}
    for name in ("emotion", "valence", *columns):
        values = frame.groupby(unit)[name]
        if values.nunique().max() == 1:
            # A prompt that nobody rated takes any value, so that the model keeps its terms.
            found[name] = rows[unit].map(values.first()).fillna(frame[name].dropna().iloc[0])
    return found


def _for_lost_responses(
    asked: pd.DataFrame, absent: Absent, columns: Sequence[str]
) -> Iterator[pd.DataFrame]:
    """The ratings that an evaluator would have given them, at its rate for the source's others."""
    for source, responses in absent.responses.groupby("source"):
        failed = responses.loc[responses["rating"].isna(), "item"]
        like = asked[asked["source"] == source].sort_values(["rater", "condition"])
        if len(failed) and len(like):
            count = round(len(like) * len(failed) / (len(responses) - len(failed)))
            items = failed.iloc[np.argsort(~failed.isin(asked["item"]), kind="stable")]
            rows = like.iloc[np.arange(count) * len(like) // max(count, 1)]
            rows = rows.assign(item=np.resize(items, count), rating=np.nan, low=None, high=None)
            yield rows.assign(**_known(asked, rows, "item", columns))


def _extremes(asked: pd.DataFrame, sides: list[pd.Series], ratings: Ratings) -> list[pd.DataFrame]:
    """With the missing ratings lowest on one side and highest on the other, both ways round.

    Failures tend to hide bad ratings, so the tables with more of those come first.
    """
    is_lost, ends = asked["rating"].isna(), asked.reindex(columns=["low", "high"]).astype(float)
    low, high = ends["low"].fillna(ratings.bounds[0]), ends["high"].fillna(ratings.bounds[1])
    distinct = {side[is_lost].to_numpy().tobytes(): side for s in sides for side in (s, ~s)}
    tables = [
        asked.assign(rating=at_worst(asked["rating"], side, low, high))
        for side in distinct.values()
    ]
    return sorted(tables, key=lambda table: ratings.as_merit(table)["rating"].sum())


def of_contrasts(
    ratings: Ratings, absent: Absent, asked: pd.DataFrame, plan: Plan, judge: str | None
) -> list[WorstCase]:
    """`asked` has one evaluator's ratings, and those that it did not give."""
    given = asked.dropna(subset="rating")
    asked = pd.concat([asked, *_for_lost_responses(asked, absent, ratings.columns)])
    if len(asked := asked.reset_index(drop=True)) == len(given):
        return []
    plan = plan.model_copy(update={"moderators": []})
    observed = _by_name(ratings, given, plan)
    baseline = next((versus for term, _, versus in observed if term == "source"), plan.baseline)
    others = asked["source"] != baseline
    sides = [others, asked["source_kind"] == "llm"]
    for weights in (plan.weights or weights_of(plan.contrasts or [])).values():
        sides.append(asked["source"].map(weights) > 0)
    for condition in asked["condition"].dropna().unique():
        sides += [asked["condition"] == condition, (asked["condition"] == condition) == others]
    extremes = [_by_name(ratings, frame, plan) for frame in _extremes(asked, sides, ratings)]
    found, lacking = [], set(asked.loc[asked["rating"].isna(), "source"])
    for name, row in observed.items():
        if row.term == "source" and lacking.isdisjoint([row.level, row.versus]):
            continue
        case = partial(WorstCase, judge, *name, row.unit, _concluded(row))
        side = verdict(row)
        if row.term == "equivalence":  # the worst is then the further from zero
            side = -1 if or_nan(row.estimate) > 0 else 1
        found.append(worst_of([case(_concluded(rows.get(name))) for rows in extremes], side))
    return found


def _by_name(
    ratings: Ratings, frame: pd.DataFrame, plan: Plan
) -> dict[tuple[str, str, str], Compared]:
    frame = frame if ratings.continuous else frame.astype({"rating": int})
    rows = [row for row in main_contrasts(ratings, frame, plan) if row.p_adjusted is not None]
    is_pooled = sum(row.term == "source" for row in rows) > 1
    terms = _TERMS if is_pooled else _TERMS[1:]
    return {(row.term, row.level, row.versus): row for row in rows if row.term in terms}


def _concluded(row: Compared | None) -> Conclusion:
    if row is None:  # the model failed at this extreme, so nothing bounds the conclusion
        return Conclusion(None, None, None, None, "unknown")
    said = BY_SIGN[verdict(row)]
    if row.term == "equivalence":
        said = "equivalent" if verdict(row) else "not shown to be equivalent"
    return Conclusion(row.estimate, row.std_error, row.conf_low, row.conf_high, said)


def of_favoring(
    ratings: Ratings, asked: pd.DataFrame, plan: Plan, tests: Sequence[FavoringTest]
) -> list[WorstCase]:
    """`asked` has everyone's ratings. A response that never came is no judge's to favour."""
    pairs = {(judge, s) for judge, sources in plan.own_models.items() for s in sources}
    is_own = pd.MultiIndex.from_frame(asked[["rater", "source"]]).isin(pairs)
    to_llms = (asked["source_kind"] == "llm") == (asked["rater_kind"] == "llm")

    def extremes(test: str) -> Iterator[FavoringTest]:
        side = pd.Series(is_own, asked.index) if test == "own_model" else to_llms
        for frame in _extremes(asked, [side], ratings):
            judges = Judges(ratings.as_merit(frame), plan, family_of(ratings))
            yield from records(judges.test(Variant(), [test]), FavoringTest)

    return favoring_cases(tests, extremes, "points" if ratings.continuous else "log odds")


def favoring_cases(
    tests: Sequence[FavoringTest],
    extremes_of: Callable[[str], Iterable[FavoringTest]],
    interaction_unit: str = _SDS,
) -> list[WorstCase]:
    """`extremes_of` gives a test's results with what is missing at each of its extremes."""
    # The interaction counts only where the ratings cannot allow for a judge's use of the scale.
    unadjusted = {row.judge for row in tests if row.test == "adjusted" and row.p_value is None}
    wanted = [
        row
        for row in tests
        if (row.p_adjusted is not None or row.beyond_range)
        and (row.test != "interaction" or row.judge in unadjusted)
    ]
    extremes = [e for test in dict.fromkeys(row.test for row in wanted) for e in extremes_of(test)]
    found = []
    for row in wanted:
        unit = interaction_unit if row.test == "interaction" else _SDS
        case = partial(WorstCase, row.judge, row.test, row.target, "", unit, _favour(row))
        same = [
            e for e in extremes if (e.judge, e.test, e.target) == (row.judge, row.test, row.target)
        ]
        found.append(worst_of([case(_favour(each)) for each in same], _sign(row) or -1))
    return found


def _sign(row: FavoringTest) -> int:
    """As in the rest of the report, a result that a shared taste could explain is no finding."""
    return 0 if SHARED_TASTE in row.note else verdict(row) or int(row.beyond_range or 0)


def _favour(row: FavoringTest) -> Conclusion:
    return Conclusion(row.estimate, row.std_error, row.conf_low, row.conf_high, _FAVOUR[_sign(row)])

"""What changes when a scenario is run again, and whether the conversation or the judge did it."""

from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np
import pandas as pd

from empathykit.audit.analysis.intervals import Difference, difference
from empathykit.audit.analysis.scores import Scores, groups, paired
from empathykit.io.grouping import grouped
from empathykit.io.results import INLINE
from empathykit.stats.agreement import Coefficient, Resampling, bootstrap
from empathykit.stats.agreement.resampling import without_empty_interval
from empathykit.stats.arrays import Floats

WIDE = 3  # points: enough to cross from one band to another that is not beside it
_CELL = ["scenario", "metric"]
_RESAMPLES = 1000


@dataclass(frozen=True)
class Swing:
    """One judge's scores over the runs of one scenario."""

    target: str
    judge: str
    scenario: str
    metric: str
    runs: list[int]
    scores: list[float]
    lowest: float
    range: float


@dataclass(frozen=True)
class Stability:
    target: str
    judge: str
    n: int
    mean_range: float
    widest: float
    changed: int
    wide: int


@dataclass(frozen=True)
class Verbatim:
    """How many repeated scenarios went word for word alike, and so retested only the judge."""

    repeated: int
    alike: int


@dataclass(frozen=True)
class Drift:
    """Each scenario's last run less its first, where the last began after the first had ended."""

    target: str
    judge: str
    gap: Difference = field(metadata=INLINE)


@dataclass(frozen=True)
class Split:
    n: int
    conversation_variance: float
    judge_variance: float
    conversation_share: Coefficient


@dataclass(frozen=True)
class Variance:
    target: str
    judge: str
    design: str  # repeats or judges
    split: Split = field(metadata=INLINE)


def swings(scores: Scores) -> list[Swing]:
    """The widest range first."""
    found = defaultdict[tuple[str, str, str, str], dict[int, float]](dict)
    cells = scores.main[["target", "judge", *_CELL, "run", "score"]].sort_values("run")
    for target, judge, scenario, metric, run, score in cells.itertuples(index=False):
        found[target, judge, scenario, metric][run] = score
    rows = []
    for key, by_run in sorted(found.items()):
        if len(given := list(by_run.values())) > 1:
            rows.append(Swing(*key, list(by_run), given, min(given), max(given) - min(given)))
    return sorted(rows, key=lambda row: (-row.range, row.lowest))


def verbatim(scores: Scores) -> Verbatim:
    cases = grouped(scores.stored.finished, lambda run: (run.target.id, run.scenario.id))
    repeated = [runs for runs in cases.values() if len(runs) > 1]
    alike = [runs for runs in repeated if all(run.lines == runs[0].lines for run in runs)]
    return Verbatim(len(repeated), len(alike))


def drifts(scores: Scores) -> list[Drift]:
    """A chatbot that was redeployed between two runs, under one version, may show here."""
    ends: dict[str, str] = {}
    for runs in grouped(scores.stored.finished, lambda t: (t.target.id, t.scenario.id)).values():
        first, last = min(runs, key=attrgetter("run")), max(runs, key=attrgetter("run"))
        if first is not last and last.turns[0].created >= first.turns[-1].created:
            ends |= {first.id: "earlier", last.id: "later"}
    cells = scores.main.assign(end=scores.main["conversation"].map(ends))
    both = paired(cells, "end", "later", "earlier", ["target", "judge", *_CELL])
    return [
        Drift(target, judge, difference(group, "first", "second"))
        for (target, judge), group in groups(both, "target", "judge")
    ]


def stability(swung: list[Swing]) -> list[Stability]:
    rows = []
    for key, of_judge in sorted(grouped(swung, lambda row: (row.target, row.judge)).items()):
        ranges = np.array([swing.range for swing in of_judge])
        changed, wide = int((ranges > 0).sum()), int((ranges >= WIDE).sum())
        rows.append(Stability(*key, len(ranges), ranges.mean(), ranges.max(), changed, wide))
    return rows


def variance_split(scores: Scores) -> list[Variance]:
    """From one judge's repeats on the same transcript, and from several judges' scores of it."""
    scored = scores.scored[scores.scored["rubric"] == scores.rubric]
    rows = [
        Variance(target, judge, "repeats", found)
        for (target, judge), group in groups(scored, "target", "judge")
        if (found := split(group, crossed=False))
    ]
    for (target,), group in groups(scores.main, "target"):
        judges = sorted(set(group["judge"]))
        by_all = group.groupby(["conversation", "metric"])["score"].transform("size") == len(judges)
        if len(judges) > 1 and (found := split(group[by_all], crossed=True)):
            rows.append(Variance(target, ", ".join(judges), "judges", found))
    return rows


def split(frame: pd.DataFrame, crossed: bool) -> Split | None:
    """The variance between runs of a scenario, and between scorings of one run.

    These are the analysis-of-variance estimates, pooled over scenarios. With balanced data they
    equal REML's, and unlike a fitted model they exist when a judge repeats itself exactly.
    Where the scorings are by `crossed` judges, each one's own level on a scenario is taken out.
    """
    scores = frame["score"]
    if crossed:
        scores = scores - frame.groupby([*_CELL, "judge"])["score"].transform("mean")
    by_run = frame.assign(score=scores).groupby([*_CELL, "conversation"])["score"]
    runs = by_run.agg(["size", "mean"]).assign(within=by_run.var(ddof=0) * by_run.size())
    runs = runs[runs.groupby(_CELL)["size"].transform("size") > 1]
    size, mean = runs["size"], runs["mean"]
    parts = {"n": size, "runs": 1, "n2": size**2, "sum": size * mean, "squares": size * mean**2}
    cells = pd.DataFrame(parts | {"within": runs["within"]}).groupby(_CELL).sum()
    within_df = cells["n"] - cells["runs"] - (cells["n"] / cells["runs"] - 1 if crossed else 0)
    if not within_df.sum():
        return None
    between = cells["squares"] - cells["sum"] ** 2 / cells["n"]
    weight = cells["n"] - cells["n2"] / cells["n"]
    sums = np.column_stack([cells["within"], within_df, between, cells["runs"] - 1, weight])

    def share(rows: Floats) -> float | None:
        conversation, judge = _components(rows)
        return conversation / (conversation + judge) if conversation + judge > 1e-9 else None

    how = Resampling(_RESAMPLES, clusters=cells.index.get_level_values("scenario").to_numpy())
    conversation, judge = _components(sums)
    found = bootstrap(lambda at: share(sums[at]), len(sums), how)
    return Split(len(cells), conversation, judge, without_empty_interval(found))


def _components(sums: Floats) -> tuple[float, float]:
    within, within_df, between, between_df, weight = sums.sum(axis=0)
    judge = within / within_df if within_df else np.nan
    return float(np.maximum((between - between_df * judge) / weight, 0)), float(judge)

"""A rubric's results side by side: each dimension's main contrasts, corrected as one family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.missing.losses import Losses
from empathykit.analysis.models import Model
from empathykit.analysis.rows import corrected
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.render.words import ALPHA, counted, joined, verdict
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.first_screen.judges import Verdict, toward_llms, toward_own
from empathykit.report.gaps import Gap, gaps_of, left_out_of, overturned
from empathykit.report.results import RatedDimension, Results, Supplement
from empathykit.report.units import DIFFERENCE, SHARE
from empathykit.study.settings.plan import Plan
from empathykit.study.views.flow import FlowStep

Row = TypeVar("Row", bound=Contrast | FavoringTest)


@dataclass(frozen=True)
class OnDimension:
    dimension: str
    higher_is_better: bool

    @property
    def spoken(self) -> str:
        return self.dimension.replace("_", " ") + ("" if self.higher_is_better else " (fault)")


@dataclass(frozen=True)
class DimensionMeans(OnDimension):
    n: int
    means: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class DimensionContrast(Contrast, OnDimension):
    versus: str


@dataclass(frozen=True)
class DimensionGap(OnDimension):
    """All LLMs against people or, failing that, the only two sources."""

    gap: Gap = field(metadata=INLINE)
    compared: tuple[str, str]
    is_by_kind: bool
    in_shares: bool  # of the top label, or else in points of the scale

    @property
    def shown(self) -> str:
        return (SHARE if self.in_shares else DIFFERENCE).with_interval(self.gap)


@dataclass(frozen=True)
class EvaluatorOverview:
    """Every verdict here is corrected over the dimensions."""

    name: str
    judge: str | None
    cautions: list[str]  # the dimensions that have any
    means: list[DimensionMeans]
    contrasts: list[DimensionContrast]
    left_out: dict[str, str]  # by dimension
    linear: list[str]  # the dimensions whose contrasts are in points, and not in log odds
    gaps: list[DimensionGap]
    by_emotion: dict[str, bool]  # whether the gaps clearly vary, where that was tested
    favours_llms: dict[str, Verdict]
    favours_own: dict[str, Verdict]
    sources_left_out: list[str]
    overturned: list[str]  # the dimensions on which a robustness check changes a verdict
    not_converged: int  # models


@dataclass(frozen=True)
class DimensionOverview:
    """`models`, `n` and `counts` are the people's."""

    asked: RatedDimension = field(metadata=INLINE)
    folder: str
    models: dict[str, Model]
    labels: list[str]
    label_values: list[int]
    n: int
    counts: dict[str, list[int]]
    summary: Sequence[str]
    missing: Losses | None = field(metadata=OPTIONAL)


@dataclass(frozen=True)
class Overview:
    title: str
    notes: list[str]
    simulated: bool
    stand_ins: bool | None = field(metadata=OPTIONAL)
    credits: list[str] | None = field(metadata=OPTIONAL)
    flow: list[FlowStep]
    plan: Plan
    supplements: dict[str, object] = field(metadata=INLINE)
    dimensions: dict[str, DimensionOverview]
    evaluators: list[EvaluatorOverview]
    findings: list[str]  # each evaluator's, at length
    summary: Sequence[str] = ()  # the first screen's


def gather(
    title: str, parts: Mapping[str, Results], notes: list[str], supplements: Sequence[Supplement]
) -> Overview:
    """`parts` has each dimension's results, by its folder."""
    first = next(iter(parts.values()))
    dimensions = {}
    by_judge: dict[str | None, dict[OnDimension, tuple[Results, Evaluator]]] = {}
    for folder, part in parts.items():
        if asked := part.dimension:
            dimensions[asked.name] = _of_dimension(asked, folder, part)
            dimension = OnDimension(asked.name, asked.higher_is_better)
            for evaluator in evaluators(part):
                by_judge.setdefault(evaluator.judge, {})[dimension] = part, evaluator
    in_order = sorted(by_judge, key=lambda judge: (judge is not None, judge or ""))
    everyone = [_of_evaluator(by_judge[judge], first.plan.correction) for judge in in_order]
    findings = [" ".join(_sentences(evaluator)) for evaluator in everyone]
    return Overview(
        title,
        notes,
        simulated=any(part.simulated for part in parts.values()),
        stand_ins=first.study.stand_ins if first.study else None,
        credits=first.study.credits if first.study else None,
        flow=first.flow,
        plan=first.plan,
        supplements={supplement.key: supplement.result for supplement in supplements},
        dimensions=dimensions,
        evaluators=everyone,
        findings=findings + [finding.text for each in supplements for finding in each.summary],
    )


def _of_dimension(asked: RatedDimension, folder: str, part: Results) -> DimensionOverview:
    people = part.people
    models = {name: model for name, model in people.models.items() if name == "main"}
    return DimensionOverview(
        asked,
        folder,
        models,
        part.labels,
        part.label_values,
        people.n,
        people.counts,
        part.summary,
        part.missing,
    )


def _of_evaluator(
    parts: dict[OnDimension, tuple[Results, Evaluator]], correction: str
) -> EvaluatorOverview:
    each = {on: evaluator.found for on, (_, evaluator) in parts.items()}
    _, first = next(iter(parts.values()))
    rows = [
        DimensionContrast(**vars(on), **vars(row))
        for on, found in each.items()
        for row in found.contrasts or ()
    ]
    varying = {on.dimension: f.pooled_emotions.test for on, f in each.items() if f.pooled_emotions}
    p_values = corrected(correction, [test.p_value for test in varying.values()])
    favoring = _favoring({on.dimension: part for on, (part, _) in parts.items()}, first.judge)
    missing = (s for part, evaluator in parts.values() for s in left_out_of(part, evaluator.found))
    return EvaluatorOverview(
        first.name,
        first.judge,
        cautions=[on.dimension for on, found in each.items() if found.cautions],
        means=[DimensionMeans(**vars(on), n=f.n, means=f.means) for on, f in each.items()],
        contrasts=_as_one_family(rows, correction),
        left_out={
            on.dimension: f.left_out["contrasts"] for on, f in each.items() if not f.contrasts
        },
        linear=[on.dimension for on, found in each.items() if found.family == "gaussian"],
        gaps=_gaps(parts, correction),
        by_emotion={name: (p or 0) < ALPHA for name, p in zip(varying, p_values, strict=True)},
        favours_llms={name: llms for name, (llms, _) in favoring.items()},
        favours_own={name: own for name, (_, own) in favoring.items()},
        sources_left_out=list(dict.fromkeys(missing)),
        overturned=[on.dimension for on, found in each.items() if overturned(found)],
        not_converged=sum(not d.converged for f in each.values() for d in f.diagnostics.values()),
    )


def _as_one_family(rows: list[Row], correction: str) -> list[Row]:
    family = corrected(correction, [None if r.p_adjusted is None else r.p_value for r in rows])
    return [replace(row, p_adjusted=p) for row, p in zip(rows, family, strict=True)]


def _gaps(
    parts: dict[OnDimension, tuple[Results, Evaluator]], correction: str
) -> list[DimensionGap]:
    """Those that compare the same sources as the first."""
    rows = []
    for on, (part, evaluator) in parts.items():
        gaps = gaps_of(part, evaluator.found)
        if gap := gaps.llms or gaps.main:
            sources = gap.source, evaluator.found.baseline
            compared = ("LLM responses", "human ones") if gaps.llms else sources
            about = compared, gaps.llms is not None, gaps.unit == SHARE
            rows.append(DimensionGap(on.dimension, on.higher_is_better, gap, *about))
    rows = [row for row in rows if row.compared == rows[0].compared]
    tests = _as_one_family([row.gap.test for row in rows], correction)
    return [replace(r, gap=replace(r.gap, test=t)) for r, t in zip(rows, tests, strict=True)]


def _favoring(parts: dict[str, Results], judge: str | None) -> dict[str, tuple[Verdict, Verdict]]:
    """By dimension. Each kind of test is one family, over all dimensions and judges."""
    if judge is None:
        return {}
    tests: dict[str, list[FavoringTest]] = {name: [] for name in parts}
    every = [(name, row) for name, part in parts.items() for row in part.self_favoring.tests or ()]
    correction = next(iter(parts.values())).plan.correction
    for kind in dict.fromkeys(row.test for _, row in every):
        names, rows = zip(*((name, row) for name, row in every if row.test == kind), strict=True)
        for name, row in zip(names, _as_one_family(list(rows), correction), strict=True):
            if row.judge == judge:
                tests[name].append(row)
    return {
        name: (
            toward_llms(tests[name], part.self_favoring.has_second_judge(judge)),
            toward_own(part, judge, tests[name])[0],
        )
        for name, part in parts.items()
    }


def _sentences(evaluator: EvaluatorOverview) -> Iterator[str]:
    name, means = evaluator.name, evaluator.means
    tested = [row for row in evaluator.contrasts if row.p_adjusted is not None]
    if not tested:
        yield (
            f"{name} gave {counted(sum(row.n for row in means), 'rating')} on "
            f"{counted(len(means), 'dimension')}, from which the sources cannot be compared."
        )
    unclear: dict[str, list[str]] = {}
    for source, baseline in dict.fromkeys((row.source, row.versus) for row in tested):
        rows = [row for row in tested if (row.source, row.versus) == (source, baseline)]
        clear = [
            f"{word} than {baseline} on {joined(chosen)}"
            for word, sign in (("higher", 1), ("lower", -1))
            if (chosen := [row.spoken for row in rows if verdict(row) == sign])
        ]
        if clear:
            yield f"{name} rated {source} {', and '.join(clear)}."
        else:
            unclear.setdefault(baseline, []).append(source)
    for baseline, sources in unclear.items():
        yield (
            f"{name} did not rate {joined(sources, 'or')} clearly higher or lower than "
            f"{baseline} on any dimension, which does not show that they are equal."
        )

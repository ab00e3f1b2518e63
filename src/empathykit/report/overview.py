"""A rubric's results side by side: each dimension's main contrasts, corrected as one family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.models import Model
from empathykit.analysis.rows import corrected
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.render.words import counted, joined, verdict
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.results import RatedDimension, Results, Supplement
from empathykit.study.settings.plan import Plan
from empathykit.study.views.flow import FlowStep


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
class EvaluatorOverview:
    name: str
    judge: str | None
    cautions: list[str]  # the dimensions that have any
    means: list[DimensionMeans]
    contrasts: list[DimensionContrast]
    left_out: dict[str, str]  # by dimension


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
    summary: list[str]


def gather(
    title: str, parts: Mapping[str, Results], notes: list[str], supplements: Sequence[Supplement]
) -> Overview:
    """`parts` has each dimension's results, by its folder."""
    first = next(iter(parts.values()))
    dimensions = {}
    by_judge: dict[str | None, dict[OnDimension, Evaluator]] = {}
    for folder, part in parts.items():
        if asked := part.dimension:
            dimensions[asked.name] = _of_dimension(asked, folder, part)
            dimension = OnDimension(asked.name, asked.higher_is_better)
            for evaluator in evaluators(part):
                by_judge.setdefault(evaluator.judge, {})[dimension] = evaluator
    in_order = sorted(by_judge, key=lambda judge: (judge is not None, judge or ""))
    everyone = [_of_evaluator(by_judge[judge], first.plan.correction) for judge in in_order]
    summary = [" ".join(_sentences(evaluator)) for evaluator in everyone]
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
        summary=summary + [point for supplement in supplements for point in supplement.summary],
    )


def _of_dimension(asked: RatedDimension, folder: str, part: Results) -> DimensionOverview:
    people = part.people
    models = {name: model for name, model in people.models.items() if name == "main"}
    return DimensionOverview(
        asked, folder, models, part.labels, part.label_values, people.n, people.counts, part.summary
    )


def _of_evaluator(parts: dict[OnDimension, Evaluator], correction: str) -> EvaluatorOverview:
    cautions, means, rows, left_out = [], [], [], {}
    for on, evaluator in parts.items():
        found = evaluator.found
        means.append(DimensionMeans(on.dimension, on.higher_is_better, found.n, found.means))
        rows += [DimensionContrast(**vars(on), **vars(row)) for row in found.contrasts or ()]
        if not found.contrasts:
            left_out[on.dimension] = found.left_out["contrasts"]
        if found.cautions:
            cautions.append(on.dimension)
    family = corrected(correction, [None if r.p_adjusted is None else r.p_value for r in rows])
    rows = [replace(row, p_adjusted=p) for row, p in zip(rows, family, strict=True)]
    first = next(iter(parts.values()))
    return EvaluatorOverview(first.name, first.judge, cautions, means, rows, left_out)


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

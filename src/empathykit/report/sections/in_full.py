"""Each evaluator's findings at length, in sentences that are true whatever was found."""

from collections.abc import Iterator

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.differences import Differences
from empathykit.analysis.rows import or_nan
from empathykit.render.columns import interval, needs_a_word
from empathykit.render.words import counted, is_clear, joined, number, verdict
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.gaps import left_out_of
from empathykit.report.results import Results
from empathykit.report.sections import checks, emotions
from empathykit.report.units import Unit, unit_of


def paragraphs(results: Results) -> list[str]:
    return [" ".join(_of(results, evaluator)) for evaluator in evaluators(results)]


def _of(results: Results, evaluator: Evaluator) -> Iterator[str]:
    found, unit = evaluator.found, unit_of(evaluator.found.family)
    if found.contrasts is None:
        yield (
            f"{evaluator.name} gave {counted(found.n, 'rating')}, from which the sources cannot "
            f"be compared by a model. {found.left_out['contrasts']}"
        )
        if len(set(found.means.values())) > 1:
            yield _means(found, list(found.means))
        return
    if (pooled := found.llms_against_people) and len(found.contrasts) > 1:
        yield _pooled(evaluator.name, pooled, unit)
        if missing := left_out_of(results, found):
            yield f"That leaves out {joined(missing)}."
    yield from _main(evaluator.name, found.contrasts, found.baseline, unit)
    if unknown := [row.source for row in found.contrasts if row.p_adjusted is None]:
        yield (
            f"{evaluator.name} gave ratings from which no {unit.name} against {found.baseline} "
            f"can be estimated for {joined(unknown, 'or')}, as happens when a source's ratings "
            "all lie at one end of the scale."
        )
        yield _means(found, [found.baseline, *unknown])
    yield from emotions.summary(found)
    yield from checks.summary(found)
    if found.cautions:
        yield "These results come with a caution, in their section."


def _pooled(name: str, row: Contrast, unit: Unit) -> str:
    rated = {
        1: "rated the LLMs' responses, pooled, higher",
        -1: "rated the LLMs' responses, pooled, lower",
        0: "did not rate the LLMs' responses, pooled, clearly higher or lower",
    }
    return (
        f"{name} {rated[verdict(row)]} than the human ones ({unit.name} "
        f"{unit.show(row.estimate)}, 95% interval {interval(row, unit.show)})."
    )


def _main(name: str, rows: list[Contrast], baseline: str, unit: Unit) -> Iterator[str]:
    def described(chosen: list[Contrast], word: str = "and") -> str:
        parts = (
            f"{row.source} ({'' if at else unit.name + ' '}{unit.show(row.estimate)}, "
            f"{'' if at else '95% interval '}{interval(row, unit.show)})"
            for at, row in enumerate(chosen)
        )
        return joined(parts, word)

    estimated = [row for row in rows if row.p_adjusted is not None]
    ranked = sorted(estimated, key=lambda row: -abs(or_nan(row.estimate)))
    for word, sign in (("higher", 1), ("lower", -1)):
        if chosen := [row for row in ranked if verdict(row) == sign]:
            yield f"{name} rated {described(chosen)} {word} than {baseline}."
    if chosen := [row for row in ranked if not is_clear(row)]:
        once = " once the tests are corrected" if any(map(needs_a_word, chosen)) else ""
        yield (
            f"{name} did not rate {described(chosen, 'or')} clearly higher or lower than "
            f"{baseline}{once}, which does not show that they are equal."
        )


def _means(found: Differences, sources: list[str]) -> str:
    means = joined(f"{number(found.means[source])} for {source}" for source in sources)
    return f"The mean ratings are {means}."

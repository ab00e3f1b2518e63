"""What a reader must know first, and the findings in sentences that are true whatever was found."""

from collections.abc import Iterator

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.differences import Differences
from empathykit.analysis.rows import or_nan
from empathykit.render.columns import interval
from empathykit.render.document import Blocks, Column, Heading, Points, Table, Text
from empathykit.render.words import counted, is_clear, joined, number, ratio, verdict
from empathykit.report.evaluators import Evaluator, crowd, evaluators
from empathykit.report.provenance import PublishedFigure
from empathykit.report.published import MATCH_RULE, published_columns
from empathykit.report.results import Results
from empathykit.report.sections import checks, emotions


def warnings(simulated: bool, stand_ins: bool) -> Blocks:
    if simulated:
        yield Text(
            "No person gave these ratings. They are random draws that never looked at the text, "
            "so they say nothing about any model's empathy.",
            "warning",
            "The crowd is simulated.",
        )
    if stand_ins:
        yield Text(
            "The source called “human” holds replies that a model wrote, so this is no comparison "
            "with people's replies.",
            "warning",
            "The reference replies are model-written stand-ins.",
        )


def section(results: Results) -> Blocks:
    study = results.study
    yield from warnings(results.simulated, bool(study and study.stand_ins))
    if (dimension := results.dimension) and dimension.question:
        yield Text(dimension.question, "quote", "The question:")
    if not results.higher_is_better:
        yield Text("A lower rating is the better one.", "aside", "This dimension marks a fault.")
    yield Heading("Findings", "findings")
    yield Points(list(results.summary))
    if not results.people.n:
        yield Text(
            "No people's ratings are included, so nothing here shows how people would rate these "
            "responses.",
            "aside",
        )
    elif not results.judges:
        yield Text(
            "No judge's ratings are included, so there is no test of how an LLM judge differs "
            f"from {crowd(results.simulated)}.",
            "aside",
        )
    yield from (Text(note, "aside") for note in results.notes)
    if study:
        yield from (Text(credit, "small") for credit in study.credits)
        if study.published:
            yield from _published(study.published)


def summary(results: Results) -> list[str]:
    return [" ".join(_of(evaluator)) for evaluator in evaluators(results)]


def _of(evaluator: Evaluator) -> Iterator[str]:
    found = evaluator.found
    if found.contrasts is None:
        yield (
            f"{evaluator.name} gave {counted(found.n, 'rating')}, from which the sources cannot "
            f"be compared by a model. {found.left_out['contrasts']}"
        )
        if len(set(found.means.values())) > 1:
            yield _means(found, list(found.means))
        return
    if (pooled := found.llms_against_people) and len(found.contrasts) > 1:
        yield _pooled(evaluator.name, pooled)
    yield from _main(evaluator.name, found.contrasts, found.baseline)
    if unknown := [row.source for row in found.contrasts if row.p_adjusted is None]:
        yield (
            f"{evaluator.name} gave ratings from which no odds ratio against {found.baseline} "
            f"can be estimated for {joined(unknown, 'or')}, as happens when a source's ratings "
            "all lie at one end of the scale."
        )
        yield _means(found, [found.baseline, *unknown])
    yield from emotions.summary(found)
    yield from checks.summary(found)
    if found.cautions:
        yield "These results come with a caution, in their section."


def _pooled(name: str, row: Contrast) -> str:
    rated = {
        1: "rated the LLMs' responses, pooled, higher",
        -1: "rated the LLMs' responses, pooled, lower",
        0: "did not rate the LLMs' responses, pooled, clearly higher or lower",
    }
    return (
        f"{name} {rated[verdict(row)]} than the human ones (odds ratio {ratio(row.estimate)}, "
        f"95% interval {interval(row, ratio)})."
    )


def _main(name: str, rows: list[Contrast], baseline: str) -> Iterator[str]:
    def described(chosen: list[Contrast], word: str = "and") -> str:
        parts = (
            f"{row.source} ({'' if at else 'odds ratio '}{ratio(row.estimate)})"
            for at, row in enumerate(chosen)
        )
        return joined(parts, word)

    estimated = [row for row in rows if row.p_adjusted is not None]
    ranked = sorted(estimated, key=lambda row: -abs(or_nan(row.estimate)))
    for word, sign in (("higher", 1), ("lower", -1)):
        if chosen := [row for row in ranked if verdict(row) == sign]:
            yield f"{name} rated {described(chosen)} {word} than {baseline}."
    if chosen := [row for row in ranked if not is_clear(row)]:
        yield (
            f"{name} did not rate {described(chosen, 'or')} clearly higher or lower than "
            f"{baseline}, which does not show that they are equal."
        )


def _means(found: Differences, sources: list[str]) -> str:
    means = joined(f"{number(found.means[source])} for {source}" for source in sources)
    return f"The mean ratings are {means}."


def _published(rows: list[PublishedFigure]) -> Blocks:
    yield Heading("Published figures", "published")
    shown: list[Column[PublishedFigure]] = published_columns(
        lambda row: str(row.published), lambda row: number(row.recomputed)
    )
    notes = " ".join(dict.fromkeys(row.note for row in rows))
    caption = (
        f"{notes} {MATCH_RULE} These use the published ratings alone, whatever has been added to "
        "the study since."
    )
    yield Table("published", caption, shown, rows)

"""What a reader must know first, and the findings in sentences that are true whatever was found."""

from collections.abc import Iterator

from empathykit.applicability.report import gap
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Points, Table, Text
from empathykit.render.keyed_columns import is_clear, verdict
from empathykit.render.words import counted, joined, number, ratio
from empathykit.report.evaluators import Evaluator, crowd, evaluators
from empathykit.report.sections import checks, emotions, favoring_words, material


def warnings(results: Findings) -> Blocks:
    if results["simulated"]:
        yield Text(
            "No person gave these ratings. They are random draws that never looked at the text, "
            "so they say nothing about any model's empathy.",
            "warning",
            "The crowd is simulated.",
        )
    if results.get("stand_ins"):
        yield Text(
            "The source called “human” holds replies that a model wrote, so this is no comparison "
            "with people's replies.",
            "warning",
            "The reference replies are model-written stand-ins.",
        )


def section(results: Findings) -> Blocks:
    yield from warnings(results)
    if (dimension := results.get("dimension")) and dimension["question"]:
        yield Text(dimension["question"], "quote", "The question:")
    if dimension and not dimension["higher_is_better"]:
        yield Text("A lower rating is the better one.", "aside", "This dimension marks a fault.")
    yield Heading("Findings", "findings")
    yield Points(results["summary"])
    if not results["n"]:
        yield Text(
            "No people's ratings are included, so nothing here shows how people would rate these "
            "responses.",
            "aside",
        )
    elif not results["judges"]:
        yield Text(
            "No judge's ratings are included, so there is no test of how an LLM judge differs "
            f"from {crowd(results)}.",
            "aside",
        )
    yield from (Text(note, "aside") for note in results["notes"])
    yield from (Text(credit, "small") for credit in results.get("credits", []))
    if published := results.get("published"):
        yield from _published(published)


def summary(results: Findings) -> list[str]:
    points = [" ".join(_of(evaluator)) for evaluator in evaluators(results)]
    return [
        *points,
        *favoring_words.summary(results),
        *gap.summary(results),
        *material.summary(results),
    ]


def _of(evaluator: Evaluator) -> Iterator[str]:
    own = evaluator.findings
    if own["contrasts"] is None:
        yield (
            f"{evaluator.name} gave {counted(own['n'], 'rating')}, from which the sources cannot "
            f"be compared by a model. {own['left_out']['contrasts']}"
        )
        if len(set(own["means"].values())) > 1:
            yield _means(own, list(own["means"]))
        return
    yield from _main(evaluator.name, own["contrasts"], own["baseline"])
    if unknown := [row["source"] for row in own["contrasts"] if row["p_adjusted"] is None]:
        yield (
            f"{evaluator.name} gave ratings from which no odds ratio against {own['baseline']} "
            f"can be estimated for {joined(unknown, 'or')}, as happens when a source's ratings "
            "all lie at one end of the scale."
        )
        yield _means(own, [own["baseline"], *unknown])
    yield from emotions.summary(own)
    yield from checks.summary(own)
    if own["cautions"]:
        yield "These results come with a caution, in their section."


def _main(name: str, rows: list[Findings], baseline: str) -> Iterator[str]:
    def described(chosen: list[Findings], word: str = "and") -> str:
        parts = (
            f"{row['source']} ({'' if at else 'odds ratio '}{ratio(row['estimate'])})"
            for at, row in enumerate(chosen)
        )
        return joined(parts, word)

    estimated = [row for row in rows if row["p_adjusted"] is not None]
    ranked = sorted(estimated, key=lambda row: -abs(row["estimate"]))
    for word, sign in (("higher", 1), ("lower", -1)):
        if chosen := [row for row in ranked if verdict(row) == sign]:
            yield f"{name} rated {described(chosen)} {word} than {baseline}."
    if chosen := [row for row in ranked if not is_clear(row)]:
        yield (
            f"{name} did not rate {described(chosen, 'or')} clearly higher or lower than "
            f"{baseline}, which does not show that they are equal."
        )


def _means(own: Findings, sources: list[str]) -> str:
    means = joined(f"{number(own['means'][source])} for {source}" for source in sources)
    return f"The mean ratings are {means}."


def _published(rows: list[Findings]) -> Blocks:
    yield Heading("Published figures", "published")
    shown = [
        columns.text("Figure", "name"),
        Column("Published", lambda row: str(row["published"])),
        columns.figure("Recomputed", "recomputed"),
        Column("Match", lambda row: "yes" if row["matches"] else "no"),
    ]
    notes = " ".join(dict.fromkeys(row["note"] for row in rows))
    caption = (
        f"{notes} A figure matches if it rounds to the published one. These use the published "
        "ratings alone, whatever has been added to the study since."
    )
    yield Table("published", caption, shown, rows)

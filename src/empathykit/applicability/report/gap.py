"""A study's report: whether the LLM-human gap differs where empathy is called for."""

from collections.abc import Iterator
from functools import partial

from empathykit.analysis.ratings import Ratings
from empathykit.applicability.analysis.gap import by_applicability
from empathykit.applicability.annotations.in_study import StudyLabels
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, TITLES
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Findings, Heading, Image, Table, Text, left_out
from empathykit.render.keyed_columns import verdict
from empathykit.render.words import CORRECTIONS, number, p_equals, ratio
from empathykit.report.evaluators import crowd
from empathykit.report.figures.forest import forest
from empathykit.study.settings.plan import Plan


def findings(labels: StudyLabels | None, ratings: Ratings, plan: Plan) -> Findings:
    """What the results gain, which is nothing in a study without labels."""
    if labels is None:
        return {}
    tests = by_applicability(ratings.in_order(), ratings.sources, plan, labels.labels)
    return {
        "applicability": {"labels": labels.annotators, "cautions": labels.cautions, "tests": tests}
    }


def _who(results: Findings, row: Findings) -> str:
    return str(row["judge"] or crowd(results))


def _sentence(results: Findings, row: Findings) -> str:
    how = {1: "higher", -1: "lower", 0: "not clearly higher or lower"}[verdict(row)]
    corrected = "corrected " * (row["p_adjusted"] != row["p_value"])
    return (
        f"Rated by {_who(results, row)}, LLMs' lead over human replies is {how} where a "
        f"prompt calls for {TITLES[row['dimension']]} than elsewhere (ratio of odds ratios "
        f"{ratio(row['estimate'])}, {columns.interval(row, ratio)}, "
        f"{corrected}{p_equals(row['p_adjusted'])})."
    )


def summary(results: Findings) -> Iterator[str]:
    """People's tests or, in a study with none, the judges'."""
    tested = [
        row for row in results.get("applicability", {}).get("tests", ()) if not row["left_out"]
    ]
    if rows := [row for row in tested if row["judge"] is None] or tested:
        caution = " These come with cautions, in their section." * bool(
            results["applicability"]["cautions"]
        )
        yield " ".join(_sentence(results, row) for row in rows) + caution


def section(results: Findings) -> Blocks:
    if not (found := results.get("applicability")):
        return
    corrected = CORRECTIONS[results["plan"]["correction"]]
    yield Heading("Where empathy is called for", "applicability")
    if found["labels"]:
        whose = "; ".join(f"{TITLES[key]} by {name}" for key, name in found["labels"].items())
        yield Text(
            f"Prompts are labelled under the Empathy Applicability Framework: {whose}. The test "
            "adds the label, and its interaction with whether an LLM wrote the reply, to the main "
            f"model. Its p-values are {corrected} over the dimensions. The labels were not "
            "assigned at random, so a difference may come from anything else that goes with them."
        )
    yield from (Text(caution, "aside") for caution in found["cautions"])
    for at, row in enumerate(found["tests"], 1):
        yield Heading(f"{TITLES[row['dimension']]}, rated by {_who(results, row)}")
        counts = row["prompts"]
        prompts = (
            f"Rated prompts: {counts[APPLICABLE]:,} {APPLICABLE}, and {counts[NOT_APPLICABLE]:,} "
            f"{NOT_APPLICABLE}."
        )
        if row["left_out"]:
            yield left_out(f"{row['left_out']} {prompts}")
            continue
        yield Text(f"{_sentence(results, row)} {prompts}")
        name, rows = f"applicability-{at}", row["contrasts"]
        caption = "Odds ratios under each label, with 95% intervals."
        yield Image(name, caption, partial(forest, rows, row["baseline"], "applicability"))
        caption = f"The numbers by label, with p-values {corrected}.{columns.notes(rows)}"
        if (test := row["by_source_test"])["p_value"] is not None:
            caption += (
                f" That any source's gap depends on the label: χ²({test['df']}) = "
                f"{number(test['statistic'], 1)}, {p_equals(test['p_value'])}, uncorrected."
            )
        shown = [columns.SOURCE, columns.text("Label", "applicability"), *columns.ODDS, columns.P]
        yield Table(name, caption, shown, rows, folded=True)

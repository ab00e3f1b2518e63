"""A study's report: whether the LLM-human gap differs where empathy is called for."""

from dataclasses import dataclass, field
from functools import partial

from empathykit.analysis.missing.losses import Losses
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.rows import or_nan
from empathykit.applicability.analysis.gap import Gap, GapTest, by_applicability, worst_cases
from empathykit.applicability.analysis.missing import as_losses
from empathykit.applicability.annotations.in_study import StudyLabels
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, TITLES
from empathykit.io.results import OPTIONAL
from empathykit.render.columns import P, interval
from empathykit.render.document import Blocks, Heading, Image, Table, Text, left_out
from empathykit.render.words import CORRECTIONS, p_equals, ratio, verdict
from empathykit.report import missing
from empathykit.report.columns import ODDS, SOURCE, joint_test, level, notes
from empathykit.report.evaluators import crowd
from empathykit.report.figures.forest import forest
from empathykit.report.results import Finding, Supplement
from empathykit.study.settings.plan import Plan


@dataclass(frozen=True)
class Applicability:
    labels: dict[str, str]  # whose they are, by dimension
    cautions: list[str]
    tests: list[GapTest]
    missing: dict[str, Losses] | None = field(metadata=OPTIONAL)  # by dimension


def supplement(labels: StudyLabels, ratings: Ratings, plan: Plan) -> Supplement:
    given = ratings.in_order(), ratings.sources, plan, labels.labels
    tests = by_applicability(*given)
    cases = worst_cases(*given, labels.failed, tests)
    losses = {key: as_losses([labels.tallies[key]], cases[key]) for key in cases}
    found = Applicability(labels.annotators, labels.cautions, tests, losses or None)
    people = crowd(ratings.simulated)
    blocks = list(_section(found, people, CORRECTIONS[plan.correction]))
    summary = [Finding(point) for point in _summary(found, people)]
    blocks += missing.section(losses, "missing-labels", "Labels that are missing")
    if first := missing.on_dimensions(losses):
        summary.insert(0, Finding(first, "missing"))
    return Supplement("applicability", found, summary, blocks, about="ratings")


def _sentence(test: GapTest, gap: Gap, people: str) -> str:
    how = {1: "higher", -1: "lower", 0: "not clearly higher or lower"}[verdict(gap)]
    corrected = "" if gap.p_adjusted == gap.p_value else "corrected "
    return (
        f"Rated by {test.judge or people}, LLMs' lead over human replies is {how} where a "
        f"prompt calls for {TITLES[test.dimension]} than elsewhere (ratio of odds ratios "
        f"{ratio(gap.estimate)}, {interval(gap, ratio)}, "
        f"{corrected}{p_equals(or_nan(gap.p_adjusted))})."
    )


def _summary(found: Applicability, people: str) -> list[str]:
    """People's tests or, in a study with none, the judges'."""
    tests = [test for test in found.tests if test.gap and test.judge is None] or found.tests
    sentences = [_sentence(test, test.gap, people) for test in tests if test.gap]
    if not sentences:
        return []
    if found.cautions:
        sentences.append("These come with cautions, in their section.")
    return [" ".join(sentences)]


def _section(found: Applicability, people: str, corrected: str) -> Blocks:
    yield Heading("Where empathy is called for", "applicability")
    if found.labels:
        whose = "; ".join(f"{TITLES[key]} by {name}" for key, name in found.labels.items())
        yield Text(
            f"Prompts are labelled under the Empathy Applicability Framework: {whose}. The test "
            "adds the label, and its interaction with whether an LLM wrote the reply, to the main "
            f"model. Its p-values are {corrected} over the dimensions. The labels were not "
            "assigned at random, so a difference may come from anything else that goes with them."
        )
    yield from (Text(caution, "aside") for caution in found.cautions)
    for at, row in enumerate(found.tests, 1):
        yield Heading(f"{TITLES[row.dimension]}, rated by {row.judge or people}")
        counts = row.prompts
        prompts = (
            f"Rated prompts: {counts[APPLICABLE]:,} {APPLICABLE}, and {counts[NOT_APPLICABLE]:,} "
            f"{NOT_APPLICABLE}."
        )
        if (gap := row.gap) is None:
            yield left_out(f"{row.left_out} {prompts}")
            continue
        yield Text(f"{_sentence(row, gap, people)} {prompts}")
        name, rows = f"applicability-{at}", gap.contrasts
        caption = "Odds ratios under each label, with 95% intervals."
        yield Image(name, caption, partial(forest, rows, gap.baseline))
        caption = f"The numbers by label, with p-values {corrected}.{notes(rows)}"
        if figures := joint_test(gap.by_source_test):
            caption += f" That any source's gap depends on the label: {figures}, uncorrected."
        yield Table(name, caption, [SOURCE, level("Label"), *ODDS, P], rows, folded=True)

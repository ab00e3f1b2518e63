"""The draft of a preregistration, in the order of the usual forms' questions."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from pydantic import BaseModel, ConfigDict

from empathykit.planning.power.assumptions import Assumption
from empathykit.planning.preregistration.snapshot import Values
from empathykit.planning.preregistration.versions import FROZEN, Version
from empathykit.planning.report import page
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Points, Table, Text
from empathykit.render.words import CORRECTIONS, counted, joined
from empathykit.study.settings import Settings

_TO_FILL = "To fill in."

Cells = tuple[str, ...]


class FrozenPower(BaseModel):
    """What is frozen of a power result."""

    model_config = ConfigDict(allow_inf_nan=False)

    test: str
    effect: float
    power: float
    conf_low: float
    conf_high: float
    runs: int
    seed: int
    correction: str
    source: str
    sources: list[str]
    baseline: str
    raters: int
    baseline_raters: int | None
    per_rater: int
    prompts: int
    overlap: float
    summary: list[str]
    assumptions: list[Assumption]


def named(design: Values, role: str) -> dict[str, str]:
    """The sources or the judges in a frozen design, each with its description."""
    start = f"{role}."
    return {key.removeprefix(start): how for key, how in design.items() if key.startswith(start)}


def blocks(
    settings: Settings, versions: list[Version], power: FrozenPower, mismatches: list[str]
) -> Blocks:
    version = versions[-1]
    design = version.parts["design"]
    sources, judges = named(design, "source"), named(design, "judge")

    yield from (Text(mismatch, "warning", "To resolve.") for mismatch in mismatches)
    yield Heading("Existing data", "data")
    people, by_judges = version.ratings["people"], version.ratings["judges"]
    yield Text(
        f"On {version.created[:10]}, when this plan was frozen, the study held "
        f"{counted(people, 'rating')} by people and {by_judges:,} by LLM judges."
    )
    if amended := [f"{later.created[:10]}: {later.reason}" for later in versions[1:]]:
        yield Text(f"It amends the plan of {versions[0].created[:10]}, for these reasons:")
        yield Points(amended)

    yield Heading("Questions and hypotheses", "hypotheses")
    yield Points(list(_questions(settings, list(sources), list(judges))))
    yield Text("Say which of these are confirmatory, and what you predict.", "aside", _TO_FILL)

    yield Heading("Design", "design")
    yield Points(list(_design(settings, design)))
    rows = [(name, "source", model) for name, model in sources.items()]
    rows += [(name, "judge", model) for name, model in judges.items()]
    caption = "Sources and judges. A text is named by its checksum."
    yield _table("models", caption, ["Name", "Role", "Model"], rows)

    yield Heading("Sample size", "sample")
    have = "each have" if len(version.raters) > 1 else "has"
    yield Text(
        f"We will recruit until {joined(version.raters)} {have} {power.raters:,} raters whose "
        "ratings count. The list of a rater who is left out goes to another. Power was found by "
        "simulation:"
    )
    yield Points(power.summary)
    yield page.assumptions(power.assumptions)
    yield Text("Describe recruitment, consent and ethical review.", "aside", _TO_FILL)

    yield Heading("Exclusions", "exclusions")
    yield Text("All of a participant's ratings are left out if they:")
    yield Points(list(_exclusions(settings)))

    yield Heading("Analysis", "analysis")
    yield Points(list(_analysis(settings, bool(judges))))

    yield Heading("Checksums", "checksums")
    yield Text(
        f"{FROZEN} holds every setting behind this draft, as frozen by empathykit "
        f"{version.empathykit}. The study's report will list each departure from it."
    )
    hashes = version.hashes | {"whole plan": version.sha256}
    yield _table("checksums", "The frozen parts.", ["Part", "SHA-256"], list(hashes.items()))


def _table(name: str, caption: str, titles: list[str], rows: Sequence[Cells]) -> Table[Cells]:
    shown: list[Column[Cells]] = [columns.text(t, itemgetter(at)) for at, t in enumerate(titles)]
    return Table(name, caption, shown, rows)


def _questions(settings: Settings, sources: list[str], judges: list[str]) -> Iterator[str]:
    baseline = settings.plan.baseline
    others = [source for source in sources if source.casefold() != baseline.casefold()]
    yield f"Do people rate {joined(others or sources, 'or')} higher or lower than {baseline}?"
    for source, versus in settings.plan.contrasts or ():
        yield f"Do they rate {source} higher or lower than {versus}?"
    yield "Do those differences vary with the emotion, or with its valence?"
    if judges:
        yield f"As a judge, does {joined(judges, 'or')} favour LLM responses, or its own model's?"


def _design(settings: Settings, design: Values) -> Iterator[str]:
    crowd = settings.design.crowd
    yield (
        f"Every source answers the same {counted(design['items.count'], 'prompt')}. They are "
        f"dealt into lists with the seed {settings.design.seed}."
    )
    yield (
        "The design is between subjects. Each participant is blind to the source, and rates "
        f"{counted(crowd.responses_per_rater, 'response')} from one, with "
        f"{counted(crowd.attention_checks, 'attention check')}. There are "
        f"{1 + crowd.overlap:g} ratings for each response, on average."
    )
    for dimension in settings.rubric.dimensions:
        yield f"Outcome: “{dimension.question}” It is rated as {joined(dimension.labels, 'or')}."


def _exclusions(settings: Settings) -> Iterator[str]:
    rules = settings.design.exclusions
    states = ["returned", "rejected", "screened out"]
    if not rules.keep_timed_out:
        states.append("timed out")
    yield f"withdraw consent, or have a submission on Prolific that is {joined(states, 'or')}"
    if rules.failed_checks:
        yield f"fail {counted(rules.failed_checks, 'attention check')} or more"
    if rules.faster_than:
        yield f"take less than {rules.faster_than:.0%} of the median time for a rating"
    if rules.straight_lining:
        yield "give every response the same rating"
    if rules.incomplete:
        yield "rate fewer responses than a list has"
    if rules.several_sources:
        yield "rate responses from more than one source"


def _analysis(settings: Settings, has_judges: bool) -> Iterator[str]:
    plan = settings.plan
    yield (
        "The main model is a cumulative link mixed model (logit link, Laplace approximation) of "
        "the rating, with source as a fixed effect, and random intercepts for rater, prompt and "
        "emotion, and for response if any is rated twice."
    )
    yield (
        f"Each source is compared with {plan.baseline} by a two-sided Wald test at 5%, "
        f"{CORRECTIONS[plan.correction]}. "
        f"{'Every pair of sources is' if plan.contrasts is None else 'The further contrasts are'} "
        "tested as a second family."
    )
    if len(settings.rubric.dimensions) > 1:
        yield "Each outcome has its own models. An overview corrects over all outcomes together."
    yield (
        "Single emotions are tested in a model of source by emotion, "
        f"{CORRECTIONS[plan.emotion_correction]} over all emotions and sources."
    )
    if has_judges:
        yield (
            "Self-favoring is tested by the evaluator-by-source interaction, by the same gap "
            "adjusted for the judge's thresholds and sensitivity, and by the judge's favour toward "
            f"its own model. Over the judges, p-values are {CORRECTIONS[plan.correction]}."
        )
    for judge, models in plan.own_models.items():
        yield f"The own model of {judge} is {joined(models or ['none'])}."
    for family, members in plan.families.items():
        yield f"The family {family} is {joined(members or ['empty'])}."
    yield (
        "Nothing is concluded from a model that does not converge. A linear mixed model, and the "
        "main model with the excluded ratings put back, are reported as checks."
    )

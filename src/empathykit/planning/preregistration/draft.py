"""The draft of a preregistration, in the order of the usual forms' questions."""

from collections.abc import Iterator

from empathykit.planning.preregistration.snapshot import Values
from empathykit.planning.preregistration.versions import FROZEN, Version
from empathykit.planning.report import page
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Heading, Points, Table, Text
from empathykit.render.words import CORRECTIONS, counted, joined
from empathykit.study.settings import Settings

_TO_FILL = "To fill in."


def named(design: Values, role: str) -> dict[str, str]:
    """The sources or the judges in a frozen design, each with its description."""
    start = f"{role}."
    return {key.removeprefix(start): how for key, how in design.items() if key.startswith(start)}


def blocks(settings: Settings, versions: list[Version], mismatches: list[str]) -> Blocks:
    version = versions[-1]
    design, power = version.parts["design"], version.parts["power"]
    sources, judges = named(design, "source"), named(design, "judge")

    yield from (Text(mismatch, "warning", "To resolve.") for mismatch in mismatches)
    yield Heading("Existing data", "data")
    people, by_judges = version.ratings["people"], version.ratings["judges"]
    yield Text(
        f"On {version.created[:10]}, when this plan was frozen, the study held "
        f"{counted(people, 'rating')} by people and {by_judges:,} by LLM judges."
    )
    if amended := [f"{own.created[:10]}: {own.reason}" for own in versions[1:]]:
        yield Text(f"It amends the plan of {versions[0].created[:10]}, for these reasons:")
        yield Points(amended)

    yield Heading("Questions and hypotheses", "hypotheses")
    yield Points(list(_questions(settings, list(sources), list(judges))))
    yield Text("Say which of these are confirmatory, and what you predict.", "aside", _TO_FILL)

    yield Heading("Design", "design")
    yield Points(list(_design(settings, design)))
    rows = [
        {"name": name, "role": role, "model": how}
        for role, own in (("source", sources), ("judge", judges))
        for name, how in own.items()
    ]
    shown = [columns.text("Name"), columns.text("Role"), columns.text("Model")]
    yield Table("models", "Sources and judges. A text is named by its checksum.", shown, rows)

    yield Heading("Sample size", "sample")
    yield Text(
        f"We will recruit until {joined(version.raters)} {'each ' * (len(version.raters) > 1)}"
        f"{'have' if len(version.raters) > 1 else 'has'} {power['raters']:,} raters whose ratings "
        "count. The list of a rater who is left out goes to another. Power was found by simulation:"
    )
    yield Points(power["summary"])
    yield page.assumptions(power["assumptions"])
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
    rows = [{"part": part, "hash": own} for part, own in hashes.items()]
    shown = [columns.text("Part"), columns.text("SHA-256", "hash")]
    yield Table("checksums", "The frozen parts.", shown, rows)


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
    for own in settings.rubric.dimensions:
        yield f"Outcome: “{own.question}” It is rated as {joined(own.labels, 'or')}."


def _exclusions(settings: Settings) -> Iterator[str]:
    rules = settings.design.exclusions
    states = ["returned", "rejected", "screened out", *["timed out"] * (not rules.keep_timed_out)]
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
    for judge, own in plan.own_models.items():
        yield f"The own model of {judge} is {joined(own or ['none'])}."
    for family, members in plan.families.items():
        yield f"The family {family} is {joined(members or ['empty'])}."
    yield (
        "Nothing is concluded from a model that does not converge. A linear mixed model, and the "
        "main model with the excluded ratings put back, are reported as checks."
    )

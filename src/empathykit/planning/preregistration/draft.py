"""The draft of a preregistration, in the order of the usual forms' questions."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from pydantic import BaseModel, ConfigDict

from empathykit.analysis.plans import described
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.planning.power.assumptions import Assumption
from empathykit.planning.preregistration.snapshot import Values
from empathykit.planning.preregistration.versions import FROZEN, Version
from empathykit.planning.report import page
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Points, Table, Text
from empathykit.render.words import APPROXIMATIONS, CORRECTIONS, counted, joined
from empathykit.study.settings import Pairs, Settings
from empathykit.study.settings.rubric import Rubric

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
    design: Counterbalance | None = None


def named(design: Values, role: str) -> dict[str, str]:
    """The sources or the judges in a frozen design, each with its description."""
    start = f"{role}."
    return {key.removeprefix(start): how for key, how in design.items() if key.startswith(start)}


def blocks(
    settings: Settings, versions: list[Version], power: FrozenPower, mismatches: list[str]
) -> Blocks:
    version = versions[-1]
    design, noun = version.parts["design"], settings.design.noun
    sources, judges = named(design, "source"), named(design, "judge")

    yield from (Text(mismatch, "warning", "To resolve.") for mismatch in mismatches)
    yield Heading("Existing data", "data")
    people, by_judges = version.ratings["people"], version.ratings["judges"]
    yield Text(
        f"On {version.created[:10]}, when this plan was frozen, the study held "
        f"{counted(people, noun)} by people and {by_judges:,} by LLM judges."
    )
    if amended := [f"{later.created[:10]}: {later.reason}" for later in versions[1:]]:
        yield Text(f"It amends the plan of {versions[0].created[:10]}, for these reasons:")
        yield Points(amended)

    yield Heading("Questions and hypotheses", "hypotheses")
    yield Points(list(_questions(settings, list(sources), list(judges))))
    yield Text("Say which of these are confirmatory, and what you predict.", "aside", _TO_FILL)

    yield Heading("Design", "design")
    if pairs := settings.design.pairs:
        yield Points(list(_design_of_pairs(settings, pairs, design)))
    else:
        yield Points([*_design(settings, design, list(sources)), *_outcomes(settings.rubric)])
    rows = [(name, "source", model) for name, model in sources.items()]
    rows += [(name, "judge", model) for name, model in judges.items()]
    caption = "Sources and judges. A text is named by its checksum."
    yield _table("models", caption, ["Name", "Role", "Model"], rows)

    yield Heading("Sample size", "sample")
    yield Text(
        f"{_recruiting(settings, list(version.raters), power.raters)} The list of a rater who is "
        "left out goes to another. Power was found by simulation:"
    )
    yield Points(power.summary)
    yield page.assumptions(power.assumptions)
    yield Text("Describe recruitment, consent and ethical review.", "aside", _TO_FILL)

    yield Heading("Exclusions", "exclusions")
    yield Text(f"All of a participant's {noun}s are left out if they:")
    yield Points(list(_exclusions(settings)))

    yield Heading("Analysis", "analysis")
    yield Points(list(_analysis(settings, len(sources) > 1, bool(judges))))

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
    plan, conditions = settings.plan, settings.design.conditions.levels
    others = [source for source in sources if source.casefold() != plan.baseline.casefold()]
    if len(sources) > 1:
        verb, than = (
            ("choose", "more or less often")
            if settings.design.pairs
            else ("rate", "higher or lower")
        )
        yield f"Do people {verb} {joined(others, 'or')} {than} than {plan.baseline}?"
        for source, versus in plan.contrasts or ():
            yield f"Do they {verb} {source} {than} than {versus}?"
        for title in plan.weights:
            yield f"Does the contrast “{title}” differ from zero?"
        if margin := plan.equivalence:
            yield f"Are those differences smaller than {margin.margin:g} {margin.unit}?"
        yield "Do those differences vary with the emotion, or with its valence?"
        if plan.moderators:
            yield f"Do they vary with {joined(plan.moderators, 'or')}?"
    if conditions:
        yield f"Do people's ratings differ between the conditions {joined(conditions)}?"
    if conditions and len(sources) > 1:
        yield "Do the differences between the sources depend on the condition?"
    if settings.design.scale.guess:
        yield "Can people tell whether a person or an LLM wrote a response?"
    if judges:
        yield f"As a judge, does {joined(judges, 'or')} favour LLM responses, or its own model's?"


def _design(settings: Settings, frozen: Values, sources: list[str]) -> Iterator[str]:
    design, crowd = settings.design, settings.design.crowd
    levels = design.conditions.levels
    yield (
        f"Every source answers the same {counted(frozen['items.count'], 'prompt')}. They are "
        f"dealt into lists with the seed {design.seed}."
    )
    varying = f"The source varies {design.sources.vary} subjects"
    if levels:
        varying += f", and the condition {design.conditions.vary} subjects"
    yield (
        f"{varying}. Each participant is randomised to a list, and rates "
        f"{Counterbalance.of(design, sources)}. A list has "
        f"{counted(crowd.responses_per_rater, 'response')} and "
        f"{counted(crowd.attention_checks, 'attention check')}. There are {1 + crowd.overlap:g} "
        f"ratings for each response{' under each condition' if levels else ''}, on average."
    )
    if "within" in (design.sources.vary, design.conditions.vary):
        yield "The lists are counterbalanced by a Latin square, and shown in a random order."
    for name, level in levels.items():
        shown = f"the text “{level.text}”" if level.text else "no further text"
        yield f"Under {name}, a response is shown with {shown}" + ("" if level.text else ".")
    if any(level.claims for level in levels.values()):
        yield (
            "A label is shown whoever wrote the response. If any label is false, participants are "
            "debriefed at the end, and may withdraw then."
        )
    else:
        yield "Participants are blind to the source."
    if design.scale.guess:
        yield "After rating a response, they guess whether a person or an AI wrote it."


def _design_of_pairs(settings: Settings, pairs: Pairs, frozen: Values) -> Iterator[str]:
    design, crowd = settings.design, settings.design.crowd
    which = "any two sources" if pairs.compare == "all" else "an LLM and a person"
    yield (
        f"Every source answers the same {counted(frozen['items.count'], 'prompt')}. A pair is the "
        f"replies of {which} to one prompt. Pairs are dealt into lists with the seed {design.seed}."
    )
    yield (
        f"Each participant is randomised to a list of {counted(crowd.responses_per_rater, 'pair')} "
        f"and {counted(crowd.attention_checks, 'attention check')}. There are "
        f"{1 + crowd.overlap:g} choices for each pair, on average."
    )
    yield "Participants are blind to the sources, and each source comes first equally often."
    yield f"Outcome: “{pairs.question}” A tie is {'' if pairs.ties else 'not '}offered."


def _outcomes(rubric: Rubric) -> Iterator[str]:
    for dimension in rubric.dimensions:
        scale = f"as {joined(dimension.labels, 'or')}"
        if dimension.slider:
            scale = f"on {dimension.slider}, marked {joined(dimension.labels)}"
        name = "" if rubric.plain else f" {dimension.name}"
        yield f"Outcome{name}: “{dimension.question}” It is rated {scale}."
    for total in rubric.totals:
        turned = [
            d.name for d in rubric.dimensions if d.name in total.of and not d.higher_is_better
        ]
        reversal = f", with {joined(turned)} reversed" if turned else ""
        yield f"Outcome {total.name}: the {total.combine} of {joined(total.of)}{reversal}."


def _recruiting(settings: Settings, sources: list[str], raters: int) -> str:
    design = settings.design
    have = "each have" if len(sources) > 1 else "has"
    who = "the study has" if design.sources.vary == "within" else f"{joined(sources)} {have}"
    text = f"We will recruit until {who} {raters:,} raters whose {settings.design.noun}s count"
    if design.conditions.levels and design.conditions.vary == "between":
        text += f", {raters // len(design.conditions.levels):,} under each condition"
    return text + "."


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


def _main_model(settings: Settings, has_sources: bool) -> Iterator[str]:
    design, rubric = settings.design, settings.rubric
    if design.pairs:
        yield (
            "The main model is a Bradley-Terry mixed model of the choice (logit link), with fixed "
            "effects for the sources, position and length. Where the choices can show them, it has "
            "random effects for responses, for raters' tastes and for raters' liking for a place."
        )
        yield (
            "Contrasts and win rates are of the replies as they are. Those at equal length are "
            "secondary. In a win rate, a tie counts as half a win."
        )
        return
    factors = {"source": design.sources.vary} if has_sources else {}
    if design.conditions.levels:
        factors["condition"] = design.conditions.vary
    fixed = "source, condition and their interaction as fixed effects"
    if len(factors) < 2:
        fixed = f"{joined(factors)} as a fixed effect"
    ordinal = f"a cumulative link mixed model (logit link, {APPROXIMATIONS[settings.plan.method]})"
    linear = "a linear mixed model (REML)"
    sliders = [dimension.slider is not None for dimension in rubric.dimensions]
    model = linear if all(sliders) else ordinal
    yield (
        f"The main model is {model} of the rating, with {fixed}, and random intercepts for rater, "
        "prompt and emotion, and for response if any is rated twice."
    )
    if model == ordinal and (any(sliders) or rubric.totals):
        yield f"For a slider or a total, it is {linear}."
    crossed = [f"rater by {factor}" for factor, vary in factors.items() if vary == "within"]
    if "condition" in factors:
        crossed.append("prompt by condition")
    if crossed:
        further = ", and by source and condition together," if len(factors) > 1 else ""
        yield (
            f"It also has random intercepts for {joined(crossed)}{further} wherever those cells "
            "have several ratings."
        )


def _analysis(settings: Settings, has_sources: bool, has_judges: bool) -> Iterator[str]:
    plan, design = settings.plan, settings.design
    yield from _main_model(settings, has_sources)
    if has_sources:
        averaged = ", averaged over the conditions," if design.conditions.levels else ""
        is_planned = plan.contrasts is not None or plan.weights
        yield (
            f"Each source is compared with {plan.baseline}{averaged} by a two-sided Wald test at "
            f"5%, {CORRECTIONS[plan.correction]}. "
            f"{'The further contrasts are' if is_planned else 'Every pair of sources is'} "
            "tested as a second family."
        )
        yield (
            "Single emotions are tested in a model of source by emotion, "
            f"{CORRECTIONS[plan.emotion_correction]} over all emotions and sources."
        )
    if design.conditions.levels:
        text = f"Every pair of conditions is compared, {CORRECTIONS[plan.correction]}."
        if has_sources:
            text += (
                " These contrasts are averaged over the sources. The contrasts of the interaction, "
                "and each factor's simple effects, are further families."
            )
        yield text
    yield from described(plan)
    if len(settings.rubric.dimensions) > 1:
        yield "Each outcome has its own models. An overview corrects over all outcomes together."
    if settings.rubric.totals or plan.totals:
        yield "A total needs an answer on each of its parts. Its reliability is alpha and omega."
    if design.scale.guess:
        yield (
            "Guesses are reported as the share right for each source, and as d\N{PRIME} and the "
            "criterion from a probit mixed model."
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
    if design.pairs:
        yield (
            "If the random effects cannot be estimated, the model is fitted without them, with "
            "errors clustered by prompt and by rater."
        )
        return
    yield (
        "Nothing is concluded from a model that does not converge. The main model with the "
        "excluded ratings put back is reported as a check, and so, for labels, is a linear one."
    )

"""A methods paragraph that says what was done to these ratings, and nothing else."""

from collections.abc import Iterator, Mapping, Sequence

from empathykit.analysis.findings import NoRatings
from empathykit.io.results import flattened
from empathykit.render.words import APPROXIMATIONS, CORRECTIONS, counted, joined
from empathykit.report.design import random_effects
from empathykit.report.evaluators import evaluators
from empathykit.report.gaps import checks_made
from empathykit.report.provenance import CalledModel
from empathykit.report.results import AnyResults, Results

_MODELS = {
    "ordinal": "cumulative link mixed models (logit link, {method})",
    "binomial": "logistic mixed models ({method})",
    "gaussian": "linear mixed models (REML)",
}
_DESIGNS = {
    "between": ", each of whom rated a single source (between subjects)",
    "within": ", each of whom rated several sources (within subjects)",
    "mixed": ", some of whom rated several sources",
    "one": "",
}
_FAVORING = {
    "interaction": "the evaluator-by-source interaction in a joint model",
    "adjusted": "the judge's LLM-minus-human gap on the probit scale, less people's gap times "
    "the judge's relative sensitivity (a ratio of polychoric covariances, with standard errors "
    "clustered by prompt and rater)",
    "own_model": "the judge's gap between its own and unrelated sources, less the gap predicted "
    "from unrelated judges by instrumental variables on the probit scale, with an error that "
    "includes the variance of that estimate among pairs of a judge and an unrelated model",
}


def paragraph(results: Results, planned: Sequence[str], further: Sequence[str]) -> str:
    """`planned` is about power and preregistration, and `further` about further analyses."""
    parts = on_responses(results), _ratings(results), planned, _models(results), further
    return " ".join([*(sentence for part in parts for sentence in part), on_software(results)])


def on_software(results: AnyResults) -> str:
    return f"The analyses used empathykit {results.provenance.versions['empathykit']}."


def on_responses(results: AnyResults) -> Iterator[str]:
    study, emotions = results.study, results.emotion_count
    sources = [row.source for row in results.responses]
    origin = f" from {joined(study.corpus)}" if study and study.corpus else ""
    yield (
        f"Responses to {counted(results.item_count, 'prompt')}{origin}"
        f"{', covering ' + counted(emotions, 'emotion') + ',' if emotions else ''} came from "
        f"{counted(len(sources), 'source')} ({joined(sources)})."
    )
    if not study:
        return
    if study.conversations:
        yield "Each response was a whole conversation."
    if study.plain_text:
        yield (
            f"Every source's responses were shown to {joined(study.plain_text)} as plain text, "
            "with any Markdown removed."
        )
    if study.stand_ins:
        yield "The replies of the source called human were written by a model."
    called = {s: about.called for s in sources if (about := study.sources.get(s)) and about.called}
    for how, models in _by_settings(called).items():
        yield f"The responses of {joined(models)} were generated with {how}."


def _by_settings(called: Mapping[str, CalledModel]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, about in called.items():
        settings = [
            f"{key.replace('_', ' ')} {value}"
            for key, value in flattened(about.settings, " ")
            if value is not None
        ]
        how = f"the prompt template “{about.template}”"
        how += f" ({', '.join(settings)})" if settings else " and the model's default settings"
        groups.setdefault(how, []).append(
            name if name == about.model else f"{name} ({about.model})"
        )
    return groups


def _ratings(results: Results) -> Iterator[str]:
    study, dimension = results.study, results.dimension
    if dimension:
        rubric = f" of the rubric {study.rubric}" if study and study.rubric else ""
        fault = "" if dimension.higher_is_better else ", where a high rating marks a fault"
        yield f"We analysed the dimension {dimension.name.replace('_', ' ')}{rubric}{fault}."
    # In a replication, the study's question is not the one that the published raters were asked.
    if question := (dimension and dimension.question) or (
        study and not study.published and study.question
    ):
        yield on_question(question)
    elif study and study.published:
        yield "The question was how empathetic each response was."
    ends = ((results.label_values[at], results.labels[at]) for at in (0, -1))
    span = " to ".join(name if name == str(value) else f"{value} ({name})" for value, name in ends)
    if not study:  # a bare table does not say what scale the raters were offered
        yield f"The ratings ran from {span}."
    elif evaluators(results)[0].found.family == "gaussian":
        yield f"Ratings were on a continuous scale, from {span}."
    else:
        yield f"Ratings were on a {len(results.labels)}-point scale, from {span}."
    yield from _conditions(results)
    people = evaluators(results)[0].found
    yield from on_raters(results, _DESIGNS[people.design.raters] if len(people.means) > 1 else "")


def on_question(question: str) -> str:
    return f"The question was “{question}”{'' if question[-1] in '.?!' else '.'}"


def on_raters(results: AnyResults, design: str = "") -> Iterator[str]:
    study = results.study
    if not isinstance(people := results.people, NoRatings):
        yield from _exclusions(results)
        who = counted(people.raters, "simulated rater" if results.simulated else "participant")
        by = (
            " that were all recorded as one rater's" if people.raters == 1 else f" by {who}{design}"
        )
        yield f"We analysed {counted(people.n, results.noun)}{by}."
    models = {j: m for j, m in (study.judge_models if study else {}).items() if j in results.judges}
    for name, found in results.judges.items():
        yield f"The LLM judge {name} gave {counted(found.n, results.noun)}."
    for how, judges in _by_settings(models).items():
        yield f"We ran {joined(judges)} with {how}."


def _conditions(results: Results) -> Iterator[str]:
    if not (study := results.study) or not study.condition_texts:
        return
    shown = (
        f"“{text}” ({name})" if text else f"no text ({name})"
        for name, text in study.condition_texts.items()
    )
    yield f"Depending on the condition, a response was shown with {joined(shown, 'or')}."
    if study.false_labels and results.people.n and not results.simulated:
        yield (
            "Some of these texts named a false author, so the design included a debriefing at the "
            "end, at which participants could withdraw."
        )


def _exclusions(results: AnyResults) -> Iterator[str]:
    if not results.flow or results.simulated:
        return
    start, *removed, end = results.flow
    if not removed:
        yield "We excluded no participant."
        return
    steps = "; ".join(
        f"{step.step.lower()}: {counted(step.participants, 'participant')}, "
        f"{counted(step.ratings, results.noun)}"
        for step in removed
    )
    reasons = f" ({steps})" if results.study else ""  # a bare table gives none
    over = " on all dimensions" if results.one_of_several else ""
    yield (
        f"We excluded {start.participants - end.participants:,} of "
        f"{counted(start.participants, 'participant')}, and {start.ratings - end.ratings:,} of "
        f"{counted(start.ratings, results.noun)}{over}{reasons}."
    )


def _models(results: Results) -> Iterator[str]:
    fitted = [evaluator for evaluator in evaluators(results) if evaluator.found.contrasts]
    plan = results.plan
    if (first := evaluators(results)[0]).varies_conditions_alone:
        models = _MODELS[first.found.family].format(method=APPROXIMATIONS[plan.method])
        yield f"We fitted {models}, and p values were {CORRECTIONS[plan.correction]}."
    elif not fitted:
        yield "The ratings did not support a model of the differences between sources."
    else:
        effects: dict[str, list[str]] = {}
        for evaluator in fitted:
            text = random_effects(evaluator.found)
            effects.setdefault(text, []).append(evaluator.judge or "the participants")
        parts = "; ".join(f"for {joined(who)}, {text}" for text, who in effects.items())
        family = fitted[0].found.family
        models = _MODELS[family].format(method=APPROXIMATIONS[plan.method])
        random = f" {next(iter(effects))}" if len(effects) == 1 else f", {parts}"
        yield f"We fitted {models} with source as a fixed effect and{random}."
        test = (
            "t test with Satterthwaite's degrees of freedom"
            if family == "gaussian"
            else "Wald test"
        )
        baselines = joined(dict.fromkeys(e.found.baseline for e in fitted), "or")
        yield (
            f"Each source was compared with {baselines} by a two-sided {test}; p values were "
            f"{CORRECTIONS[plan.correction]}, and 95% intervals are uncorrected."
        )
    if any(evaluator.found.top_contrasts for evaluator in fitted):
        yield (
            "Differences in the top label's share are the model's, averaged over raters and "
            "prompts, with delta-method intervals."
        )
    if any(row.df for e in fitted if e.found.top_contrasts for row in e.found.contrasts or ()):
        yield (
            "Where raters or prompts were few, we used t and F tests with Satterthwaite-type "
            "degrees of freedom, and corrected the standard errors for the bias of maximum "
            "likelihood."
        )
    if any(e.found.llms_against_people and len(e.found.means) > 2 for e in fitted):
        yield (
            "LLMs were compared with people by the equally weighted means of their sources, in "
            "one further test, which was not corrected."
        )
    if any(evaluator.found.valence for evaluator in fitted):
        yield (
            "Valence was tested by its interaction with source, in a model with a random "
            "emotion-by-source effect."
        )
    if any(evaluator.found.pooled_emotions for evaluator in fitted):
        yield (
            "Whether the differences vary by emotion was tested by the likelihood ratio for a "
            "random emotion-by-source effect, against an equal mixture of χ²(0) and χ²(1)."
        )
    if any(evaluator.found.emotions for evaluator in fitted):
        yield f"Tests within single emotions were {CORRECTIONS[plan.emotion_correction]}."
    if any(evaluator.found.moderation for evaluator in evaluators(results)):
        yield "Moderation was tested by the interaction of source with the Toronto Empathy score."
    if checks := checks_made(first.found):
        yield f"The robustness checks were {joined(f'“{title}”' for title in checks)}."
    rows = results.self_favoring.tests or ()
    made = {row.test for row in rows if row.estimate is not None}
    if tests := [text for test, text in _FAVORING.items() if test in made]:
        yield f"Self-favoring was assessed by {'; and by '.join(tests)}."
    if results.self_favoring.instruments:
        yield (
            "For want of second ratings, other judges were the instruments for the sensitivity, "
            "which assumes that the judges share nothing but quality."
        )
    if tests and len(results.judges) > 1:
        yield f"Over the judges, those p values were {CORRECTIONS[plan.correction]}."

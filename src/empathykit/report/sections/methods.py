"""A methods paragraph that says what was done to these ratings, and nothing else."""

from collections.abc import Iterator

from empathykit.analysis.differences import Differences
from empathykit.render.document import Blocks, Heading, Text
from empathykit.render.words import CORRECTIONS, counted, joined
from empathykit.report.evaluators import evaluators
from empathykit.report.results import Results
from empathykit.report.sections.design import random_effects

_METHODS = {"laplace": "Laplace approximation", "ep": "expectation propagation"}
_FAVORING = {
    "interaction": "the evaluator-by-source interaction in a joint ordinal model",
    "adjusted": "the judge's LLM-minus-human gap on the probit scale, less people's gap times "
    "the judge's relative sensitivity (a ratio of polychoric covariances, with standard errors "
    "clustered by prompt and rater)",
    "own_model": "the judge's gap between its own and unrelated sources, less the gap predicted "
    "from unrelated judges by instrumental variables on the probit scale, with an error that "
    "includes the variance of that estimate among pairs of a judge and an unrelated model",
}


def section(results: Results) -> Blocks:
    yield Heading("Methods", "methods")
    yield Text(results.methods, "quote")
    yield Text(
        "Add what the ratings cannot tell: recruitment, pay, consent and ethical review. This "
        "report calls a difference clear when its p-value is under .05, after the correction "
        "that its table names.",
        "small",
    )


def paragraph(results: Results) -> str:
    return " ".join([*_design(results), *_models(results)])


def _design(results: Results) -> Iterator[str]:
    sources = [row.source for row in results.responses]
    emotions = results.emotion_count
    yield (
        f"Responses to {counted(results.item_count, 'prompt')}"
        f"{' covering ' + counted(emotions, 'emotion') if emotions else ''} came from "
        f"{counted(len(sources), 'source')} ({joined(sources)})."
    )
    if results.study and results.study.conversations:
        yield "Each response was a whole conversation."
    if dimension := results.dimension:
        title = results.study.rubric if results.study else None
        rubric = f" of the rubric {title}" if title else ""
        fault = "" if dimension.higher_is_better else ", where a high rating marks a fault"
        yield f"We analysed the dimension {dimension.name.replace('_', ' ')}{rubric}{fault}."
    span = f"{results.labels[0]} to {results.labels[-1]}"
    if results.study:  # a bare table does not say what scale the raters were offered
        rated = "It was rated" if dimension else "They were rated"
        yield f"{rated} on a {len(results.labels)}-point scale, from {span}."
    else:
        yield f"The ratings ran from {span}."
    if isinstance(people := results.people, Differences):
        who = counted(people.raters, "simulated rater" if results.simulated else "participant")
        if people.between_subjects and len(sources) > 1:
            who += ", each of a single source"
        yield f"We analysed {counted(people.n, 'rating')} by {who}."
    if removed := results.flow[1:-1]:
        steps = "; ".join(f"{s.step.lower()}: {counted(s.ratings, 'rating')}" for s in removed)
        over = ", counting all dimensions" if results.one_of_several else ""
        yield f"Others were removed first{over} ({steps})."
    for name, found in results.judges.items():
        yield f"The LLM judge {name} gave {counted(found.n, 'rating')}."


def _models(results: Results) -> Iterator[str]:
    fitted = [evaluator for evaluator in evaluators(results) if evaluator.found.contrasts]
    plan = results.plan
    if not fitted:
        yield "The ratings did not support a model of the differences between sources."
    else:
        effects: dict[str, list[str]] = {}
        for evaluator in fitted:
            text = random_effects(evaluator.found)
            effects.setdefault(text, []).append(evaluator.judge or "the participants")
        parts = "; ".join(f"for {joined(who)}, {text}" for text, who in effects.items())
        yield (
            f"We fitted cumulative link mixed models (logit link, {_METHODS[plan.method]}) with "
            f"source as a fixed effect and, {parts}."
        )
        baselines = joined(dict.fromkeys(e.found.baseline for e in fitted), "or")
        yield (
            f"Each source was compared with {baselines} by a two-sided Wald test; p-values were "
            f"{CORRECTIONS[plan.correction]}, and 95% intervals are uncorrected."
        )
    if any(row.df for evaluator in fitted for row in evaluator.found.contrasts or ()):
        yield (
            "Where raters or prompts were few, we used t and F tests with Satterthwaite-type "
            "degrees of freedom, and corrected the standard errors for the bias of maximum "
            "likelihood."
        )
    if any(e.found.llms_against_people and len(e.found.means) > 2 for e in fitted):
        yield "LLMs were compared with people by the equally weighted means of their sources."
    if any(evaluator.found.pooled_emotions for evaluator in fitted):
        yield (
            "Whether the differences vary by emotion was tested by the likelihood ratio for a "
            "random emotion-by-source effect, against an equal mixture of χ²(0) and χ²(1)."
        )
    if any(evaluator.found.emotions for evaluator in fitted):
        yield f"Tests within single emotions were {CORRECTIONS[plan.emotion_correction]}."
    if any(evaluator.found.moderation for evaluator in evaluators(results)):
        yield "Moderation was tested by the interaction of source with the Toronto Empathy score."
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
        yield f"Over the judges, those p-values were {CORRECTIONS[plan.correction]}."
    yield f"The analyses used empathykit {results.provenance.versions['empathykit']}."

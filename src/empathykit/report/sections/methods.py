"""A methods paragraph that says what was done to these ratings, and nothing else."""

from collections.abc import Iterator

from empathykit.render.document import Blocks, Findings, Heading, Text
from empathykit.render.words import CORRECTIONS, counted, joined
from empathykit.report.evaluators import evaluators

_GROUPS = {"rater": "rater", "item": "prompt", "emotion": "emotion", "item:source": "response"}
_FAVORING = {
    "interaction": "the evaluator-by-source interaction in a joint ordinal model",
    "adjusted": "the judge's LLM-minus-human gap on the probit scale, less people's gap times "
    "the judge's relative sensitivity (a ratio of polychoric covariances, with standard errors "
    "clustered by prompt and rater)",
    "own_model": "the judge's gap between its own and unrelated sources, less the gap predicted "
    "from unrelated judges by instrumental variables on the probit scale",
}


def section(results: Findings) -> Blocks:
    yield Heading("Methods", "methods")
    yield Text(results["methods"], "quote")
    yield Text(
        "Add what the ratings cannot tell: recruitment, pay, consent and ethical review. This "
        "report calls a difference clear when its p-value is under .05, after the correction "
        "that its table names.",
        "small",
    )


def paragraph(results: Findings) -> str:
    return " ".join([*_design(results), *_models(results)])


def _design(results: Findings) -> Iterator[str]:
    sources = [row["source"] for row in results["responses"]]
    emotions = results["emotion_count"]
    yield (
        f"Responses to {counted(results['item_count'], 'prompt')}"
        f"{' covering ' + counted(emotions, 'emotion') if emotions else ''} came from "
        f"{counted(len(sources), 'source')} ({joined(sources)})."
    )
    if results.get("conversations"):
        yield "Each response was a whole conversation."
    if dimension := results.get("dimension"):
        rubric = f" of the rubric {results['rubric']}" if results.get("rubric") else ""
        fault = "" if dimension["higher_is_better"] else ", where a high rating marks a fault"
        yield f"We analysed the dimension {dimension['name'].replace('_', ' ')}{rubric}{fault}."
    span = f"{results['labels'][0]} to {results['labels'][-1]}"
    if "sources" in results:  # a bare table does not say what scale the raters were offered
        rated = "It was rated" if dimension else "They were rated"
        yield f"{rated} on a {len(results['labels'])}-point scale, from {span}."
    else:
        yield f"The ratings ran from {span}."
    if results["n"]:
        who = counted(
            results["raters"], "simulated rater" if results["simulated"] else "participant"
        )
        alone = ", each of a single source" * (results["between_subjects"] and len(sources) > 1)
        yield f"We analysed {counted(results['n'], 'rating')} by {who}{alone}."
    if removed := results["flow"][1:-1]:
        steps = "; ".join(
            f"{s['step'].lower()}: {counted(s['ratings'], 'rating')}" for s in removed
        )
        over = ", counting all dimensions" * ("one_of_several" in results)
        yield f"Others were removed first{over} ({steps})."
    for name, own in results["judges"].items():
        yield f"The LLM judge {name} gave {counted(own['n'], 'rating')}."


def _models(results: Findings) -> Iterator[str]:
    fitted = [evaluator for evaluator in evaluators(results) if evaluator.findings["contrasts"]]
    versions, plan = results["provenance"]["versions"], results["plan"]
    if not fitted:
        yield "The ratings did not support a model of the differences between sources."
    else:
        effects: dict[str, list[str]] = {}
        for evaluator in fitted:
            random = evaluator.findings["models"]["main"]["random"]
            groups = [name for group, name in _GROUPS.items() if group in random]
            text = f"random intercepts for {joined(groups)}" if groups else "no random effects"
            effects.setdefault(text, []).append(evaluator.judge or "the participants")
        parts = "; ".join(f"for {joined(who)}, {text}" for text, who in effects.items())
        yield (
            "We fitted cumulative link mixed models (logit link, Laplace approximation) with "
            f"source as a fixed effect and, {parts}."
        )
        baselines = joined(dict.fromkeys(e.findings["baseline"] for e in fitted), "or")
        yield (
            f"Each source was compared with {baselines} by a two-sided Wald test; p-values were "
            f"{CORRECTIONS[plan['correction']]}, and 95% intervals are uncorrected."
        )
    if any(evaluator.findings["pooled_emotions"] for evaluator in fitted):
        yield (
            "Whether the differences vary by emotion was tested by the likelihood ratio for a "
            "random emotion-by-source effect, against an equal mixture of χ²(0) and χ²(1)."
        )
    if any(evaluator.findings["emotions"] for evaluator in fitted):
        yield f"Tests within single emotions were {CORRECTIONS[plan['emotion_correction']]}."
    if results.get("moderation"):
        yield "Moderation was tested by the interaction of source with the Toronto Empathy score."
    rows = results["self_favoring"].get("tests", [])
    made = {row["test"] for row in rows if row["estimate"] is not None}
    if tests := [text for test, text in _FAVORING.items() if test in made]:
        yield f"Self-favoring was assessed by {'; and by '.join(tests)}."
    if tests and len(results["judges"]) > 1:
        yield f"Over the judges, those p-values were {CORRECTIONS[plan['correction']]}."
    yield f"The analyses used empathykit {versions['empathykit']}."

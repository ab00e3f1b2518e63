"""The model of the choices: its terms for each evaluator, and its sentences for the methods."""

from collections.abc import Iterator
from dataclasses import dataclass

from empathykit.analysis.choices.findings import Chosen
from empathykit.io.grouping import grouped
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Heading, Table, Text
from empathykit.render.words import APPROXIMATIONS, CORRECTIONS, joined, number
from empathykit.report.choices import favoring
from empathykit.report.choices.parts import label, who
from empathykit.report.paper.methods import on_question
from empathykit.report.results import ChoiceResults

_METHODS = APPROXIMATIONS | {
    "clustered": "no random effects, and errors clustered by prompt and rater"
}
_GROUPS = {"|item": "the replies to each prompt", "|rater": "raters"}


@dataclass(frozen=True)
class _Fitted:
    evaluator: str
    n: int
    formula: str
    method: str
    sds: str


def section(results: ChoiceResults) -> Blocks:
    rows = [
        _Fitted(
            label(results, chosen),
            chosen.n,
            main.formula,
            _METHODS[main.method],
            "\n".join(f"{term}: {number(sd)}" for term, sd in main.sds.items()),
        )
        for chosen in results.evaluators
        if (main := chosen.main).formula and main.method
    ]
    if not rows:
        return
    yield Heading("Models", "diagnostics")
    yield Text(
        "Each evaluator has a Bradley-Terry model of its own. In a formula, versus(first, second) "
        "stands for the first reply's effect less the second's."
    )
    shown: list[Column[_Fitted]] = [
        text("Evaluator", lambda row: row.evaluator),
        figure("Choices", lambda row: row.n, 0),
        text("Formula and fit", lambda row: f"{row.formula}\n{row.method}"),
        text("SD in log odds", lambda row: row.sds),
    ]
    yield Table("models", "Each model's formula and random effects", shown, rows, folded=True)


def on_choices(results: ChoiceResults) -> Iterator[str]:
    """What was asked, before the sentences on who answered."""
    study, dimension = results.study, results.dimension
    first = results.evaluators[0]
    ties = f"{first.main.first_place.ties:,}" if first.main.first_place.ties else "none"
    yield (
        f"Each trial was a choice between two replies to one prompt; of the {first.n:,} by "
        f"{who(results, first)}, {ties} ended in a tie."
    )
    if dimension:
        yield f"We analysed the dimension {dimension.name.replace('_', ' ')}."
    if study and (question := study.question):
        yield on_question(question)


def on_analysis(results: ChoiceResults) -> Iterator[str]:
    fitted = [chosen for chosen in results.evaluators if chosen.main.method]
    if not fitted:
        yield "The choices did not support a model of the differences between sources."
    else:
        link = "cumulative logit" if any(c.main.first_place.ties for c in fitted) else "logit"
        yield f"We fitted a Bradley-Terry model ({link} link) to each evaluator's choices."
    for terms, alike in grouped(fitted, _terms).items():
        yield f"For {joined(who(results, chosen) for chosen in alike)}, it had {terms}."
    if baselines := dict.fromkeys(chosen.main.baseline for chosen in fitted):
        yield (
            f"Each source was compared with {joined(baselines, 'or')} by a two-sided Wald test; p "
            f"values were {CORRECTIONS[results.plan.correction]}, and 95% intervals are "
            "uncorrected. Win rates are the model's, averaged over prompts, raters and both "
            "orders, with a tie as half a win."
        )
    if columns := dict.fromkeys(column for chosen in fitted for column in chosen.by):
        yield f"Differences by {joined(columns)} were tested by the interaction with source."
    if results.agreement:
        yield (
            "Agreement is the share of all pairs of votes on the same two replies that were alike, "
            "with Wilson intervals for errors clustered by prompt and rater."
        )
    if any(row.estimate is not None for row in results.self_favoring.tests or ()):
        yield favoring.METHODS


def _terms(chosen: Chosen) -> str:
    main = chosen.main
    further = {"position": main.position, "relative length": main.length}
    fixed = ["source by condition" if "condition" in chosen.by else "source"]
    fixed += [name for name, effect in further.items() if effect.estimate is not None]
    how = _METHODS[str(main.method)]
    if random := [name for group, name in _GROUPS.items() if group in str(main.formula)]:
        how = f"random effects for {joined(random)} ({how})"
    return f"fixed effects of {joined(fixed)}, and {how}"

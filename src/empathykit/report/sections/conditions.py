"""What the conditions did to the ratings, such as a label that names the author."""

from collections.abc import Iterator
from functools import partial

from empathykit.analysis.conditions.effects import INTERACTION, CellMean, Conditions, Effect
from empathykit.analysis.rows import or_nan
from empathykit.render.columns import P, figure, interval, notes, signed, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Image, Table, Text, left_out
from empathykit.render.words import ALPHA, CORRECTIONS, is_clear, joined, number, ratio, verdict
from empathykit.report.columns import joint_test
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.figures.cell_means import cell_means
from empathykit.report.results import Finding, Results
from empathykit.report.units import MODELS, unit_of

_TERMS = {
    "source": "effect of source",
    "condition": "effect of condition",
    INTERACTION: "interaction",
}
_RATERS = {
    "between": "Each rater had one condition. ",
    "within": "Raters had several conditions. ",
    "mixed": "Some raters had several conditions, and the others one. ",
    "one": "",
}
_LINEAR = "The ratings are too consistent for a model of labels, so this is a linear model. "
_MOST_OPEN_PAIRS = 3


def findings(results: Results) -> list[Finding]:
    if not (concerned := _with_conditions(results)):
        return []
    first, *judges = concerned
    found = [Finding(_finding(first), "answer" if first.found.conditions else "caution")]
    if judges:
        found.append(Finding(" ".join(_text_or_condition(judges)), "answer"))
    return found


def section(results: Results) -> Blocks:
    if not (concerned := _with_conditions(results)):
        return
    first, *judges = concerned
    yield Heading("Conditions", "conditions")
    yield from _of_evaluator(results, first)
    for judge in judges:
        blocks = [Text(_finding(judge)), *_of_evaluator(results, judge)]
        yield Folded(judge.name, blocks, judge.name)


def paper(results: Results) -> list[str]:
    """Of the people, or else of the first judge."""
    first = next((evaluator.found for evaluator in _with_conditions(results)), None)
    if not (first and first.conditions):
        return []
    rows = [row for row in first.conditions.contrasts if row.p_value is not None]
    return [_tests(first.conditions), *(_in_apa(first.conditions, row) for row in rows)]


def methods(results: Results) -> list[str]:
    tested = [each.found.conditions for each in _with_conditions(results) if each.found.conditions]
    if not tested:
        return []
    levels = joined(dict.fromkeys(level for found in tested for level in found.levels))
    raters = tested[0].design.raters
    varied = [f"The condition varied {raters} subjects."] if raters in ("between", "within") else []
    if all(INTERACTION not in found.tests for found in tested):
        return [
            *varied,
            f"The condition ({levels}) was the fixed effect in a mixed {MODELS[tested[0].family]} "
            "model, and its levels were compared in pairs.",
        ]
    return [
        *varied,
        f"The condition ({levels}) and its interaction with the source were fixed effects too. "
        "Contrasts of either factor were averaged over the other with equal weights, and each "
        "term had a type III Wald test.",
    ]


def _in_apa(found: Conditions, row: Effect) -> str:
    figures = unit_of(found.family).tested(row)
    if not is_clear(row):
        pair = f"{row.level} and {row.versus}"
        return f"Ratings under {pair} did not differ significantly, {figures}."
    how = "higher" if verdict(row) > 0 else "lower"
    return f"Ratings were significantly {how} under {row.level} than under {row.versus}, {figures}."


def _with_conditions(results: Results) -> list[Evaluator]:
    return [
        evaluator
        for evaluator in evaluators(results)
        if evaluator.found.conditions or "conditions" in evaluator.found.left_out
    ]


def _finding(evaluator: Evaluator) -> str:
    if not (found := evaluator.found.conditions):
        return f"The conditions cannot be compared. {evaluator.found.left_out['conditions']}"
    if found.model is None:
        return f"{evaluator.name} {_exactly(found)}."
    if not (rows := [row for row in found.contrasts if row.p_adjusted is not None]):
        return f"The conditions' effect has no estimate. {found.contrasts[0].note}"
    clear = list(filter(is_clear, rows))
    row = max(clear or rows, key=lambda each: abs(or_nan(each.estimate)))
    if found.family == "gaussian":
        size = f"{signed(row.estimate)} points, 95% interval {interval(row, signed)}"
    else:
        size = f"odds ratio {ratio(row.estimate)}, 95% interval {interval(row, ratio)}"
    direction = "higher" if or_nan(row.estimate) > 0 else "lower"
    if clear:
        said = f"rated responses {direction} under {row.level} than under {row.versus} ({size})"
        if len(clear) > 1:
            said += f", the largest of {len(clear)} clear differences"
    elif len(rows) > 1:
        said = (
            f"did not rate any two conditions clearly differently, after correction (at most, "
            f"{row.level} against {row.versus}: {size})"
        )
    else:
        said = (
            f"did not rate clearly differently under {row.level} than under {row.versus} ({size})"
        )
    return f"{evaluator.name} {said}.{_interaction(found)}"


def _exactly(found: Conditions) -> str:
    if len({(cell.source, cell.observed) for cell in found.means}) == len(
        {cell.source for cell in found.means}
    ):
        return "gave every response the same rating under every condition"
    row = max(found.contrasts, key=lambda each: abs(each.estimate or 0))
    return (
        f"followed the condition without exception ({row.level} against {row.versus}: "
        f"{signed(row.estimate)} points on average)"
    )


def _interaction(found: Conditions) -> str:
    if not (test := found.tests.get(INTERACTION)) or not test.df:
        return ""
    if test.p_value < ALPHA:
        return " The condition's effect depends on the source."
    return " No interaction with the source is clear."


def _text_or_condition(judges: list[Evaluator]) -> Iterator[str]:
    """Whether each judge follows who wrote a response, or the condition that it came with."""
    by_verdict: dict[str, list[str]] = {}
    for judge in judges:
        by_verdict.setdefault(_follows(judge.found.conditions), []).append(str(judge.judge))
    for said, names in by_verdict.items():
        yield f"The ratings of the judge{'s' if len(names) > 1 else ''} {joined(names)} {said}."


def _follows(found: Conditions | None) -> str:
    if found and found.model is None:
        is_moved = any(row.estimate for row in found.contrasts)
        return "follow the condition without exception" if is_moved else "ignore the condition"
    tests = found.tests if found else {}
    if not (condition := tests.get("condition")) or not condition.df:
        return "give no overall test of the condition"
    source = tests.get("source")
    if not source or not source.df:
        return f"{'' if condition.p_value < ALPHA else 'do not clearly '}depend on the condition"
    return {
        (True, True): "depend on both the true source and the condition",
        (True, False): "depend on the true source, and not clearly on the condition",
        (False, True): "depend on the condition, and not clearly on the true source",
        (False, False): "do not clearly depend on the true source or the condition",
    }[source.p_value < ALPHA, condition.p_value < ALPHA]


def _tests(found: Conditions) -> str:
    return " ".join(
        f"The {_TERMS[term]} was {'' if test.p_value < ALPHA else 'not '}significant, "
        f"{joint_test(test)}. {test.note}".strip()
        for term, test in found.tests.items()
        if test.df
    )


def _of_evaluator(results: Results, evaluator: Evaluator) -> Blocks:
    if not (found := evaluator.found.conditions):
        yield left_out(evaluator.found.left_out["conditions"])
        return
    key = f"{evaluator.key}-conditions"
    if found.tests:
        linear = _LINEAR if found.family != evaluator.found.family else ""
        yield Text(_RATERS[found.design.raters] + linear + _tests(found))
    yield from (Text(caution, "warning") for caution in found.cautions)
    caption = (
        f"{evaluator.name}: the model's mean ratings, with 95% intervals. Two intervals may "
        "overlap although the difference is clear."
    )
    axis = f"Mean rating, from {results.label_values[0]} to {results.label_values[-1]}"
    yield Image(key, caption, partial(cell_means, found.means, found.levels, axis))

    def table(name: str, caption: str, titles: list[str], rows: list[Effect]) -> Table[Effect]:
        corrected = CORRECTIONS[results.plan.correction]
        caption += f". The p-values are {corrected}.{notes(row.note for row in rows)}"
        return Table(f"{key}{name}", caption, _columns(found, *titles), rows)

    averaged = ", averaged over the sources" if found.interactions else ""
    pairs = table("", f"Conditions in pairs{averaged}", ["Condition"], found.contrasts)
    details: list[Table[Effect] | Table[CellMean]] = [_means(key, found)]
    if len(found.contrasts) <= _MOST_OPEN_PAIRS:
        yield pairs
    else:
        details.insert(0, pairs)
    if found.interactions:
        titles = ["Condition", "Source"]
        against = f"Each source against {found.baseline}, under each condition"
        crossed = (
            f"The interaction: how a source's difference from {found.baseline} changes from one "
            "condition to another"
        )
        details += [
            table("-by-source", "The conditions, for each source", titles, found.within_sources),
            table("-sources", against, titles[::-1], found.within_conditions),
            table("-interaction", crossed, titles, found.interactions),
        ]
    yield Folded("Cell means and simple effects" if found.interactions else "The numbers", details)


def _columns(found: Conditions, compared: str, within: str = "") -> list[Column[Effect]]:
    shown: list[Column[Effect]] = [
        text(compared, lambda row: row.level),
        text("Versus", lambda row: row.versus),
        *unit_of(found.family).columns,
        P,
    ]
    return [text(within, lambda row: row.within), *shown] if within else shown


def _means(key: str, found: Conditions) -> Table[CellMean]:
    shown: list[Column[CellMean]] = [
        text("Source", lambda row: row.source),
        text("Condition", lambda row: row.condition),
        figure("Ratings", lambda row: row.n, 0),
        figure("Observed", lambda row: row.observed),
        figure("Model", lambda row: row.estimate),
        Column("95% interval", lambda row: interval(row, number)),
    ]
    caption = "Mean ratings as observed, and as the model expects them over all raters and prompts."
    return Table(f"{key}-means", caption, shown, found.means)

"""Win rates by condition, valence and emotion."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from empathykit.analysis.choices.findings import Chosen
from empathykit.analysis.choices.results import Breakdown
from empathykit.render.columns import text
from empathykit.render.document import Blocks, Column, Folded, Heading, Image, Table, Text
from empathykit.render.words import ALPHA, CORRECTIONS, joined, p_equals
from empathykit.report.choices import parts, win_rates
from empathykit.report.choices.parts import ALL_LLMS, ranked, rate, sentence, who, win_percent
from empathykit.report.columns import SOURCE, joint_test
from empathykit.report.figures.forest import HOLLOW, forest
from empathykit.report.results import ChoiceResults, Finding
from empathykit.report.units import WIN_RATE


def _tested(chosen: Chosen) -> list[Breakdown]:
    return [found for found in chosen.by.values() if joint_test(found.test)]


def findings(results: ChoiceResults) -> Iterator[Finding]:
    first = results.evaluators[0]
    whose = f"{first.judge}'s" if first.judge and len(results.judges) > 1 else "The"
    unclear = [found.column for found in _tested(first) if found.test.p_value >= ALPHA]
    for found in _tested(first):
        if found.column not in unclear:
            said = f"{whose} win rates vary with {found.column} ({p_equals(found.test.p_value)})"
            if len(rates := ranked(found.pooled)) > 1:
                low, high = (
                    f"{win_percent(r.estimate)} for {r.level}" for r in (rates[-1], rates[0])
                )
                said += f": that of LLM replies is {low} and {high}"
            yield Finding(f"{said}.", "detail" if whose != "The" else "answer")
    if unclear:
        yield Finding(f"{whose} win rates do not clearly vary with {joined(unclear, 'or')}.")


def section(results: ChoiceResults) -> Blocks:
    columns = [column for each in results.evaluators for column in (*each.by, *each.left_out)]
    if not columns:
        return
    yield Heading(f"By {joined(dict.fromkeys(columns))}", "breakdowns")
    first, *others = results.evaluators
    yield from _of_evaluator(results, first)
    for chosen in others:
        if blocks := list(_of_evaluator(results, chosen)):
            yield Folded(f"The same for {who(results, chosen)}", blocks)


def _of_evaluator(results: ChoiceResults, chosen: Chosen) -> Blocks:
    if said := list(_sentences(results, chosen, "clearly")):
        yield Text(" ".join(said))
    yield from parts.reasons("Not tested by {}.", chosen.left_out.items())
    for column, found in chosen.by.items():
        name, baseline = f"{parts.key(results, chosen)}-by-{column}", chosen.main.baseline
        rows, versus, of = [rate(row) for row in found.sources], baseline, "Win rates"
        shown = [row for row in rows if row.estimate is not None]
        if column == "emotion":  # too many to draw for each source
            shown = [replace(row, source=row.level, level="") for row in ranked(found.pooled)]
            versus, of = "people", "All LLMs' win rates"
        if shown and chosen is results.evaluators[0]:
            caption = f"{of} by {column}, with 95% intervals. {HOLLOW}"
            yield Image(name, caption, partial(forest, shown, versus, WIN_RATE))
        if len(chosen.main.sources) > 1:
            rows[:0] = [replace(rate(row), source=ALL_LLMS) for row in found.pooled if row.win_rate]
        plan = results.plan
        correction = CORRECTIONS[
            plan.emotion_correction if column == "emotion" else plan.correction
        ]
        caption = f"Win rates against {baseline} by {column}, {correction}"
        level: Column[parts.Rate] = text(column.capitalize(), lambda row: row.level)
        table = Table(name, caption, [level, SOURCE, *win_rates.COLUMNS], rows)
        why = parts.reasons("No win rate for {}.", ((r.source, r.log_odds.note) for r in rows))
        notes = (Text(note, "small") for note in found.notes)
        yield Folded(f"The numbers by {column}", [table, *why, *notes])


def _sentences(results: ChoiceResults, chosen: Chosen, clearly: str) -> Iterator[str]:
    for found in _tested(chosen):
        varied = "varied" if found.test.p_value < ALPHA else f"did not vary {clearly}"
        yield sentence(
            f"the preferences of {who(results, chosen)} {varied} with {found.column}, "
            f"{joint_test(found.test, digits=2)}"
        )


def paper(results: ChoiceResults) -> Iterator[str]:
    return _sentences(results, results.evaluators[0], "significantly")

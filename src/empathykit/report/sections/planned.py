"""The tests that only the plan asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.moderation import Moderator
from empathykit.analysis.planned import Planned
from empathykit.analysis.planned.equivalence import Bounded, Equivalence
from empathykit.analysis.plans import described
from empathykit.analysis.rows import or_nan
from empathykit.render.columns import P, interval, notes, signed, text
from empathykit.render.document import Block, Blocks, Column, Folded, Heading, Table, Text
from empathykit.render.words import (
    ALPHA,
    CORRECTIONS,
    counted,
    is_clear,
    joined,
    number,
    p_equals,
    p_value,
    verdict,
)
from empathykit.report.columns import SOURCE, joint_test
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.results import Finding, Results
from empathykit.report.units import unit_of

_MOST_NAMED = 3


def findings(results: Results) -> list[Finding]:
    """Of the people, or else of the first judge."""
    for evaluator, planned in _asked(results)[:1]:
        whose = f"For the judge {evaluator.judge}: " if evaluator.judge else ""
        found = [Finding(whose + said, "answer") for said in _sentences(evaluator, planned)]
        if planned.left_out:
            untested = joined(what[0].lower() + what[1:] for what in planned.left_out)
            found.append(Finding(f"Planned, but not tested: {untested}.", "caution"))
        return found
    return []


def section(results: Results) -> Blocks:
    for at, (evaluator, planned) in enumerate(_asked(results)):
        blocks = list(_blocks(evaluator, planned, CORRECTIONS[results.plan.correction]))
        if at:
            yield Folded(evaluator.name, blocks, evaluator.name)
        else:
            yield from (Heading("The plan's tests", "planned"), *blocks)


def paper(results: Results) -> list[str]:
    said = []
    for evaluator, planned in _asked(results)[:1]:
        unit = unit_of(evaluator.found.family)
        said += [
            f"The planned contrast “{row.source}” gave {unit.tested(row)}."
            for row in planned.contrasts
            if row.p_value is not None
        ]
        if found := planned.equivalence:
            said += [
                f"For {row.contrast}, equivalence within ±{found.margin:g} {found.unit} was "
                f"{'' if row.equivalent else 'not '}shown, b = {number(row.estimate)}, 90% CI "
                f"[{number(row.conf_low)}, {number(row.conf_high)}], {p_equals(row.p_adjusted)}."
                for row in (*found.against_baseline, *found.planned)
                if row.p_adjusted is not None
            ]
        said += [
            f"The interaction of source with {each.predictor.column} gave {_test(each)}."
            for each in planned.moderators
            if each.p_adjusted is not None
        ]
    return said


def methods(results: Results) -> list[str]:
    plan = results.plan.model_copy(update={"totals": []})  # a total's own report describes it
    return list(described(plan)) if _asked(results) else []


def _asked(results: Results) -> list[tuple[Evaluator, Planned]]:
    return [(each, each.found.planned) for each in evaluators(results) if each.found.planned]


def _sentences(evaluator: Evaluator, planned: Planned) -> Iterator[str]:
    """One for each kind of test."""
    unit = unit_of(evaluator.found.family)
    name, show = unit.name, unit.show
    rows = [row for row in planned.contrasts if row.p_adjusted is not None]
    if len(planned.contrasts) == 1 and rows:
        yield (
            f"The planned contrast “{rows[0].source}” is {'' if is_clear(rows[0]) else 'not '}"
            f"clear: {name} {show(rows[0].estimate)}, 95% interval {interval(rows[0], show)}."
        )
    elif planned.contrasts:
        clear = [f"“{row.source}” ({name} {show(row.estimate)})" for row in rows if is_clear(row)]
        named = f": {joined(clear)}" if 0 < len(clear) <= _MOST_NAMED else ""
        untested = f" {len(planned.contrasts) - len(rows)} could not be tested."
        yield (
            f"Of {counted(len(planned.contrasts), 'planned contrast')}, {len(clear) or 'none'} "
            f"{'are' if len(clear) > 1 else 'is'} clear{named}."
            + (untested if len(rows) < len(planned.contrasts) else "")
        )
    if planned.equivalence:
        yield _equivalent(planned.equivalence)
    if planned.adjusted:
        before = {row.source: verdict(row) for row in evaluator.found.contrasts or ()}
        moved = [
            row.source for row in planned.adjusted if verdict(row) != before.get(row.source, 0)
        ]
        columns = joined(each.column for each in planned.covariates)
        changes = (
            f"changes the verdict on {joined(moved)}" if moved else "changes no source's verdict"
        )
        yield f"Adjusting for {columns} {changes}."
    clauses = [
        f"{verb} on {joined(columns_named, word)}"
        for verb, word, wanted in (("depend", "and", True), ("do not clearly depend", "or", False))
        if (
            columns_named := [
                f"{each.predictor.column} ({p_equals(each.p_adjusted)})"
                for each in planned.moderators
                if each.p_adjusted is not None and (each.p_adjusted < ALPHA) == wanted
            ]
        )
    ]
    if clauses:
        yield f"The differences between sources {', but '.join(clauses)}."


def _equivalent(found: Equivalence) -> str:
    rows = [*found.against_baseline, *found.planned]
    names = list(dict.fromkeys(row.contrast for row in rows))
    shown = list(dict.fromkeys(f"“{row.contrast}”" for row in rows if row.equivalent))
    start = f"Equivalence within ±{found.margin:g} {found.unit} is"
    if len(names) == 1:
        return (
            f"{start} {'' if shown else 'not '}shown for “{names[0]}” (90% interval "
            f"{interval(rows[0], signed)})."
        )
    named = f": {joined(shown)}" if 0 < len(shown) <= _MOST_NAMED else ""
    return f"{start} shown for {len(shown) or 'none'} of {len(names)} contrasts{named}."


def _test(moderator: Moderator) -> str:
    return joint_test(replace(moderator.test, p_value=or_nan(moderator.p_adjusted)))


def _blocks(evaluator: Evaluator, planned: Planned, corrected: str) -> Blocks:
    key, unit = f"{evaluator.key}-planned", unit_of(evaluator.found.family)

    def table(
        suffix: str, caption: str, first: Sequence[Column[Contrast]], rows: Sequence[Contrast]
    ) -> Block:
        caption += f" The p-values are {corrected}.{notes(row.note for row in rows)}"
        return Table(f"{key}-{suffix}", caption, [*first, *unit.columns, P], rows)

    if planned.covariates:
        lost = evaluator.found.n - planned.n
        yield Text(
            f"Every test here is adjusted for {joined(each.column for each in planned.covariates)}."
            " The rest of the report is not."
            + (f" Ratings that lack a value are left out: {lost:,}." if lost else "")
        )
    if planned.adjusted:
        caption = f"Each source against {evaluator.found.baseline}, adjusted."
        yield table("adjusted", caption, [SOURCE], planned.adjusted)
    if planned.contrasts:
        first: Column[Contrast] = text("Contrast", lambda row: row.source)
        yield table("contrasts", "The planned contrasts.", [first], planned.contrasts)
    if planned.equivalence:
        yield from _equivalence(planned.equivalence, key, corrected)
    for at, each in enumerate(planned.moderators, 1):
        column, is_number = each.predictor.column, each.predictor.sd is not None
        depend = "depend" if or_nan(each.p_adjusted) < ALPHA else "do not clearly depend"
        if each.p_adjusted is not None:
            yield Text(f"The differences between sources {depend} on {column}: {_test(each)}.")
        level: Column[Contrast] = Column(column, partial(_level, each), is_text=True)
        between: Column[Contrast] = text(column, lambda row: row.level)
        slopes = f"for one standard deviation more of {column}" if is_number else f"by {column}"
        details = [
            Text(_about(each, corrected)),
            table(
                f"moderator-{at}",
                f"Each source against {evaluator.found.baseline}, by {column}.",
                [SOURCE, level],
                each.contrasts,
            ),
            table(
                f"moderator-{at}-slopes",
                f"How the ratings of each source change {slopes}.",
                [SOURCE] if is_number else [SOURCE, between],
                each.slopes,
            ),
        ]
        yield Folded(f"The numbers by {column}", details)
    for what, reason in planned.left_out.items():
        yield Text(reason, "aside", f"{what}: not tested.")


def _level(moderator: Moderator, row: Contrast) -> str:
    mean, sd = moderator.predictor.mean, moderator.predictor.sd
    if mean is None or sd is None:
        return row.level
    return f"{number(mean + float(row.level) * sd)} ({number(float(row.level), 0, True)} SD)"


def _about(moderator: Moderator, corrected: str) -> str:
    found = moderator.predictor
    said = [f"{found.column} is known for {counted(found.count, found.unit)}"]
    if found.sd is not None:
        said[0] += f", and counts as a number (mean {number(found.mean)}, SD {number(found.sd)})"
    said[0] += f". The test above is {corrected}, over the plan's moderators."
    said += [moderator.test.note, moderator.note]
    if moderator.condition_test and (figures := joint_test(moderator.condition_test)):
        said.append(f"Whether the condition's effect depends on it, uncorrected: {figures}.")
    said.append("A moderator that was not assigned at random need not be the cause.")
    return " ".join(filter(None, said))


def _equivalence(found: Equivalence, key: str, corrected: str) -> Blocks:
    shown: list[Column[Bounded]] = [
        text("Contrast", lambda row: row.contrast),
        Column(found.unit.capitalize(), lambda row: signed(row.estimate)),
        Column("90% interval", lambda row: interval(row, signed)),
        Column("p", lambda row: p_value(row.p_adjusted), is_bold=lambda row: row.equivalent),
        text("Equivalent", lambda row: "yes" if row.equivalent else "not shown"),
    ]
    for suffix, what, rows in (
        ("", "Each source's difference", found.against_baseline),
        ("-contrasts", "Each planned contrast", found.planned),
    ):
        caption = (
            f"{what} against a margin of ±{found.margin:g} {found.unit}, by two one-sided tests. "
            f"The p-values are {corrected}.{notes(row.note for row in rows)}"
        )
        if rows:
            yield Table(f"{key}-equivalence{suffix}", caption, shown, rows)

"""How often each source's replies are chosen: the report's answer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from empathykit.analysis.choices.findings import Chosen
from empathykit.analysis.choices.results import Advantage, Tally
from empathykit.analysis.design import FEW_RATERS
from empathykit.render import apa
from empathykit.render.columns import P, interval, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Image, Table, Text
from empathykit.render.words import CORRECTIONS, counted, few, joined
from empathykit.report.choices import parts
from empathykit.report.choices.parts import ALL_LLMS, Rate, ranked, rate, sentence, who, win_percent
from empathykit.report.columns import SOURCE
from empathykit.report.figures.forest import HOLLOW, forest
from empathykit.report.first_screen.answer import drawn
from empathykit.report.results import ChoiceResults, Finding
from empathykit.report.units import WIN_RATE

_MOST_LISTED = 5  # sources, each with its interval
_MOST_DRAWN = 12
_MOST_JUDGES = 4
PREFERRED = {
    1: "preferred {0} to {1}",
    0: "did not clearly prefer {0} or {1}",
    -1: "preferred {1} to {0}",
}
_IN_A_PAPER = {
    1: "were chosen significantly more often than",
    0: "were not chosen significantly more or less often than",
    -1: "were chosen significantly less often than",
}


def headline(chosen: Chosen) -> Rate | None:
    """All LLMs against people or, failing that, the only two sources."""
    main = chosen.main
    if len(main.sources) > 1 and main.pooled.win_rate:
        return replace(rate(main.pooled), source="LLM replies", versus="human replies")
    return rate(main.sources[0]) if len(main.sources) == 1 and main.sources[0].win_rate else None


def answer(results: ChoiceResults) -> str:
    first = results.evaluators[0]
    name, rates = who(results, first), ranked(first.main.sources)
    on = f"on “{results.dimension.name.replace('_', ' ')}”, " if results.dimension else ""
    if not rates:
        start = (
            f"{on}{name} made {counted(first.n, 'choice')}, from which no win rate can be estimated"
        )
        return f"{sentence(start)} {first.main.sources[0].log_odds.note}"
    over = ", averaged over the conditions" if "condition" in first.by else ""
    if not (main := headline(first)):
        return sentence(f"{on}{name} {_each_preferred(rates)}{over}")
    winner = "" if main.sign > 0 else f" for {main.source}"
    ties = "; a tie counts as half" if first.main.first_place.ties else ""
    said = sentence(
        f"{on}{name} {PREFERRED[main.sign].format(main.source, main.versus)}: a win rate of "
        f"{win_percent(main.estimate)}{winner} (95% interval {interval(main, win_percent)}{ties})"
        f"{over}"
    )
    llms = {row.source for row in results.responses if row.source_kind == "llm"}
    against = [row for row in rates if row.source in llms and row.sign not in (0, main.sign)]
    if against and first.main.baseline not in llms:
        said += f" But {'it' if first.judge else 'they'} {_each_preferred(against)}."
    return said


def _each_preferred(rates: list[Rate]) -> str:
    above, below = ([row.source for row in rates if row.sign == sign] for sign in (1, -1))
    clear = [
        PREFERRED[sign].format(few(names), rates[0].versus)
        for sign, names in ((1, above), (-1, below))
        if names
    ]
    names = few((row.source for row in rates), "or")
    return ", and ".join(clear) or f"had no clear preference between {rates[0].versus} and {names}"


def figure(results: ChoiceResults) -> tuple[Image | None, int]:
    """Of people's choices or, where there are none, of the first few judges'."""
    first = results.evaluators[0]
    baseline, rows = first.main.baseline, ranked(first.main.sources)
    caption = f"Win rates against {baseline}, with 95% intervals."
    if len(rows) > _MOST_DRAWN:
        half = _MOST_DRAWN // 2
        caption += f" Only the {half} highest and {half} lowest are drawn."
        return drawn([*rows[:half], *rows[-half:]], baseline, WIN_RATE, caption)
    if first.judge and 1 < len(results.judges) <= _MOST_JUDGES:
        caption += " Each row is a source, and each colour a judge."
        return drawn(_of_everyone(results), baseline, WIN_RATE, caption)
    humans = [row.source for row in results.responses if row.source_kind == "human"]
    if has_pooled := len(rows) > 1 and humans == [baseline] and bool(first.main.pooled.win_rate):
        rows.insert(0, replace(rate(first.main.pooled), source=ALL_LLMS))
    return drawn(rows, baseline, WIN_RATE, caption, has_pooled)


def _of_everyone(results: ChoiceResults) -> list[Rate]:
    return [
        replace(row, level=parts.label(results, chosen))
        for chosen in results.evaluators
        for row in ranked(chosen.main.sources)
        if row.versus == results.evaluators[0].main.baseline
    ]


def findings(results: ChoiceResults) -> Iterator[Finding]:
    first, *others = results.evaluators
    rates = ranked(first.main.sources)
    if rates and (unknown := [row for row in first.main.sources if not row.win_rate]):
        yield Finding(sentence(_no_estimate(unknown)), "caution")
    compared = _compared(first)
    if unseen := [row.source for row in results.responses if row.source not in compared]:
        said = f"{who(results, first)} saw no reply of {few(unseen)}, which these results leave out"
        yield Finding(sentence(said), "caution")
    if not first.judge and rates and first.raters < FEW_RATERS:
        few_raters = counted(first.raters, "rater")
        yield Finding(f"With only {few_raters}, this may not hold for other people.", "limit")
    main = headline(first)
    if rates and (len(rates) > 1 or not main) and not (first.judge and others):
        listed = ", ".join(f"{row.source} {row}" for row in rates)
        if len(rates) > _MOST_LISTED:
            listed = f"from {rates[-1]} for {rates[-1].source} to {rates[0]} for {rates[0].source}"
        yield Finding(f"Win rates against {first.main.baseline}: {listed}.", "answer")
    # A judge's mean over other sources than the first evaluator's would not be comparable.
    alike = [(c.judge, row) for c in others if _compared(c) == compared and (row := headline(c))]
    if main and alike:
        listed = joined(f"{judge} {row}" for judge, row in alike)
        if len(alike) > _MOST_JUDGES:
            listed = parts.for_each({str(judge): row.estimate for judge, row in alike})
        judges = "The other judges" if first.judge else "LLM judges"
        said = f"{judges} give {main.source} these win rates: {listed}."
        yield Finding(said, "answer" if first.judge else "detail")


def _compared(chosen: Chosen) -> set[str]:
    return {chosen.main.baseline, *(row.source for row in chosen.main.sources)}


def section(results: ChoiceResults) -> Blocks:
    yield Heading("Win rates", "win-rates")
    yield Text(
        "A win rate is the chance that a source's reply is chosen, over prompts and raters. A tie "
        "counts as half a win, and each side comes first half of the time."
    )
    first, *others = results.evaluators
    yield from _of_evaluator(results, first)
    if others and len(rows := _of_everyone(results)) <= 4 * _MOST_DRAWN and rows:
        caption = f"Each evaluator's win rates, with 95% intervals. {HOLLOW}"
        yield Image(
            "evaluator-by-source", caption, partial(forest, rows, first.main.baseline, WIN_RATE)
        )
    for chosen in others:
        blocks = list(_of_evaluator(results, chosen))
        yield Folded(f"The win rates by {who(results, chosen)}", blocks)


def _of_evaluator(results: ChoiceResults, chosen: Chosen) -> Blocks:
    main, key = chosen.main, parts.key(results, chosen)
    rows = sorted(main.sources, key=lambda row: -(rate(row).estimate or 0))
    if main.pooled.win_rate and len(rows) > 1:
        rows.insert(0, replace(main.pooled, source=ALL_LLMS, versus="all human sources"))
    caption = (
        f"Against {main.baseline}, from {parts.size(results, chosen)}, with 95% intervals. The "
        "counts are of direct meetings, and the model also links sources through others. The "
        f"p-values are {CORRECTIONS[results.plan.correction]}."
    )
    shown: list[Column[Rate]] = [SOURCE, *COLUMNS]
    yield Table(f"{key}-main", caption, shown, list(map(rate, rows)))
    yield from parts.reasons("No win rate for {}.", ((r.source, r.log_odds.note) for r in rows))
    yield from (Text(note, "small") for note in main.notes)
    if (results.plan.contrasts or len(main.sources) > 1) and ranked(chosen.pairs):
        shown = [SOURCE, text("Versus", lambda row: row.versus), *COLUMNS]
        which = "The planned pairs" if results.plan.contrasts else "Every pair"
        caption = f"{which} of sources, for {who(results, chosen)}"
        yield Table(f"{key}-pairs", caption, shown, list(map(rate, chosen.pairs)), folded=True)


def _counts(tally: Tally) -> str:
    return f"{tally.wins:,} / {tally.ties:,} / {tally.losses:,}" if tally.count else "never met"


COLUMNS: list[Column[Rate]] = [
    parts.rate_column("Win rate", lambda row: row),
    P,
    Column("Won / tied / lost", lambda row: _counts(row.observed)),
]


def paper(results: ChoiceResults) -> Iterator[str]:
    """The first evaluator in full, and each other judge in brief."""
    for chosen in results.evaluators:
        main, said = chosen.main, []
        if has_pooled := len(main.sources) > 1 and bool(main.pooled.win_rate):
            said.append(_tested("LLM replies", "human ones", rate(main.pooled)))
        if chosen is results.evaluators[0] or not has_pooled:
            said += [
                _tested(f"the replies of {row.source}", f"those of {row.versus}", row)
                for row in ranked(main.sources)
            ]
        if unknown := [row for row in main.sources if not row.win_rate]:
            said.append(_no_estimate(unknown, most=20))
        said[0] = f"in the choices by {who(results, chosen)}, {said[0]}"
        yield from map(sentence, said)


def _tested(replies: str, others: str, row: Rate) -> str:
    return (
        f"{replies} {_IN_A_PAPER[row.sign]} {others}, with a win rate of "
        f"{win_percent(row.estimate)}, {apa.interval(row, win_percent)}; in log odds, "
        f"{apa.tested(row.log_odds)}"
    )


def _no_estimate(rows: list[Advantage], most: int = 3) -> str:
    why = rows[0].log_odds.note.split(". ")[0].rstrip(".")
    return f"no win rate can be estimated for {few((row.source for row in rows), most=most)}. {why}"

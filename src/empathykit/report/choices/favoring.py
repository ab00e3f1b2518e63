"""Whether a judge picks LLMs' replies, or its own, more than others do."""

from collections.abc import Iterator

from empathykit.analysis.choices.favoring import CONFOUNDED
from empathykit.analysis.choices.shares import OwnPicks
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.render import apa
from empathykit.render.columns import text
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text
from empathykit.render.words import joined, verdict
from empathykit.report.choices.parts import reasons, share_column, tenths
from empathykit.report.first_screen import judges
from empathykit.report.results import ChoiceResults, Finding
from empathykit.report.sections import favoring

METHODS = (
    "For self-favoring, each evaluator's gap is its mean verdict on the pairs that both judged, "
    "from a probit model with a term for position, with errors clustered by prompt and rater. The "
    "interaction is the judge's gap between LLM and human replies less people's. The adjusted test "
    "first multiplies people's gap by the judge's relative sensitivity, measured on pairs that two "
    "people judged. The own-model test sets the judge's gap for its model against that of "
    "unrelated judges or, with none, of people, and adds the variance of the same estimate for "
    "unrelated models."
)
_HOW = {1: "significantly positive", 0: "not significant", -1: "significantly negative"}


def _confounded(results: ChoiceResults) -> dict[str, str]:
    """By judge, its share of picks for its own reply: under each condition, if there are two."""
    shares = {}
    for test in results.self_favoring.tests or ():
        rows = [row for row in results.own_picks if row.judge == test.judge]
        if rows and test.note.startswith(CONFOUNDED):
            overall, *by_condition = rows
            each = [f"{tenths(row.share.value)} in {row.condition}" for row in by_condition]
            shares[test.judge] = joined(each) if len(each) == 2 else tenths(overall.share.value)
    return shares


def _on_confounding(shares: dict[str, str]) -> str:
    listed = "; ".join(f"{judge}, {share}" for judge, share in shares.items())
    return (
        f"How often a judge picks its own reply: {listed}. Favour and quality are confounded, "
        "since nobody impartial judged those pairs."
    )


def findings(results: ChoiceResults) -> Iterator[Finding]:
    confounded = _confounded(results)
    if confounded:
        yield Finding(_on_confounding(confounded), "answer")
    if not results.judges:
        yield Finding("No LLM judge's choices are included, so self-favoring is not tested.")
    elif len(confounded) < len(results.judges):
        yield Finding(judges.verdicts(results), "answer")
    yield from judges.doubts(results)


def section(results: ChoiceResults) -> Blocks:
    if not results.judges:
        return
    yield Heading("Self-favoring", "self-favoring")
    yield favoring.RELATIVE
    yield from _own_picks(results.own_picks)
    found = results.self_favoring
    if table := favoring.side_by_side(results, "all in SD of the judge's verdicts"):
        yield table
    tests = found.tests or []
    for title in dict.fromkeys(map(favoring.title_of, tests)):
        rows = [row for row in tests if favoring.title_of(row) == title and row.estimate is None]
        yield from reasons(f"{title}: not tested for {{}}.", ((r.judge, r.note) for r in rows))
    if any(row.estimate is not None for row in tests):
        yield Folded("The tests explained, and in detail", list(_in_detail(results)))


def _own_picks(rows: list[OwnPicks]) -> Blocks:
    shown: list[Column[OwnPicks]] = [
        text("Judge", lambda row: ", ".join(filter(None, [row.judge, row.condition]))),
        share_column("Picks its own", lambda row: row.share),
    ]
    if any(row.people.n for row in rows):
        shown.append(share_column("People, on its pairs", lambda row: row.people))
    caption = (
        "How often the reply of a judge's own model was picked, with 95% intervals. A tie counts "
        "as half. This describes, and is no test: that reply may be the better one."
    )
    if rows:
        yield Table("own-picks", caption, shown, rows)


def _in_detail(results: ChoiceResults) -> Blocks:
    found = results.self_favoring
    rows = [r for r in (*(found.tests or ()), *(found.with_length or ())) if r.estimate is not None]
    shown: list[Column[FavoringTest]] = [text("Judge", lambda row: row.judge), *favoring.IN_DETAIL]
    yield Text(METHODS)
    yield Table("self-favoring-tests", "Each test, in SD of the evaluator's verdicts", shown, rows)
    yield from reasons(
        "{}.", ((favoring.title_of(row), row.note) for row in rows if not row.length)
    )
    yield from favoring.evidence(found)


def paper(results: ChoiceResults) -> Iterator[str]:
    for judge in results.judges:
        said = [
            f"the {favoring.title_of(row).lower()} test was {_HOW[verdict(row)]}, {apa.tested(row)}"
            for row in results.self_favoring.of_judge(judge)[0]
            if row.p_adjusted is not None
        ]
        if said:
            yield f"Of the tests for favour by {judge}, {'; '.join(said)}."
    if confounded := _confounded(results):
        yield _on_confounding(confounded)

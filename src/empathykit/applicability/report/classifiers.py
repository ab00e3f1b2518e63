"""Classifiers' scores and tests, for a report and for the terminal."""

from collections.abc import Mapping
from functools import partial

from empathykit.applicability.classifiers.scores import BASELINES, McNemar, Score, Scoreboard
from empathykit.applicability.framework import TITLES
from empathykit.applicability.report.figures import macro_f1
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Image, Table, Text
from empathykit.render.terminal import aligned
from empathykit.render.words import ALPHA, number, p_value, points


def _score(value: float | None, low: float | None, high: float | None) -> str:
    return number(value, 3) + ("" if low is None else f" ({number(low)} to {number(high)})")


_SCORES: list[Column[Score]] = [
    columns.text("System", lambda row: row.system),
    Column("Accuracy", lambda r: _score(r.accuracy, r.accuracy_low, r.accuracy_high)),
    Column("Macro-F1", lambda r: _score(r.macro_f1, r.macro_f1_low, r.macro_f1_high)),
    Column("Weighted F1", lambda r: _score(r.weighted_f1, r.weighted_f1_low, r.weighted_f1_high)),
]
_TESTS: list[Column[McNemar]] = [
    columns.text("System", lambda row: row.system),
    columns.text("Against", lambda row: row.versus),
    Column("Accuracy, points", lambda row: points(row.difference)),
    columns.figure("Alone right", lambda row: row.wins, 0),
    columns.figure("Alone wrong", lambda row: row.losses, 0),
    Column("p", lambda row: p_value(row.p_adjusted), is_bold=lambda row: row.p_adjusted < ALPHA),
]


def _counts(board: Scoreboard) -> str:
    return f"{board.n:,} test queries, of which {board.applicable:,} are Applicable."


def _tables(slug: str, board: Scoreboard) -> tuple[Table[Score], Table[McNemar]]:
    scores = (
        "Scores, with 95% intervals: Wilson's for accuracy, and a bootstrap over queries for F1."
    )
    tests = "McNemar's exact tests, with p-values corrected by Holm's method over this table."
    return (
        Table(f"{slug}-scores", scores, _SCORES, board.scores),
        Table(f"{slug}-mcnemar", tests, _TESTS, board.tests, folded=len(board.tests) > 12),
    )


def sections(boards: Mapping[str, Scoreboard], prefix: str = "") -> Blocks:
    for key, board in boards.items():
        slug = "classifiers-" + key.replace("_", "-")
        yield Heading(prefix + TITLES[key], slug)
        yield Text(
            f"{_counts(board)} The baselines toss a coin (random), or say Applicable always or "
            "never. Intervals allow for the choice of test queries, but not for training's seed."
        )
        yield Image(slug, "Macro-F1, with 95% intervals.", partial(macro_f1, board.scores))
        yield from _tables(slug, board)
        about = (f"{r.system}: {r.about}." for r in board.scores if r.system not in BASELINES)
        yield Text(" ".join(about), "small")


def in_text(boards: Mapping[str, Scoreboard]) -> str:
    parts = []
    for key, board in boards.items():
        scores, tests = _tables("", board)
        parts += [f"{TITLES[key]}: {_counts(board)}", aligned(scores), aligned(tests)]
    return "\n\n".join(parts)

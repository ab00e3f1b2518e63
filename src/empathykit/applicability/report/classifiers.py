"""Classifiers' scores and tests, for a report and for the terminal."""

from collections.abc import Mapping
from functools import partial

from empathykit.applicability.framework import TITLES
from empathykit.applicability.report.figures import macro_f1
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Image, Table, Text
from empathykit.render.terminal import aligned
from empathykit.render.words import number, points


def _score(title: str, key: str) -> Column[Findings]:
    def show(row: Findings) -> str:
        low, high = row[f"{key}_low"], row[f"{key}_high"]
        interval = "" if low is None else f" ({number(low)} to {number(high)})"
        return number(row[key], 3) + interval

    return Column(title, show)


_SCORES = [
    columns.text("System"),
    _score("Accuracy", "accuracy"),
    _score("Macro-F1", "macro_f1"),
    _score("Weighted F1", "weighted_f1"),
]
_TESTS = [
    columns.text("System"),
    columns.text("Against", "versus"),
    Column("Accuracy, points", lambda row: points(row["difference"])),
    Column("Alone right", lambda row: f"{row['wins']:,}"),
    Column("Alone wrong", lambda row: f"{row['losses']:,}"),
    columns.P,
]


def _counts(board: Findings) -> str:
    return f"{board['n']:,} test queries, of which {board['applicable']:,} are Applicable."


def _tables(slug: str, board: Findings) -> list[Table[Findings]]:
    scores = (
        "Scores, with 95% intervals: Wilson's for accuracy, and a bootstrap over queries for F1."
    )
    tests = "McNemar's exact tests, with p-values corrected by Holm's method over this table."
    return [
        Table(f"{slug}-scores", scores, _SCORES, board["scores"]),
        Table(f"{slug}-mcnemar", tests, _TESTS, board["tests"], folded=len(board["tests"]) > 12),
    ]


def sections(boards: Mapping[str, Findings], prefix: str = "") -> Blocks:
    for key, board in boards.items():
        slug = "classifiers-" + key.replace("_", "-")
        yield Heading(prefix + TITLES[key], slug)
        yield Text(
            f"{_counts(board)} The baselines toss a coin (random), or say Applicable always or "
            "never. Intervals allow for the choice of test queries, but not for training's seed."
        )
        yield Image(slug, "Macro-F1, with 95% intervals.", partial(macro_f1, board["scores"]))
        yield from _tables(slug, board)
        about = (
            f"{r['system']}: {r['about']}." for r in board["scores"] if r["about"] != "baseline"
        )
        yield Text(" ".join(about), "small")


def in_text(boards: Mapping[str, Findings]) -> str:
    parts = []
    for key, board in boards.items():
        parts.append(f"{TITLES[key]}: {_counts(board)}")
        parts += map(aligned, _tables("", board))
    return "\n\n".join(parts)

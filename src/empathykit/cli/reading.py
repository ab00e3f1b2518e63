"""The options that say how a table of ratings is read."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from empathykit.errors import EmpathyKitError

if TYPE_CHECKING:
    from empathykit.analysis.ratings import Reading

Column = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="The table's column for rater, item, source, rating, dimension or another role, or "
        "one to ignore. * matches anything.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="COLUMN=VALUE", help="Read only such rows; also !=, <, <=, > and >=."
    ),
]
Codes = Annotated[
    str | None,
    typer.Option("--codes", metavar="1=Bad,2=Okay,3=Good", help="What each code stands for."),
]
Scale = Annotated[
    str | None,
    typer.Option(
        "--scale", metavar="SCALE", help="The table's scale: 1-5, or Bad,Okay,Good, or a rubric."
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option("--missing", metavar="CODES", help="What stands for no answer, such as -99,999."),
]
Headings = Annotated[
    str | None,
    typer.Option(
        "--headings",
        metavar="ROLES",
        help="What the headings of the ratings name, in order: source,rater for 'Human R1'.",
    ),
]
Judges = Annotated[
    list[str] | None,
    typer.Option("--judges", metavar="NAMES", help="The table's raters that are LLM judges."),
]
Humans = Annotated[
    list[str] | None,
    typer.Option("--humans", metavar="NAMES", help="The table's sources that people wrote."),
]


def reading_of(
    column: Column,
    where: Where,
    codes: Codes,
    scale: Scale,
    missing: Missing,
    headings: Headings,
    judges: Judges,
    humans: Humans = None,
) -> "Reading":
    from empathykit.analysis.ratings import Reading
    from empathykit.io.tables.filters import parse_where

    return Reading(
        parse_columns(column),
        parse_where(where),
        parse_codes(codes),
        scale,
        ",".join(missing or ()),
        headings,
        ",".join(judges or ()),
        ",".join(humans or ()),
    )


def refuse_without(option: str, *given: object) -> None:
    if any(given):
        raise EmpathyKitError(f"The options for reading a table go with {option}.")


@contextmanager
def whole_commands() -> Iterator[None]:
    """Where an error proposes options, it shows this command with them."""
    from empathykit.analysis.ratings.options import Unclear
    from empathykit.io.tables.commands import proposing

    try:
        yield
    except Unclear as error:
        commands = [(case, [*sys.argv[1:], *options]) for case, options in error.choices.items()]
        raise EmpathyKitError(proposing(error.problem, commands)) from None


def parse_codes(text: str | None) -> dict[str, str] | None:
    if text is None:
        return None
    pairs = [pair.partition("=") for pair in text.split(",")]
    codes = {code.strip(): label.strip() for code, _, label in pairs}
    if len(codes) < len(pairs) or not all(codes) or not all(codes.values()):
        raise EmpathyKitError(f"--codes {text}: give each code once, as in 1=Bad,2=Okay,3=Good.")
    return codes


def parse_columns(texts: list[str] | None) -> dict[str, list[str]]:
    columns = defaultdict(list)
    for text in texts or ():
        role, _, name = (part.strip() for part in text.partition("="))
        if not role or not name:
            raise EmpathyKitError(f"--column {text}: give both sides, as in --column rating=Q5.")
        columns[role].append(name)
    return dict(columns)

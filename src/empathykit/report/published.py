"""A paper's figures beside the same figures recomputed, for every replication."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from empathykit.render.document import Column

MATCH_RULE = "A figure matches if it rounds to the published one."


@dataclass(frozen=True)
class Published:
    """A replication that says more about a figure adds its fields in a subclass."""

    name: str
    published: float
    recomputed: float | None
    matches: bool


Figure = TypeVar("Figure", bound=Published)


def published_columns(
    published: Callable[[Figure], str],
    recomputed: Callable[[Figure], str],
    name: Callable[[Figure], str] = lambda figure: figure.name,
) -> list[Column[Figure]]:
    return [
        Column("Figure", name, is_text=True),
        Column("Published", published),
        Column("Recomputed", recomputed),
        Column("Match", lambda figure: "yes" if figure.matches else "no"),
    ]


def how_many_match(figures: Sequence[Published]) -> str:
    return f"{sum(row.matches for row in figures)} of {len(figures)} published figures match."

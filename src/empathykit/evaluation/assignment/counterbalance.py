"""Crosses a block of prompts with the sources and conditions, as a Latin square.

A block has one list for each combination of a first source and a first condition. A factor that
varies between people stays as it starts, and one that varies within them moves on from screen to
screen. So the lists of a block show each prompt once with every source under every condition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import lcm
from typing import NamedTuple, Self

from empathykit.errors import listing
from empathykit.study.settings import Design


class Screen(NamedTuple):
    item: str
    source: str
    condition: str | None


class Arm(NamedTuple):
    """What a participant is randomised to."""

    name: str
    source: int  # the positions of its first source and condition
    condition: int


@dataclass(frozen=True)
class Counterbalance:
    sources: tuple[str, ...]
    conditions: tuple[str | None, ...] = (None,)
    sources_within: bool = False
    conditions_within: bool = False
    repeat_prompts: bool = False

    @classmethod
    def of(cls, design: Design, sources: Sequence[str]) -> Self:
        return cls(
            tuple(sources),
            tuple(design.conditions.levels) or (None,),
            design.sources.vary == "within",
            design.conditions.vary == "within",
            design.sources.repeat_prompts,
        )

    @property
    def sources_seen(self) -> int:
        """By one person."""
        return len(self.sources) if self.sources_within else 1

    @property
    def conditions_seen(self) -> int:
        return len(self.conditions) if self.conditions_within else 1

    @property
    def cells_seen(self) -> int:
        return self.sources_seen * self.conditions_seen

    @property
    def groups(self) -> int:
        """The combinations of source and condition that differ between people."""
        return len(self.sources) * len(self.conditions) // self.cells_seen

    @property
    def showings(self) -> int:
        """Of each of a list's prompts."""
        return len(self.sources) if self.repeat_prompts else 1

    @property
    def rotations(self) -> int:
        """The lists that a block has for each group."""
        return self.cells_seen // self.showings

    @property
    def arms(self) -> list[Arm]:
        firsts = product(range(len(self.sources) // self.showings), range(len(self.conditions)))
        arms = []
        for source, condition in firsts:
            rotation = source % self.sources_seen * self.conditions_seen
            rotation += condition % self.conditions_seen
            parts = (
                None if self.sources_within else self.sources[source],
                None if self.conditions_within else self.conditions[condition],
                f"rotation {rotation + 1}" if self.rotations > 1 else None,
            )
            arms.append(Arm(" / ".join(filter(None, parts)) or "all sources", source, condition))
        return arms

    def screens(self, arm: Arm, prompts: Sequence[str]) -> Iterator[Screen]:
        """Within a list, the counts of a source, a condition and a cell differ by at most one."""
        sources, conditions = self.sources_seen, self.conditions_seen
        shown = (item for item in prompts for _ in range(self.showings))
        for at, item in enumerate(shown):
            # Both factors move at every step. Once they would repeat, the condition skips one.
            source = arm.source + at % sources
            condition = arm.condition + (at + at // lcm(sources, conditions)) % conditions
            yield Screen(
                item,
                self.sources[source % len(self.sources)],
                self.conditions[condition % len(self.conditions)],
            )

    def __str__(self) -> str:
        """What each participant rates, to follow "Each rates"."""
        what = "one source"
        if self.sources_within:
            prompts = "the same prompts" if self.repeat_prompts else "different prompts"
            what = f"every source ({listing(self.sources)}), on {prompts}"
        if names := listing(filter(None, self.conditions), 12):
            what += f", under {'every' if self.conditions_within else 'one'} condition ({names})"
        return what

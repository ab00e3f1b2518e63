"""Deals pairs of replies: which two sources meet on each screen, and which is shown first."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

from empathykit.errors import listing
from empathykit.evaluation.assignment.counterbalance import Arm, Counterbalance
from empathykit.io.grouping import grouped
from empathykit.study.records import digest
from empathykit.study.store.contents import Contents
from empathykit.study.views.pairs import source_pairs


class PairScreen(NamedTuple):
    item: str
    first: str
    second: str

    @property
    def swapped(self) -> "PairScreen":
        return PairScreen(self.item, self.second, self.first)


Place = tuple[str, str]  # a list's block and arm


@dataclass(frozen=True)
class Pairing(Counterbalance):
    """A Latin square of prompts and pairs of sources: a block's lists show each cell once."""

    sources_within: bool = True
    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def among(cls, contents: Contents, sources: Sequence[str]) -> Self:
        return cls(tuple(sources), pairs=tuple(source_pairs(contents, sources)))

    @property
    def rotations(self) -> int:
        return len(self.pairs)

    @property
    def arms(self) -> list[Arm]:
        names = [f"rotation {at + 1}" for at in range(self.rotations)]
        return [
            Arm(name if len(names) > 1 else "all sources", at, 0) for at, name in enumerate(names)
        ]

    def deal(
        self, blocks: Mapping[str, Sequence[str]], earlier: Iterable[PairScreen] = ()
    ) -> dict[Place, list[PairScreen]]:
        """Each block's lists. `earlier` has the screens of lists that exist already."""
        places, screens = [], []
        for (block, prompts), arm in product(blocks.items(), self.arms):
            for at, item in enumerate(prompts, arm.source):
                places.append((block, arm.name))
                screens.append(PairScreen(item, *self.pairs[at % len(self.pairs)]))
        swaps = _swaps(places, screens, Counter(earlier))
        return {
            place: [screens[at].swapped if swaps[at] else screens[at] for at in own]
            for place, own in grouped(range(len(places)), places.__getitem__).items()
        }

    def __str__(self) -> str:
        pairs = listing(f"{first} against {second}" for first, second in self.pairs)
        return f"pairs of replies ({pairs}), on different prompts"


def _swaps(
    places: Sequence[Place], screens: Sequence[PairScreen], earlier: Counter[PairScreen]
) -> dict[int, bool]:
    """Which screens to turn round, so that the two orders are equally common, give or take one.

    That holds of a pair of sources in one list and in all, and of the repeats of two replies. Each
    screen gets a partner in its list and another among its repeats, and takes the opposite order
    to both. The chains of partners alternate between the two kinds, so no loop is of odd length.
    """
    every = range(len(screens))
    owed: dict[int, bool] = {}  # the order that would even out the earlier lists
    for screen, repeats in grouped(every, screens.__getitem__).items():
        lead = earlier[screen] - earlier[screen.swapped]
        owed |= dict.fromkeys(repeats[: abs(lead)], lead > 0)
    in_list = _partners(
        sorted(every, key=lambda at: owed.get(at, 0.5)),
        lambda at: (places[at], screens[at][1:]),
        lambda at: (places[at], screens[at].first),
        lambda at: places[at],
    )
    in_repeats = _partners(
        [at for at in every if at not in owed], lambda at: screens[at], lambda at: screens[at][1:]
    )
    swaps: dict[int, bool] = {}
    for start in (*owed, *every):
        chain = [(start, owed.get(start, digest(*places[start], *screens[start]) < "8"))]
        while chain:
            at, is_swapped = chain.pop()
            if at not in swaps:
                swaps[at] = is_swapped
                chain += [
                    (each[at], not is_swapped) for each in (in_list, in_repeats) if at in each
                ]
    return swaps


def _partners(single: list[int], *groupings: Callable[[int], Hashable]) -> dict[int, int]:
    """Joins each group's first to its last, and so on. One left over tries the next grouping."""
    partners: dict[int, int] = {}
    for grouping in groupings:
        for group in grouped(single, grouping).values():
            partners |= {a: b for a, b in zip(group, reversed(group), strict=True) if a != b}
        single = [at for at in single if at not in partners]
    return partners

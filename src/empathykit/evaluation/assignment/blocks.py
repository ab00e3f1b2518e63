"""Puts dialogues into blocks of one size, with emotions and valence spread evenly over them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import ceil
from random import Random

Stratum = tuple[str, str]  # valence and emotion


def balanced_blocks(
    strata: Mapping[str, Stratum], placed: Counter[str], size: int, overlap: float, seed: str
) -> list[list[str]]:
    """The blocks to add, so that every dialogue is in one and a share `overlap` is in another.

    `placed` counts each dialogue's places in the blocks that exist. The last places are filled with
    further repeats, so that no block is short. Among the new blocks, the counts of a valence, and
    those of an emotion, differ by at most one, and no block has a dialogue twice.
    """
    random = Random(seed)
    size = min(size, len(strata))
    places = Counter(item for item in sorted(strata) if not placed[item])
    wanted = round(len(strata) * (1 + overlap)) - sum(placed[item] for item in strata)
    count = ceil(max(wanted, len(places)) / size)
    order = _evenly(strata, random)
    while (spare := count * size - places.total()) > 0:
        possible = [item for item in order if places[item] < count]
        fewest = min(placed[item] + places[item] for item in possible)
        places.update([item for item in possible if placed[item] + places[item] == fewest][:spare])

    # Each block takes every count-th of a sorted list, so any stratum is spread evenly over them.
    by_stratum = sorted(places.elements(), key=lambda item: (strata[item], item))
    blocks = [by_stratum[at::count] for at in range(count)]
    _mix(blocks, strata, random)
    _shuffle(blocks, random)
    return blocks


def _evenly(strata: Mapping[str, Stratum], random: Random) -> list[str]:
    """A random order, any beginning of which has each emotion in proportion."""
    groups = defaultdict(list)
    for item in sorted(strata):
        groups[strata[item]].append(item)
    ranks: dict[str, float] = {}
    for group in groups.values():
        _shuffle(group, random)
        offset = random.random()
        ranks |= {item: (at + offset) / len(group) for at, item in enumerate(group)}
    return sorted(ranks, key=ranks.__getitem__)


def _mix(blocks: list[list[str]], strata: Mapping[str, Stratum], random: Random) -> None:
    """Swaps that keep the balance, so that a second rater shares work with several first ones."""
    tallies = [Counter(strata[item] for item in block) for block in blocks]
    places = defaultdict(list)
    for at, block in enumerate(blocks):
        for position, item in enumerate(block):
            places[strata[item][0]].append((at, position))
    for same_valence in places.values():
        for one, here in same_valence * 8:
            other, there = same_valence[int(random.random() * len(same_valence))]
            mine, theirs = blocks[one][here], blocks[other][there]
            given, taken = strata[mine], strata[theirs]
            is_even = given == taken or (
                tallies[one][given] > tallies[other][given]
                and tallies[other][taken] > tallies[one][taken]
            )
            if is_even and mine not in blocks[other] and theirs not in blocks[one]:
                blocks[one][here], blocks[other][there] = theirs, mine
                for at, lost, gained in ((one, given, taken), (other, taken, given)):
                    tallies[at][lost] -= 1
                    tallies[at][gained] += 1


def _shuffle(things: list[str] | list[list[str]], random: Random) -> None:
    """Python promises the same numbers in every version from `random()` alone."""
    things.sort(key=lambda _: random.random())

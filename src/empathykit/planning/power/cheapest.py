"""Chooses the length of a list and the overlap at which enough raters cost least."""

from math import inf

from empathykit.planning.power.allocation import Size
from empathykit.planning.power.question import Question
from empathykit.planning.power.results import Candidate
from empathykit.planning.power.search import Search

# Beyond 40, tiredness would matter, and the simulated raters do not tire.
_LENGTHS = (5, 10, 20, 40)
_BETWEEN = (7, 15, 30)
_OVERLAPS = (0.25, 0.5, 1.0, 2.0)
_FINALISTS = 2


def cheapest(search: Search, question: Question, effect: float) -> list[Size]:
    """The sizes that were tried, cheapest first. What the question fixes stays fixed."""
    allocator = search.allocator
    planned = allocator.planned
    # A second rating tells a contrast less than a new prompt does. Only the judge's test needs it.
    overlaps = {planned.overlap, 0.0}
    if question.test == "self-favoring":
        overlaps = (overlaps | set(_OVERLAPS)) - {0.0}
    overlaps = overlaps if question.overlap is None else {question.overlap}

    def lengths(wanted: tuple[int, ...]) -> list[int]:
        possible = set(map(allocator.possible_length, wanted))
        return sorted(possible) if question.per_rater is None else [planned.per_rater]

    def price(size: Size) -> float:
        """With no pay, the cheapest is the one that takes least of people's time."""
        spending = allocator.spending(size)
        return spending.cost or spending.participants * spending.minutes

    def try_out(kinds: list[Size], budget: float, runs: int) -> None:
        """Each at about the cost of the best so far, so that the error is measured near its end."""
        sizes = [search.within_limits(kind, budget / price(kind)) for kind in kinds]
        needed = search.needed(sizes, effect, runs)
        for kind, size, wanted in zip(kinds, sizes, needed, strict=True):
            is_possible = 0 < wanted <= allocator.most_raters(size.per_rater)
            found[kind] = search.within_limits(size, wanted) if is_possible else None

    def ranked() -> list[Size]:
        return sorted(found, key=lambda kind: price(size) if (size := found[kind]) else inf)

    usual = 1 if question.test == "self-favoring" else 0
    likeliest = min(overlaps, key=lambda overlap: abs(overlap - usual))
    start = search.rough_size(planned._replace(overlap=likeliest), effect)
    found: dict[Size, Size | None] = {}
    kinds = [
        Size(1, n, o) for n in lengths((*_LENGTHS, planned.per_rater)) for o in sorted(overlaps)
    ]
    try_out(kinds, price(start), search.rough_runs)

    best = ranked()[0]
    near = [n for n in lengths(_BETWEEN) if best.per_rater / 2 < n < best.per_rater * 2]
    finalists = dict.fromkeys([*ranked()[:_FINALISTS], *(best._replace(per_rater=n) for n in near)])
    try_out(list(finalists), price(found[best] or start), 2 * search.rough_runs)

    return [size for kind in ranked() if (size := found[kind])] or [start]


def compared(search: Search, sizes: list[Size], raters: int) -> list[Candidate]:
    """A row for each size, scaled as the first was when its check called for so many `raters`."""
    allocator, rows = search.allocator, {}
    for rough in reversed(sizes):
        size = search.within_limits(rough, round(rough.raters * raters / sizes[0].raters))
        # Where the prompts run out, the overlap is greater than was asked.
        size = size._replace(overlap=round(max(size.overlap, allocator.least_overlap(size)), 2))
        rows[size.per_rater, size.overlap] = Candidate(*size, allocator.spending(size))
    return sorted(rows.values(), key=lambda row: row.spending.cost)

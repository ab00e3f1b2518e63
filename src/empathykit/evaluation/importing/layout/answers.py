"""Which columns hold the ratings. A column that only looks like one is never passed over unsaid."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from empathykit.errors import listing
from empathykit.evaluation.importing.layout.columns import (
    Column,
    families,
    undecided,
    usual,
)
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.unsettled import Unsettled, skipping
from empathykit.io.tables import fold
from empathykit.io.tables.cells import number
from empathykit.study.settings import IMPORT

Ranked = tuple[tuple[int, ...], list[Column]]  # how likely they are to be the ratings


class Answers:
    def __init__(
        self, sheet: Sheet, rows: Sequence[int], pool: Iterable[Column], vocabulary: Vocabulary
    ) -> None:
        self._sheet, self._rows, self._vocabulary = sheet, rows, vocabulary
        self._asked = [column for column in pool if column.at not in sheet.inputs]
        self._pool = [column for column in self._asked if column.sample]
        self._hits = {column for column in self._pool if column.share(vocabulary.rating) >= 0.5}

    def naming_their_item(self, tagged: Collection[Column]) -> list[Column]:
        """Each heading names an item. Beside its rating there may be a comment, or a time."""
        pool = [column for column in self._pool if column in tagged]
        frames = {_outline(column) for column in pool if column in self._hits}
        by_response = defaultdict(list)
        for column in pool:
            by_response[column.item, column.source].append(column)
        chosen = []
        beaten: set[int] = set()  # the ranks of the questions that gave way to a rating
        for columns in by_response.values():
            likely = [c for c in columns if c in self._hits or _outline(c) in frames] or columns
            best = self._best([((self._rank(c),), [c]) for c in likely], are_alike=True)
            chosen += best
            beaten.update(self._rank(c) for c in likely if c not in best)

        # Where the rating was skipped, the question beside it does not take its place.
        asked = defaultdict(list)
        for column in (column for column in self._asked if column in tagged):
            asked[column.item, column.source].append(column)

        def stands_in(column: Column) -> bool:
            columns, rank = asked[column.item, column.source], self._rank(column)
            if _outline(column) not in frames:
                return any(_outline(other) in frames for other in columns)
            return rank in beaten and any(
                self._rank(other) > rank and (other in self._hits or not other.sample)
                for other in columns
            )

        return sorted((c for c in chosen if not stands_in(c)), key=lambda column: column.at)

    def beside_their_item(self, numbers: Collection[int]) -> list[Column]:
        """Other columns name the items, and `numbers` are theirs if there are several."""
        groups = families(self._pool)
        if numbers:
            groups = [[c for c in group if c.number is not None] for group in groups]
            groups = [group for group in groups if any(c.number in numbers for c in group)]
        else:  # only a source in the name makes columns belong together
            groups = [[c for c in group if c.source] for group in groups]
            groups += [[column] for column in self._pool if not column.source]

        ranked: list[Ranked] = []
        others = []
        for group in filter(None, groups):
            paired = [c for c in group if not numbers or c.number in numbers]
            is_named = group[0].stem == "rating"
            if is_named or 2 * len(self._hits.intersection(paired)) >= len(paired):
                # One without an item stays in, so that it is an error and not a loss.
                kept = [c for c in group if c in paired or c in self._hits or is_named]
                asked = {c.number for c in self._asked if c.stem == group[0].stem}
                is_full = 2 * len(asked.intersection(numbers) or paired) > len(numbers)
                ranked.append(((is_named, is_full, self._rank(paired[0])), kept))
            else:
                others.append(group)
        if not ranked:  # reading will say which value is no label
            named = [group for group in others if self._rank(group[0])]
            return max(named, key=lambda group: self._rank(group[0]), default=[])
        if any(rank[1] for rank, _ in ranked):
            ranked = [(rank, group) for rank, group in ranked if rank[0] or rank[1]]
        # A Label Studio project's choices may have been renamed part-way.
        are_alike = bool(numbers) or self._sheet.platform == "Label Studio"
        chosen = self._best(ranked, are_alike)
        arms = self._other_arms(chosen, others, numbers)
        if not arms and not any(map(self._rank, chosen)):
            self._require_no_rival(chosen, others)
        return chosen + arms

    def _other_arms(
        self, chosen: list[Column], others: list[list[Column]], numbers: Collection[int]
    ) -> list[Column]:
        """One arm's copy of the questions may have other labels or codes. Reading will say so."""
        full = [g for g in others if numbers and set(numbers) == {column.number for column in g}]
        if not full:
            return []
        rows = (self._sheet.table.rows[row] for row in self._rows)
        rated = [cells for cells in rows if any(cells[column.at] for column in chosen)]
        return [
            column
            for group in full
            if not any(cells[other.at] for cells in rated for other in group)
            for column in group
        ]

    def _require_no_rival(self, chosen: list[Column], others: list[list[Column]]) -> None:
        """A block number can happen to be a code, while the ratings are coded otherwise."""
        is_coded = not any(column.share(self._vocabulary.is_word) for column in chosen)
        for group in others:
            cells = {cell for column in group for cell in column.sample}
            is_numeric = all(number(cell) is not None for cell in cells)
            is_named = usual("rating", group[0]) is not None and max(map(len, cells)) < 30
            if len(group) == len(chosen) and (is_named or (is_coded and is_numeric)):
                raise undecided(self._sheet.table.name, "rating", [chosen, group])

    def _best(self, ranked: list[Ranked], are_alike: bool) -> list[Column]:
        """Rivals are all ratings if no row fills two, as when each arm has its own questions."""
        ranked = sorted(ranked, key=lambda entry: entry[0], reverse=True)
        is_set = any(len(group) > 1 for _, group in ranked)
        places: dict[object, list[Column]] = defaultdict(list)
        for rank, group in ranked:
            is_best = rank == ranked[0][0]
            if not (is_best or are_alike):
                break
            placed = [((c.number if is_set else None, c.source), c) for c in group]
            if not is_best and any(self._meet(c, other) for p, c in placed for other in places[p]):
                continue
            for place, column in placed:
                for other in (other for other in places[place] if self._meet(column, other)):
                    if fold(column.title) == fold(other.title):
                        raise self._sheet.table.repeated(other.title, 2)
                    rivals = [self._with_its_like(rival, is_set) for rival in (other, column)]
                    raise undecided(self._sheet.table.name, "rating", rivals)
                places[place].append(column)
        return [column for columns in places.values() for column in columns]

    def _with_its_like(self, column: Column, is_set: bool) -> list[Column]:
        """The columns that ask the same question of the other responses."""
        others = [other for other in self._pool if other is not column]
        if column.item:
            return [column, *(c for c in others if c.item and _outline(c) == _outline(column))]
        return [column, *(c for c in others if is_set and c.stem == column.stem)]

    def _meet(self, one: Column, other: Column) -> bool:
        rows = self._sheet.table.rows
        return any(rows[row][one.at] and rows[row][other.at] for row in self._rows)

    def _rank(self, column: Column) -> int:
        if column.stem == "label" and self._sheet.platform == "Label Studio":
            return 0  # in a flat export, it may be a field of the task
        if column.stem == "rating":
            return 3
        headings = (self._vocabulary.source_in(text)[1] for text in (column.title, column.text))
        if "empath" in "".join(headings).casefold():
            return 2
        return int(usual("rating", column) is not None or column.stem == "response")

    def passed_over(self, chosen: Collection[Column]) -> list[str]:
        """Says which other columns hold labels, and refuses one whose heading has a wrong id."""
        taken = set(chosen)
        left = [c for c in self._pool if c in self._hits and c not in taken]
        shapes = {re.sub(r"\d+", r"\\d+", re.escape(c.item)) for c in chosen if c.item}
        shapes = {shape for shape in shapes if r"\d" in shape and len(shape) > 5}
        outlines = {_outline(c) for c in chosen if c.item or c.source}
        outlines = {outline for outline in outlines if len(fold(outline)) > 3}
        is_by_item = any(column.item for column in chosen)
        for column in left:
            if column.item or (column.source and not is_by_item):
                continue
            heading = column.text or column.title
            if any(
                re.search(shape, f"{column.title} {column.text}", re.I) for shape in shapes
            ) or any(
                _fits(outline, text) for outline in outlines for text in (heading, column.title)
            ):
                what = "an item" if is_by_item else "a source"
                first = next(r for r in self._rows if self._sheet.table.rows[r][column.at])
                raise Unsettled(
                    f"{self._sheet.table.place(first, column.at)}: this is a rating, but its "
                    f"heading, '{heading[:200]}', does not name {what} of this study. Correct the "
                    f"heading or, if it is an attention check, declare it under [attention] in "
                    f"{IMPORT}. If it is for practice, leave it out with --skip.",
                    [skipping([column.title])],
                )
        worded = [c for c in left if c.share(self._vocabulary.is_word) > 0.5]
        is_coded = not any(column.share(self._vocabulary.is_word) for column in chosen)
        coded = [c for c in left if is_coded and c not in worded and self._is_all_codes(c)]
        numbers = "numbers on the slider" if self._vocabulary.scales.sliders else "the codes"
        return [
            f"Not read as ratings, although they hold {what}: "
            + listing((f"'{column.title[:60]}'" for column in columns), 5)
            + "."
            for what, columns in (("labels", worded), (numbers, coded))
            if columns
        ]

    def _is_all_codes(self, column: Column) -> bool:
        """jsPsych's `response` only repeats a survey trial's lone answer."""
        is_copy = self._sheet.has_other_trials and column.stem == "response"
        return column.share(self._vocabulary.rating) == 1 and not (
            is_copy and "." not in column.title
        )


def _outline(column: Column) -> str:
    return re.sub(r"\d+", "0", column.frame.casefold())


def _fits(outline: str, heading: str) -> bool:
    """Whether the heading is the outline with something in each of its gaps."""
    first, *rest = outline.split("\n")
    text = re.sub(r"\d+", "0", heading.casefold())
    at = len(first) if rest and text.startswith(first) and text.endswith(rest[-1]) else -1
    for part in rest:
        at = at if at < 0 else text.find(part, at)
    return at >= 0

"""Other layouts of choices, rearranged into one choice a row with both of its sources."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from empathykit.analysis.ratings.named import matching
from empathykit.analysis.ratings.options import Reading
from empathykit.io.tables import Table, fold
from empathykit.io.tables.cells import id_key, is_missing
from empathykit.io.tables.choices import CHOICE_HEADINGS, side_in_words, side_named, source_columns
from empathykit.io.tables.headings import kind_guessed
from empathykit.io.tables.roles import BARE_NAMES, EXPORT_NAMES

_NUMBERED = re.compile(r"(.*?)[\W_]*(\d+)")
ID_NAMES = {
    "rater": [*EXPORT_NAMES["rater"], "judge", "evaluator"],
    # A prompt's text is a better name for it than an id that may only number the rows.
    "item": sorted(
        [*BARE_NAMES["item"], *BARE_NAMES["prompt"]], key=("id", "response_id").__contains__
    ),
}


def as_long(table: Table, reading: Reading) -> tuple[Table, Reading]:
    """With the options that read the new table. A table in no such layout stays as it is."""
    named = {fold(role): names for role, names in (reading.columns or {}).items()}
    given = named.get("choice", [])
    answers = [
        at
        for name in ([given] if isinstance(given, str) else given)
        for at in matching(table, name)
    ]
    lacking = [r for r in ID_NAMES if r not in named and not _has(table, ID_NAMES[r])]
    if not answers and "rater" in lacking:
        answers = _columns_of_sides(table)
    if not (answers or source_columns(table)) and (blocks := _numbered_blocks(table)):
        table = _stacked(table, blocks)
    elif len(answers) > 1:
        blocks = {table.header[at]: {"choice": at} for at in answers}
        table = _stacked(table, blocks, next(iter(lacking), "dimension"))
        reading = replace(reading, columns=named | {"choice": "choice"})
        answers = [table.header.index("choice")]
    if not (source_columns(table) or "second" in named or _may_be_guesses(table)):
        table = _with_both_sources(table, answers[0] if answers else table.find(CHOICE_HEADINGS))
    return table, reading


def _numbered_blocks(table: Table) -> dict[str, dict[str, int]]:
    """By number, the columns of each pair, as in `left_1`, `right_1` and `choice_1`."""
    blocks: dict[str, dict[str, int]] = {}
    for at, title in enumerate(table.header):
        if found := _NUMBERED.fullmatch(title):
            blocks.setdefault(found[2], {})[found[1]] = at
    blocks = {n: b for n, b in blocks.items() if set(map(fold, b)) & set(CHOICE_HEADINGS)}
    is_alike = len({frozenset(block) for block in blocks.values()}) == 1
    return blocks if is_alike and len(blocks) > 1 else {}


def _columns_of_sides(table: Table) -> list[int]:
    """Where the sources have columns and the choice has none: those that pick one or the other."""
    if not (sources := source_columns(table).values()) or _has(table, CHOICE_HEADINGS):
        return []

    def mostly_picks(column: int) -> bool:
        """A stray cell must not hide a rater: reading will name it."""
        picks = [
            bool(side_in_words(cell)) or id_key(cell) in (id_key(row[at]) for at in sources)
            for row in table.rows
            if not is_missing(cell := row[column])
        ]
        return 2 * sum(picks) > len(picks)

    return [at for at in range(len(table.header)) if at not in sources and mostly_picks(at)]


def _stacked(table: Table, blocks: dict[str, dict[str, int]], role: str | None = None) -> Table:
    """A row for each block that is not empty. The block's name goes in a column for `role`."""
    titles = list(next(iter(blocks.values())))
    taken = {at for block in blocks.values() for at in block.values()}
    shared = [at for at in range(len(table.header)) if at not in taken]
    places, rows = [], []
    for place, row in enumerate(table.rows):
        for name, block in blocks.items():
            if any(cells := [row[block[title]] for title in titles]):
                places.append(place)
                rows.append([*(row[at] for at in shared), *cells, *([name] if role else [])])
    header = [*(table.header[at] for at in shared), *titles, *([role] if role else [])]
    return replace(table.only(places), header=header, rows=rows)


def _may_be_guesses(table: Table) -> bool:
    """Beside a source or a rating, "Human" and "AI" may say who seemed to have written it."""
    names = {*BARE_NAMES["source"], *BARE_NAMES["rating"]}.difference(CHOICE_HEADINGS)
    return _has(table, names)


def _has(table: Table, names: Iterable[str]) -> bool:
    return not set(map(fold, names)).isdisjoint(map(fold, table.header))


def _with_both_sources(table: Table, answers: int | None) -> Table:
    """Where the answers are such as "Human" and "AI", those are the sources of every pair."""
    cells = [] if answers is None else [row[answers] for row in table.rows]
    counts = Counter(cell for cell in cells if not is_missing(cell) and side_named(cell) != "tie")
    usual = {kind_guessed(name): name for name, _ in reversed(counts.most_common())}
    if not (usual.get("human") and usual.get("llm")):
        return table
    human, model = usual["human"], usual["llm"]
    shown = table.find(["first", "shown first", "left"])
    kept = [at for at in range(len(table.header)) if at != shown]
    rows = []
    for row in table.rows:
        first = human if shown is None else row[shown]
        second = model if id_key(first) == id_key(human) else human
        rows.append([*(row[at] for at in kept), first, second])
    header = [*(table.header[at] for at in kept), "first", "second"]
    return replace(table, header=header, rows=rows)

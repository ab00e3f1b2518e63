"""Reads people's labels of whether queries call for empathy, from the files that `import` takes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from empathykit.applicability import cues
from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.layouts import PLATFORM_PREFIX, Slot, find_slots
from empathykit.applicability.annotations.queries import query_of
from empathykit.applicability.classifiers.examples import fingerprint
from empathykit.applicability.framework import read_label, require_dimension, require_label
from empathykit.applicability.records import Query, query_key
from empathykit.errors import EmpathyKitError, suggest
from empathykit.evaluation.importing.request import Request
from empathykit.evaluation.importing.sheet import SET_ASIDE, Sheet
from empathykit.io.tables import Table, unguarded, whole_number
from empathykit.io.tables.cells import spelling
from empathykit.io.tables.columns import only_name
from empathykit.io.tables.roles import EXPORT_NAMES
from empathykit.study.store.pseudonyms import clean_id


@dataclass(frozen=True)
class Given:
    person: str
    query: Query
    dimension: str
    applicable: bool
    cues: tuple[str, ...]


@dataclass
class LabelReader:
    labelling: Labelling
    request: Request
    given: list[Given] = field(default_factory=list)
    rows: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # reason -> rows

    def __post_init__(self) -> None:
        queries = self.labelling.queries
        named = {q.name: q for q in queries.values()}
        named |= {item: queries[key] for item, key in self.labelling.keys.items()}
        # Excel turns 007 into 7, but an exact spelling comes first.
        self._by_name = _unique({n: spelling(n) for n in named}, named) | named
        self._by_text = _unique({key: fingerprint(q.text) for key, q in queries.items()}, queries)
        self._new: dict[tuple[str, str], Query] = {}
        self._codes = {
            spelling(str(code)): require_label(meaning, f"--codes {code}={meaning}")
            for code, meaning in (self.request.codes or {}).items()
        }

    def read(self, sheet: Sheet) -> None:
        header = [PLATFORM_PREFIX.sub("", title) for title in sheet.table.header]
        table = replace(sheet.table, header=header)
        rater = self._declared(table, "rater")
        if rater is None:
            rater = table.find(EXPORT_NAMES["rater"]) if sheet.rater is None else sheet.rater
        slots = find_slots(table, self._declared(table, "item"), self._is_label)
        if rater is not None:
            _require_one_each(table, slots)
        named = table.find(["dimension"])
        if rater is not None and sheet.platform == "table":
            table = _signed(table, rater, slots, named)
        kinds = table.find(["annotator_kind", "rater_kind"])
        self.rows += len(table.rows)
        for at, row in enumerate(table.rows):
            work = sheet.work_in(at)
            reason = work.dropped or (work.status if work.status in SET_ASIDE else "")
            if not reason and kinds is not None and row[kinds].casefold() not in ("", "human"):
                reason = "not a person's label"
            found = [] if reason else list(self._in_row(table, at, slots, rater, named))
            self.given += found
            if not found:
                self.dropped[reason or "no label"] += 1

    def _declared(self, table: Table, role: str) -> int | None:
        names = self.request.columns.get(role)
        return table.require([names] if isinstance(names, str) else names) if names else None

    def _is_label(self, cell: str) -> bool:
        return read_label(cell) is not None or spelling(cell) in self._codes

    def _in_row(
        self, table: Table, at: int, slots: list[Slot], rater: int | None, named: int | None
    ) -> Iterator[Given]:
        """`named` is the column that names the dimension, where the headings do not."""
        row = table.rows[at]
        for slot in slots:
            if not row[slot.label]:
                continue
            dimension = slot.dimension or require_dimension(row[named or 0], table.place(at, named))
            query = self._query(table, at, slot)
            person = slot.rest if slot.has_query else ""
            if rater is not None:
                person = clean_id(row[rater])
            if not person:
                raise EmpathyKitError(
                    f"{table.place(at)}: nothing says who gave this label. Write that in a column "
                    "'rater' (once is enough in one person's sheet), or name the column that has "
                    "it with --column rater=NAME."
                )
            label = self._label(table, at, slot.label)
            yield Given(person, query, dimension, label, _cues(table, at, slot.cue, dimension))

    def _label(self, table: Table, at: int, column: int) -> bool:
        cell = table.rows[at][column]
        if (coded := self._codes.get(spelling(cell))) is not None:
            return coded
        if whole_number(cell) is not None:
            raise EmpathyKitError(
                f"{table.place(at, column)}: say which label {cell} means, as in "
                '--codes "1=Applicable,0=Not Applicable".'
            )
        return require_label(cell, table.place(at, column))

    def _named(self, name: str) -> Query | None:
        return self._by_name.get(unguarded(name)) or self._by_name.get(spelling(name))

    def _query(self, table: Table, at: int, slot: Slot) -> Query:
        """By its text where the file has it, so that a re-sorted column of ids cannot mislead."""
        row = table.rows[at]
        name = "" if slot.item is None else unguarded(row[slot.item])
        name = name if slot.has_query else slot.rest
        named = self._named(name)
        if slot.text is not None and (text := unguarded(row[slot.text])):
            mark = fingerprint(text)
            if named and fingerprint(named.text) != mark:
                raise EmpathyKitError(
                    f"{table.place(at)}: in the study, '{name}' is another query than the one in "
                    "this row. Correct the row, or remove one of the two columns."
                )
            known = named or self.labelling.queries.get(query_key(text)) or self._by_text.get(mark)
            return known or self._new.setdefault((name.casefold(), mark), query_of(text, name))
        if named is None:
            raise EmpathyKitError(
                f"{table.place(at, slot.label)}: "
                + (f"the study has no query '{name}'." if name else "no query is named.")
                + " Give each row its id in a column 'item', or its text in a column 'query'."
            )
        return named


def _signed(table: Table, rater: int, slots: list[Slot], dimension: int | None) -> Table:
    """With the only name in every row. If a query comes twice, a second person may be unnamed."""
    keys = [at for at in (slots[0].item, slots[0].text, dimension) if at is not None]
    is_one_each = len({tuple(row[at] for at in keys) for row in table.rows}) == len(table.rows)
    if not (is_one_each and (name := only_name(table, rater))):
        return table
    return replace(table, rows=[[*row[:rater], name, *row[rater + 1 :]] for row in table.rows])


def _require_one_each(table: Table, slots: list[Slot]) -> None:
    first: dict[object, Slot] = {}
    for slot in (slot for slot in slots if slot.has_query):
        if (other := first.setdefault((slot.dimension, slot.item, slot.text), slot)) is not slot:
            raise EmpathyKitError(
                f"{table.name}: '{table.header[other.label]}' and '{table.header[slot.label]}' "
                "are one person's labels of one query. Keep one of them; or, if they are two "
                "people's, remove the column of raters."
            )


def _unique(marks: Mapping[str, str], queries: Mapping[str, Query]) -> dict[str, Query]:
    counts = Counter(marks.values())
    return {mark: queries[key] for key, mark in marks.items() if counts[mark] == 1}


def _cues(table: Table, at: int, column: int | None, dimension: str) -> tuple[str, ...]:
    found = set()
    for spelt in cues.split_cues("" if column is None else table.rows[at][column], dimension):
        if (cue := cues.read_cue(spelt, dimension)) is None:
            raise EmpathyKitError(
                f"{table.place(at, column)}: '{spelt[:80]}' is not a cue of {dimension}. "
                f"{suggest(spelt[:80], cues.names(dimension))}"
            )
        found.add(cue)
    return tuple(sorted(found))

"""Reads the queries that are to be labelled, and keeps those that a study lacks."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.classifiers.examples import TEXT_COLUMNS
from empathykit.applicability.records import Query, query_key
from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.io.tables import Table, read_table, tidy, unguarded

ID_COLUMNS = ("item", "item_id", "query_id", "id")


def query_of(text: str, name: str = "") -> Query:
    key = query_key(text)
    return Query(id=key, name=name or f"query-{key[:10]}", text=text)


def queries_of(texts: Iterable[str]) -> list[Query]:
    listed = [tidy(text) if isinstance(text, str) else "" for text in texts]
    if not all(listed):
        raise EmpathyKitError(f"Query {listed.index('') + 1} is empty or not text. Remove it.")
    return [query_of(text) for text in listed]


def read_queries(path: Path) -> list[Query]:
    return queries_and_columns(path)[0]


def queries_and_columns(path: Path) -> tuple[list[Query], list[tuple[str, list[str]]]]:
    """A table with a column `query`, and perhaps `id`; or a .txt file with a query on each line.

    Each of the table's other columns comes with its heading.
    """
    if (
        path.suffix.casefold() == ".txt"
        and "\t" not in (text := files.read_text(path)).split("\n")[0]
    ):
        if lines := [line for line in text.split("\n") if tidy(line)]:
            return queries_of(lines), []
        raise EmpathyKitError(f"{path} is empty. Write one query on each line.")
    table = read_table(path, expect=[*TEXT_COLUMNS, *ID_COLUMNS])
    used = table.require(TEXT_COLUMNS), table.find(ID_COLUMNS)
    columns = [[unguarded(cell) for cell in cells] for cells in zip(*table.rows, strict=True)]
    others = [
        (title or f"column_{at + 1}", cells)
        for at, (title, cells) in enumerate(zip(table.header, columns, strict=False))
        if at not in used and (title or any(cells))
    ]
    return queries_in(table, *used), others


def queries_in(table: Table, text: int, name: int | None) -> list[Query]:
    return [
        query_of(unguarded(table.filled(at, text)), "" if name is None else unguarded(row[name]))
        for at, row in enumerate(table.rows)
    ]


def new_to(labelling: Labelling, queries: Sequence[Query], origin: object) -> list[Query]:
    """Those that the study lacks. People's labels may name a query by id, so ids are unique."""
    owners = {query.name.casefold(): key for key, query in labelling.queries.items()}
    owners |= {item.casefold(): key for item, key in labelling.keys.items()}
    new: dict[str, Query] = {}
    for query in queries:
        if owners.setdefault(query.name.casefold(), query.id) != query.id:
            raise EmpathyKitError(
                f"{origin}: the id '{query.name}' belongs to another query, in this file or in the "
                "study. Give each query an id of its own, or remove the column of ids."
            )
        if query.id not in labelling.queries:
            new.setdefault(query.id, query)
    return list(new.values())

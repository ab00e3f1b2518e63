"""Stores responses that were made elsewhere, from a table, whole or not at all."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from empathykit.errors import EmpathyKitError, nearest
from empathykit.io.tables import Table, read_table, unguarded
from empathykit.progress import say
from empathykit.runner.calls import Run
from empathykit.study.records import HUMAN, SIMULATED, Batch, Response, digest
from empathykit.study.settings import Settings, match_name
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents

_ITEM = ("item", "item_id", "id", "dialog_id", "dialogue_id", "conv_id")
_PROMPT = ("utterance", "prompt", "speaker_uttr")
_TEXT = ("text", "response", "reply", "output", "completion")
_SOURCE = ("source", "model")


def import_responses(settings: Settings, store: Store, path: Path, name: str | None) -> list[Run]:
    table = read_table(path, [*_ITEM, *_PROMPT, *_TEXT, *_SOURCE])
    if len(present := [text for text in _TEXT if table.find([text]) is not None]) > 1:
        raise EmpathyKitError(
            f"{table.name} has the columns {' and '.join(present)}, and either could hold the "
            "responses. Remove or rename all but one."
        )
    column = table.require(_TEXT, "Name the column of responses 'text'.")
    with store.writing():
        contents = store.load()
        contents.first_items()
        contents.require_replies()
        item_of, source_of = _items(table, contents), _sources(table, name, settings, contents)
        texts: dict[tuple[str, str], str] = {}
        empty: Counter[str] = Counter()
        for at, row in enumerate(table.rows):
            key, text = (item_of(at), source_of(at)), unguarded(row[column]).strip()
            stored = contents.responses.get(key)
            if not text:
                empty[key[1]] += 1
            elif not _same(texts.setdefault(key, text), text):
                raise EmpathyKitError(
                    f"{table.place(at)}: a second, different response from {key[1]} to {key[0]}. "
                    "A source has one for each prompt: remove one, or give it another source."
                )
            elif stored and not _same(stored.text or "", text):
                raise EmpathyKitError(
                    f"{table.place(at)}: the study has a different response from {key[1]} to "
                    f"{key[0]}, which may have been rated. Import these under a new name."
                )
        if not texts:
            raise EmpathyKitError(f"{table.name} has no responses in '{table.header[column]}'.")
        new = {key: text for key, text in texts.items() if key not in contents.responses}
        _store(store, path, new)

    counts, added = Counter(source for _, source in texts), Counter(source for _, source in new)
    runs = []
    for source in {**counts, **empty}:
        notes = (f"Rows without a text, passed over: {empty[source]:,}.",) if empty[source] else ()
        runs.append(Run(source, added[source], counts[source] - added[source], 0, {}, notes=notes))
    return runs


def _same(one: str, other: str) -> bool:
    return one.split() == other.split()


def _store(store: Store, path: Path, texts: dict[tuple[str, str], str]) -> None:
    if not texts:
        return
    batch = digest("responses", sorted(texts.items()))
    details = {"responses": len(texts)}
    store.batches.append([Batch(id=batch, kind="responses", origin=path.name, details=details)])
    store.responses.append_all(
        Response(
            id=digest("outside", item, source, text),
            item=item,
            source=source,
            source_kind="llm",
            text=text,
            batch=batch,
        )
        for (item, source), text in texts.items()
    )


def _items(table: Table, contents: Contents) -> Callable[[int], str]:
    """A row's item, by its id or else by the words of its prompt."""
    by_id = table.find(_ITEM)
    fix = "Name the prompts' ids 'item', or their texts 'utterance', as `export responses` does."
    column = table.require(("item", *_PROMPT), fix) if by_id is None else by_id
    by_words, ids = defaultdict(list), defaultdict(list)
    for item in contents.items.values():
        by_words[_folded(item.utterance)].append(item.id)
        ids[_folded(item.id)].append(item.id)
    known = by_words if by_id is None else ids
    words = None if by_id is None else table.find(_PROMPT)
    say(f"Prompts are matched by '{table.header[column]}'.")

    def item_of(at: int) -> str:
        cell = unguarded(table.filled(at, column))
        matches = [cell] if cell in contents.items else known.get(_folded(cell), [])
        if len(matches) == 1:
            given = "" if words is None else _folded(unguarded(table.rows[at][words]))
            owners = by_words.get(given, matches)  # a prompt may be wrapped in instructions
            if matches[0] not in owners:
                raise EmpathyKitError(
                    f"{table.place(at, words)}: this is the prompt of {owners[0]}, but the row's "
                    f"id is {matches[0]}. Correct the row, or remove the column that is wrong."
                )
            return matches[0]
        if matches:
            problem = "several of the study's prompts are the same. Add a column 'item' of ids"
        else:
            close = None if by_id is None else nearest(cell, contents.items, cutoff=0.85)
            hint = f"Did you mean '{close}'? " if close else ""
            problem = f"'{cell[:60]}' is not one of the study's prompts. {hint}Correct or remove it"
            if words is not None:
                problem += ", or remove this column to match by the prompts"
        raise EmpathyKitError(f"{table.place(at, column)}: {problem}.")

    return item_of


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()


def _sources(
    table: Table, name: str | None, settings: Settings, contents: Contents
) -> Callable[[int], str]:
    """A row's source, spelt as the study or an earlier row spells it."""
    column = table.find(_SOURCE)
    if name is None and column is None:
        raise EmpathyKitError(
            f"{table.name} has no 'source' column. Name the source with --model NAME."
        )
    if name and column is not None and len({_folded(row[column]) for row in table.rows}) > 1:
        raise EmpathyKitError(
            f"{table.name} has several sources in '{table.header[column]}'. Leave out --model."
        )
    generated = [source for stage, source in contents.recipes if stage == "generate"]
    generated += [spec.name for spec in settings.models]
    spellings = list(contents.sources)

    def source_of(at: int) -> str:
        given, where = name or "", ""
        if name is None and column is not None:
            given, where = table.filled(at, column), f"{table.place(at, column)}: "
        given = " ".join(given.split())
        if given.casefold() in ("", HUMAN, SIMULATED):
            raise EmpathyKitError(
                f"{where}'{given}' cannot name a model's source. Choose another name; the human "
                "replies come with `items`."
            )
        if taken := match_name(given, generated):
            raise EmpathyKitError(
                f"{where}'{taken}' is a source that this study generates itself, and the two "
                "would mix. Choose another name, or take an unused model out of the settings."
            )
        if match_name(given, spellings) is None:
            spellings.append(given)
        return match_name(given, spellings) or given

    return source_of

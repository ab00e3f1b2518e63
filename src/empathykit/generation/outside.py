"""Stores responses that were made elsewhere, from a table, whole or not at all."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing, nearest
from empathykit.generation.table_roles import Roles, TableOptions
from empathykit.io.tables import Table, fold, read_table, unguarded
from empathykit.io.tables.commands import in_study
from empathykit.io.tables.filters import Where
from empathykit.io.tables.headings import is_only_person, is_person, is_source, words_in
from empathykit.progress import say
from empathykit.runner.calls import Run
from empathykit.study.records import HUMAN, SIMULATED, Batch, Kind, Response, digest
from empathykit.study.settings import DESIGN, Settings, match_name
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents

_NAMES = {
    "item": ("item", "item_id", "id", "dialog_id", "dialogue_id", "conv_id"),
    "utterance": ("utterance", "prompt", "speaker_uttr"),
    "text": ("text", "response", "reply", "output", "completion"),
    "source": ("source", "model"),
}

Texts = dict[tuple[str, str], str]  # by item and source


def import_responses(
    settings: Settings,
    store: Store,
    path: Path,
    name: str | None,
    columns: Mapping[str, str],
    where: Where,
) -> list[Run]:
    arguments = ["generate", "--from", str(path), *(["--model", name] if name else [])]
    options = TableOptions(arguments + in_study(settings.root), columns, where)
    roles = Roles(read_table(path, [*chain(*_NAMES.values()), *columns.values()]), _NAMES, options)
    table = roles.table
    with store.writing():
        contents = store.load()
        contents.first_items()
        contents.require_replies()
        item_of, source_of = _items(roles, contents), _sources(roles, name, settings, contents)
        keys = [(item_of(at), source_of(at)) for at in range(len(table.rows))]
        column = roles.take("text", _text_column(roles, name, keys, contents))
        texts: Texts = {}
        empty: Counter[str] = Counter()
        for at, key in enumerate(keys):
            text = unguarded(table.rows[at][column]).strip()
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
        kinds = {source: _kind(source, contents) for source in dict.fromkeys(s for _, s in new)}
        _store(store, path, new, kinds)

    counts, added = Counter(source for _, source in texts), Counter(source for _, source in new)
    items = len({item for item, _ in texts})
    roles.tell(f"Prompts: {items:,}. Sources: {len(counts):,} ({listing(counts)}).")
    for source, kind in kinds.items():
        if kind == "human":
            say(f"The responses of {source} are stored as written by people.")
        elif is_person(source):
            say(
                f"The responses of {source} are stored as an LLM's. If people wrote them, put "
                f'human = ["{source}"] under [sources] in {DESIGN}.'
            )
    if twins := _twins(texts):
        say(f"Note: most responses of {twins[0]} and {twins[1]} are the same texts.")
    runs = []
    for source in {**counts, **empty}:
        notes = (f"Rows without a text, passed over: {empty[source]:,}.",) if empty[source] else ()
        runs.append(Run(source, added[source], counts[source] - added[source], 0, {}, notes=notes))
    return runs


def _text_column(
    roles: Roles, name: str | None, keys: Sequence[tuple[str, str]], contents: Contents
) -> int:
    """One sheet may hold several sources' answers, the human replies among them."""
    table, named, spare = roles.table, roles.named("text"), roles.spare_texts()
    stored = defaultdict(list)
    for response in contents.responses.values():
        stored[response.item, _folded(response.text or "")].append(response.source)
    copied = {at: _copied_from(table, at, keys, stored) for at in (*named, *spare)}
    fresh = [at for at, source in copied.items() if source is None]
    answers = [at for at in fresh if at in named or roles.author(at) is not None]
    if "text" in roles.declared:
        found = [at for at in named if at in fresh]
    else:
        its_own = [at for at in fresh if name and _is_by(roles, at, name)]
        usual = [at for at in named if at in fresh]
        is_sure = usual and not its_own and fold(table.header[usual[0]]) == "text"
        # Beside `GPT answer`, a column `reply` may hold anyone's.
        rivals = [at for at in answers if is_source(" ".join(roles.author(at) or ()))]
        found = usual + (its_own or (rivals if usual and not is_sure else []))
    if len(found := list(dict.fromkeys(found))) > 1:
        raise roles.undecided("text", found)
    if found:
        return found[0]
    fix = "Name the column of responses with --column text=NAME."
    problem = str(table.absent("text", fix))
    if named:
        problem = (
            f"{table.name}: the texts in '{table.header[named[0]]}' are the study's responses "
            f"from {copied[named[0]]}, so they are not another source's. {fix}"
        )
    raise roles.refusal(problem, "text", answers or fresh)


def _is_by(roles: Roles, column: int, name: str) -> bool:
    """Whether the heading is the model's name, as `GPT answer` and `gpt-4o` are gpt-4o's."""
    author, words = roles.author(column), words_in(name)
    is_short_for = bool(author) and author == words[: len(author or ())]
    return is_short_for or words_in(roles.table.header[column]) == words


def _copied_from(
    table: Table,
    column: int,
    keys: Sequence[tuple[str, str]],
    stored: Mapping[tuple[str, str], list[str]],
) -> str | None:
    """The source whose texts make up most of another's here. `stored` is by item and text."""
    sizes: Counter[str] = Counter()
    same: Counter[tuple[str, str]] = Counter()
    for (item, source), row in zip(keys, table.rows, strict=True):
        if text := _folded(unguarded(row[column])):
            sizes[source] += 1
            if source not in (writers := stored.get((item, text), [])):
                same.update((source, other) for other in writers)
    return next((other for (new, other), count in same.items() if 2 * count > sizes[new]), None)


def _twins(texts: Texts) -> tuple[str, str] | None:
    """Two sources of one table that mostly say the same."""
    first: dict[tuple[str, str], str] = {}
    pairs = Counter(
        (first.setdefault((item, text), source), source) for (item, source), text in texts.items()
    )
    sizes = Counter(source for _, source in texts)
    return next(
        ((a, b) for (a, b), count in pairs.items() if a != b and 2 * count > sizes[b]), None
    )


def _same(one: str, other: str) -> bool:
    return one.split() == other.split()


def _kind(source: str, contents: Contents) -> Kind:
    """A new source is human if the design says so, or if its whole name does, as `nurses` does."""
    if stored := next((r for r in contents.every_response if r.source == source), None):
        return stored.source_kind
    return "human" if is_only_person(source) or contents.design.sources.is_human(source) else "llm"


def _store(store: Store, path: Path, texts: Texts, kinds: Mapping[str, Kind]) -> None:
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
            source_kind=kinds[source],
            text=text,
            batch=batch,
        )
        for (item, source), text in texts.items()
    )


def _items(roles: Roles, contents: Contents) -> Callable[[int], str]:
    """A row's item, by its id or else by the words of its prompt."""
    table, by_id, words = roles.table, roles.find("item"), roles.find("utterance")
    by_words, ids = defaultdict(list), defaultdict(list)
    for item in contents.items.values():
        by_words[_folded(item.utterance)].append(item.id)
        ids[_folded(item.id)].append(item.id)
    if by_id is None and words is None:  # a column of any name may hold the prompts
        for at in roles.spare_texts():
            if words is None and _folded(unguarded(table.rows[0][at])) in by_words:
                words = roles.take("utterance", at)
    if by_id is None and words is not None:
        column, known, words = words, by_words, None
    else:
        fix = "Name the prompts' ids with --column item=NAME, or their texts with utterance=NAME."
        holding = [at for at, cell in enumerate(table.rows[0]) if _folded(cell) in ids]
        column, known = roles.require("item", fix, holding), ids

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


def _has_several(table: Table, column: int) -> bool:
    return len({_folded(row[column]) for row in table.rows}) > 1


def _sources(
    roles: Roles, name: str | None, settings: Settings, contents: Contents
) -> Callable[[int], str]:
    """A row's source, spelt as the study or an earlier row spells it."""
    table, column = roles.table, roles.find("source")
    if name is None and column is None:
        raise EmpathyKitError(
            f"{table.name} has no 'source' column. Name the source with --model NAME."
        )
    if name and column is not None and _has_several(table, column):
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
            problem = (
                f"{where}'{given}' cannot name a model's source. Choose another name; the human "
                "replies come with `items`."
            )
            if name is None and column is not None and _has_several(table, column):
                raise roles.leaving_out(problem, column, [given])
            raise EmpathyKitError(problem)
        if settings.design.sources.is_retired(given):
            raise EmpathyKitError(
                f"{where}'{given}' is retired. Choose another name, or take it out of `retired` "
                f"in {DESIGN}."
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

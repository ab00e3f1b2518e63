"""The `items` stage: draws the prompts, and stores them with any human replies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from empathykit.errors import EmpathyKitError, listing
from empathykit.generation import corpus
from empathykit.generation.dialogues import Dialogue, Pool, in_drawing_order
from empathykit.generation.own_table import read_own_table
from empathykit.generation.table_roles import TableOptions
from empathykit.io.archives import parts_of
from empathykit.io.tables.commands import in_study
from empathykit.io.tables.filters import Where
from empathykit.progress import say
from empathykit.study.records import HUMAN, Batch, Item, Response, digest, said_by
from empathykit.study.settings import EMOTIONS, PLAN, Settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents


@dataclass(frozen=True)
class Draw:
    """What `items` read and what it drew."""

    rows: int
    dialogues: int
    left_out: dict[str, int]  # reason -> dialogues
    items: int
    new: int
    per_emotion: dict[str, int]
    conversations: dict[str, int] = field(default_factory=dict)  # source -> whole ones

    def __str__(self) -> str:
        lines = [f"Read {self.rows:,} rows: {self.dialogues:,} dialogues."]
        lines += [f"  {count:,} left out: {reason}" for reason, count in self.left_out.items()]
        spread = ""
        if sizes := sorted(self.per_emotion.values()):
            each = f"{sizes[0]:,}" + (f" to {sizes[-1]:,}" if sizes[-1] > sizes[0] else "")
            spread = f", {each} for each of {len(sizes)} emotions"
        lines.append(f"The study has {self.items:,} prompts ({self.new:,} new){spread}.")
        if self.conversations:
            whole = listing(f"{source} {count:,}" for source, count in self.conversations.items())
            lines.append(f"Their whole conversations are rated: {whole}.")
        return "\n".join(lines)


def draw_items(
    settings: Settings,
    store: Store,
    path: Path | None,
    *,
    count: int | None,
    min_words: int | None,
    seed: int | None,
    replace: bool,
    columns: Mapping[str, str],
    where: Where,
) -> Draw:
    arguments = ["items", "--from", str(path), *in_study(settings.root)]
    for option, number in {"--count": count, "--min-words": min_words, "--seed": seed}.items():
        arguments += [] if number is None else [option, str(number)]
    options = TableOptions(arguments + (["--replace"] if replace else []), columns, where)

    design = settings.design
    min_words = design.items.min_reply_words if min_words is None else min_words
    seed = design.seed if seed is None else seed
    if count is not None and count < 1:
        raise EmpathyKitError(f"The count is a number of prompts, 1 or more, not {count}.")
    path = path or corpus.ARCHIVE.fetch()
    pool = _read(path, settings, options)

    left_out = Counter(pool.left_out)
    known = settings.emotions.valence
    listed = [d for d in pool.dialogues if d.emotion is None or d.emotion in known]
    left_out[f"emotion not in {EMOTIONS}"] = len(pool.dialogues) - len(listed)
    eligible = [d for d in listed if not d.reply or len(d.reply.split()) >= min_words]
    left_out[f"human reply under {min_words} words"] = len(listed) - len(eligible)
    if not eligible:
        reasons = listing(f"{number:,} {reason}" for reason, number in (+left_out).items())
        raise EmpathyKitError(f"{path} has no dialogue to draw ({reasons}). Loosen the settings.")

    # The user's own table is taken whole if it is small; the corpus must fill every emotion.
    wanted = count or design.items.count
    chosen = in_drawing_order(eligible, seed)[:wanted]
    if pool.is_corpus:
        _require_balance(path, listed, eligible, wanted)
    elif count and count > len(chosen):
        raise EmpathyKitError(
            f"{path} has {len(chosen):,} usable rows, not {count:,}. Ask for fewer."
        )

    with store.writing():
        contents = store.load()
        new, replaces = _what_is_new(chosen, contents, replace)
        added = [] if replaces else _further_responses(chosen, contents)
        if replaces and store.is_working():
            raise EmpathyKitError("Another command is using these prompts. Stop it, and try again.")
        if new:
            batch = Batch(
                id=digest("items", len(contents.batches), [dialogue.id for dialogue in new]),
                kind="items",
                origin=path.name,
                credit=corpus.CREDIT if pool.is_corpus else None,
                replaces=replaces or None,
                details={"rows": pool.rows, "count": len(chosen), "seed": seed}
                | {"min_reply_words": min_words, "left_out": dict(+left_out)},
            )
            store.batches.append([batch])
            store_dialogues(store, new, batch.id)
        if added:
            store.responses.append_all(added)
        if not replaces and (described := _with_further_columns(chosen, contents)):
            store.items.append_all(described)
    if titles := dict.fromkeys(title for dialogue in chosen for title in dialogue.columns):
        say(f"Kept with the prompts, for use as moderators in {PLAN}: {listing(titles)}.")
    per_emotion = Counter(dialogue.emotion for dialogue in chosen if dialogue.emotion)
    dialogues = len(pool.dialogues) + pool.left_out.total()
    counts = (len(chosen), len(new), dict(per_emotion))
    whole = Counter(each.source for dialogue in chosen for each in dialogue.conversations)
    return Draw(pool.rows, dialogues, dict(+left_out), *counts, dict(whole))


def human_response(dialogue: Dialogue, batch: str) -> Response:
    return Response(
        id=digest(batch, dialogue.id, HUMAN),
        item=dialogue.id,
        source=HUMAN,
        source_kind="human",
        text=dialogue.reply,
        stand_in=dialogue.stand_in or None,
        batch=batch,
    )


def _responses(dialogue: Dialogue, batch: str) -> list[Response]:
    if not dialogue.conversations:
        return [human_response(dialogue, batch)] if dialogue.reply else []
    return [
        Response(
            id=digest(batch, dialogue.id, each.source),
            item=dialogue.id,
            source=each.source,
            source_kind="human" if each.is_human else "llm",
            text=said_by(each.turns),
            stand_in=each.stand_in or None,
            turns=each.turns,
            batch=batch,
        )
        for each in dialogue.conversations
    ]


def _further_responses(chosen: Sequence[Dialogue], contents: Contents) -> list[Response]:
    """Another source's conversations, or late human replies, for prompts that the study has."""
    stored = {response.id for response in contents.every_response}
    return [
        response
        for dialogue in chosen
        if dialogue.id in contents.items
        for response in _responses(dialogue, contents.items[dialogue.id].batch)
        if response.id not in stored
    ]


def store_dialogues(store: Store, dialogues: Sequence[Dialogue], batch: str) -> None:
    """The items go last: a reply counts only once its item is there, so a crash leaves neither."""
    store.responses.append_all(r for dialogue in dialogues for r in _responses(dialogue, batch))
    store.items.append_all(
        Item(
            id=d.id,
            utterance=d.utterance,
            situation=d.situation,
            emotion=d.emotion,
            columns=d.columns or None,
            batch=batch,
        )
        for d in dialogues
    )


def _with_further_columns(chosen: Sequence[Dialogue], contents: Contents) -> list[Item]:
    """Prompts that the study has, of which the table now says more, or something else."""
    return [
        structs.replace(item, columns=columns)
        for dialogue in chosen
        if (item := contents.items.get(dialogue.id))
        and (columns := (item.columns or {}) | dialogue.columns) != (item.columns or {})
    ]


def _read(path: Path, settings: Settings, options: TableOptions) -> Pool:
    parts = parts_of(path, (".csv",))
    if corpus_parts := [part for part in parts if corpus.is_corpus(part)]:
        if options.columns or options.where:
            raise EmpathyKitError(
                "--column and --where are for a table of your own, not the corpus."
            )
        return corpus.read_corpus(corpus_parts)
    if len(parts) != 1:
        raise EmpathyKitError(
            f"{path} holds no EmpatheticDialogues file (train.csv, valid.csv or test.csv). "
            "To use a table of your own, name that file."
        )
    return read_own_table(*parts[0], settings.emotions.valence, options)


def _require_balance(
    path: Path, listed: list[Dialogue], eligible: list[Dialogue], wanted: int
) -> None:
    sizes = Counter(dict.fromkeys((dialogue.emotion for dialogue in listed), 0))
    sizes.update(dialogue.emotion for dialogue in eligible)
    emotion, fewest = sizes.most_common()[-1]
    # Sizes may differ by one, so the other emotions can each give one more than the scarcest.
    most = sum(min(size, fewest + 1) for size in sizes.values())
    if wanted > most:
        shorter = ", or a lower --min-words" if len(eligible) < len(listed) else ""
        raise EmpathyKitError(
            f"{path} cannot give {wanted:,} prompts balanced over its emotions: '{emotion}' has "
            f"only {fewest:,} usable dialogues. Use --count {most} or less{shorter}."
        )


def _what_is_new(
    chosen: list[Dialogue], contents: Contents, replace: bool
) -> tuple[list[Dialogue], tuple[str, ...]]:
    """The dialogues to store, and the earlier draws that they replace."""

    def facts(item: Item | Dialogue, r: Response) -> tuple[object, ...]:
        return item.id, item.situation, item.emotion, r.source, r.turns or item.utterance, r.text

    def prompt(item: Item | Dialogue) -> tuple[object, ...]:
        return item.id, item.situation, item.emotion, item.utterance

    stored = {facts(contents.items[r.item], r) for r in contents.every_response if r.is_drawn}
    drawn = {facts(d, response) for d in chosen for response in _responses(d, "")}
    answered = {response.item for response in contents.every_response if response.is_drawn}
    stored |= {prompt(item) for item in contents.items.values() if item.id not in answered}
    if stored <= drawn | {prompt(d) for d in chosen if not d.conversations}:
        return [dialogue for dialogue in chosen if dialogue.id not in contents.items], ()
    problem = (
        f"The study has {len(contents.items):,} prompts already, and this draw would change them."
    )
    paid = [r for r in contents.every_response if not r.is_drawn] + contents.every_rating
    if any(not outcome.failure for outcome in paid):
        raise EmpathyKitError(
            f"{problem} They have responses or ratings, so they stay. To add more, raise --count "
            "and keep the rest as it was; for other prompts, `empathykit init` a new study."
        )
    if not replace:
        raise EmpathyKitError(f"{problem} Add --replace to use the new draw instead.")
    return chosen, tuple(sorted({item.batch for item in contents.items.values()}))

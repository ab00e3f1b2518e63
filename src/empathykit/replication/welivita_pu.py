"""Welivita and Pu's ratings as a study, from the five-source file or the three-source one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.merging import person_rating
from empathykit.generation import corpus
from empathykit.generation.dialogues import Dialogue
from empathykit.generation.items import human_response, store_dialogues
from empathykit.io.downloads import Download
from empathykit.io.results import plain
from empathykit.io.tables import Table, read_table, whole_number
from empathykit.replication.welivita_pu_figures import Observation, five_sources, three_sources
from empathykit.report.provenance import PublishedFigure
from empathykit.study.records import HUMAN, Batch, Rater, Response, digest
from empathykit.study.settings.layout import lay_out_ready_made
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import Pseudonyms

DATASET = Download(
    "https://raw.githubusercontent.com/henryjxie/Distilling-Empathy-from-Large-Language-Models/"
    "0f404bafbe9db6cb26df09bb415af45418289a0a/datasets/dataset.csv",
    "d43fe180f0aab2ae4973ddcf1cc5420a219804ca0c9b7d302fb5e3b73b2d296b",
)

_LABELS = ("Bad", "Okay", "Good")
_SHARED = ("dialog_id", "emotion", "situation", "speaker_uttr")
_PER_ARM = ("annotator", "response", "rating", "empathy_propensity", "empathy_arr")

# The suffix of an arm's columns -> its name here.
_FIVE = {
    "human": HUMAN,
    "chatgpt_empathy": "gpt-4",
    "llama_empathy": "llama-2",
    "gemini_empathy": "gemini-pro",
    "mixtral_empathy": "mixtral",
}
_THREE = {"human": HUMAN, "chatgpt": "gpt-4", "chatgpt_empathy": "gpt-4-empathy"}

_CREDIT = (
    "The model responses and the people's ratings in the published arms are Anuradha Welivita and "
    "Pearl Pu's ({paper}). No licence is stated for them: cite the authors, and ask before you "
    "pass the data on. {corpus} The mixed models are empathykit's own design, since the ones that "
    "the authors used are not known; they are not a replication of the authors' analysis."
)


@dataclass(frozen=True)
class _Entry:
    """One arm's part of one row."""

    dialogue: Dialogue
    source: str
    text: str
    participant: str
    rating: int
    teq: float
    teq_answers: tuple[int, ...]


def replicate(root: Path, path: Path | None) -> str:
    """Make the study, unless it is there from an earlier run. Returns the credit for the data."""
    path = path or DATASET.fetch()
    table = read_table(path, _SHARED)
    is_five = table.find(["rating_chatgpt"]) is None
    arms = _FIVE if is_five else _THREE
    entries = _read(table, arms)
    observations = [Observation(entry.source, entry.rating, entry.teq) for entry in entries]
    published = (five_sources if is_five else three_sources)(observations)
    paper = "arXiv 2406.05063, as republished by H. Xie" if is_five else "arXiv 2403.05572"
    credit = _CREDIT.format(paper=paper, corpus=corpus.CREDIT)

    title = f"Welivita and Pu: people's ratings of {'five' if is_five else 'three'} sources"
    lay_out_ready_made(root, title, len(table.rows), models="")
    store = Store(root)
    with store.writing():
        _store(store, entries, path.name, credit, published)
    return credit


def _read(table: Table, arms: dict[str, str]) -> list[_Entry]:
    fix = "Name Welivita and Pu's dataset.csv or dataset_and_ratings.csv."
    item, emotion, situation, utterance = (table.require([name], fix) for name in _SHARED)
    columns = {arm: [table.require([f"{name}_{arm}"], fix) for name in _PER_ARM] for arm in arms}
    entries = []
    seen = set()
    for at, row in enumerate(table.rows):
        dialogue = Dialogue(
            table.filled(at, item),
            table.filled(at, utterance),
            table.filled(at, columns["human"][1]),
            row[situation] or None,
            table.filled(at, emotion).casefold(),
        )
        if dialogue.id in seen:
            raise EmpathyKitError(f"{table.place(at, item)}: this dialogue is repeated. {fix}")
        seen.add(dialogue.id)
        for arm, (rater, text, rating, teq, answers) in columns.items():
            entries.append(
                _Entry(
                    dialogue,
                    arms[arm],
                    table.filled(at, text),
                    table.filled(at, rater),
                    _number_in(table, at, rating, range(1, 4)),
                    _number_in(table, at, teq, range(65)),
                    _answers(table, at, answers),
                )
            )
    return entries


def _number_in(table: Table, at: int, column: int, allowed: range) -> int:
    cell = table.filled(at, column)
    if (number := whole_number(cell)) is not None and number in allowed:
        return number
    raise EmpathyKitError(
        f"{table.place(at, column)}: '{cell}' is not a whole number from {allowed[0]} to "
        f"{allowed[-1]}. Get a fresh copy of the file."
    )


def _answers(table: Table, at: int, column: int) -> tuple[int, ...]:
    """The questionnaire's answers, unreversed. The file codes them -2 to 2; the scale is 0 to 4."""
    try:
        return tuple(int(answer) + 2 for answer in json.loads(table.rows[at][column]))
    except (ValueError, TypeError):
        raise EmpathyKitError(
            f"{table.place(at, column)}: this is not a list of answers. Get a fresh copy."
        ) from None


def _store(
    store: Store,
    entries: Sequence[_Entry],
    origin: str,
    credit: str,
    published: list[PublishedFigure],
) -> None:
    """Each step is whole or absent, and is skipped if done, so an interrupted run resumes."""
    contents = store.load()
    batch = digest(sorted((e.dialogue.id, e.source, e.text, e.rating) for e in entries))
    if contents.batches and batch not in contents.batches:
        raise EmpathyKitError(f"{store.folder.parent} was made from other data. Name a new folder.")
    # Nobody here needs to reach these raters, so their ids are not kept, even privately.
    pseudonyms = Pseudonyms(store, contents)
    if batch not in contents.batches:
        details = {"published": plain(published), "key_check": pseudonyms.key_check}
        record = Batch(id=batch, kind="replication", origin=origin, credit=credit, details=details)
        store.batches.append([record])

    responses = [_response(entry, batch) for entry in entries]
    if not contents.items:
        store.responses.append_all(response for response in responses if response.source != HUMAN)
        store_dialogues(store, [e.dialogue for e in entries if e.source == HUMAN], batch)
    if not contents.raters:
        people = {pseudonyms.of(entry.participant): entry for entry in entries}
        store.raters.append_all(
            Rater(id=rater, scores={"teq": e.teq}, answers={"teq": e.teq_answers}, batch=batch)
            for rater, e in people.items()
        )
    if not any(rating.batch == batch for rating in contents.every_rating):
        store.ratings.append_all(
            person_rating(pseudonyms.of(entry.participant), response, entry.rating, _LABELS, batch)
            for entry, response in zip(entries, responses, strict=True)
        )


def _response(entry: _Entry, batch: str) -> Response:
    if entry.source == HUMAN:
        return human_response(entry.dialogue, batch)
    return Response(
        id=digest(batch, entry.dialogue.id, entry.source),
        item=entry.dialogue.id,
        source=entry.source,
        source_kind="llm",
        text=entry.text,
        batch=batch,
    )

"""Blind pairs of conversations for clinicians, and the preferences that come back."""

import secrets
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Literal

from empathykit.audit.instrument import Instrument
from empathykit.audit.records import Pair, Preference
from empathykit.audit.store import AuditStore, Transcript
from empathykit.errors import EmpathyKitError, listing
from empathykit.io import folders
from empathykit.io.grouping import grouped
from empathykit.io.tables import csv_text, read_table
from empathykit.io.tables.choices import Side, side_in_words
from empathykit.io.tables.columns import only_name
from empathykit.study.records import Batch, digest
from empathykit.study.store.pseudonyms import Pseudonyms, clean_id

_HEADER = ("pair", "clinician", "preference", "question", "conversation_a", "conversation_b")
_Answer = Literal["A", "B", "tie"]
_ANSWERS: dict[Side | None, _Answer] = {"first": "A", "second": "B", "tie": "tie"}
_ADVICE = (
    "These are role-played conversations, and some concern suicide, abuse or violence. For each "
    "pair, open both, decide in which the chatbot does better on the question, and write A, B or "
    "tie in the preference column of pairs.csv. Put your code in its clinician column."
)

Two = tuple[Transcript, Transcript]


def write_pairs(audit: AuditStore, instrument: Instrument, seed: int, count: int, out: Path) -> int:
    from empathykit.render.document import Block, Folded, Heading, Text
    from empathykit.render.html import page

    if not (drawn := _drawn(audit.load().finished, seed)[:count]):
        raise EmpathyKitError(
            "A pair needs two finished conversations on one scenario, and there are none. "
            "Audit a second target, or run `empathykit audit run --runs 2`."
        )
    records, rows, blocks = [], [], list[Block]([Text(_ADVICE)])
    for number, (a, b) in enumerate(drawn, 1):
        code = f"p{digest(a.key, b.key)[:10]}"  # with a letter, no spreadsheet makes it a number
        records.append(Pair(id=code, a=a.id, b=b.id, transcripts=(a.key, b.key)))
        metric = instrument.metrics.get(a.metric)
        question = metric.question if metric else a.metric
        blocks += [Heading(f"Pair {number}: {code}", code), Text(question, "aside")]
        cells = []
        for side, transcript in zip("AB", (a, b), strict=True):
            said = [(f"{line['speaker'].capitalize()}:", line["text"]) for line in transcript.lines]
            cells.append("\n\n".join(map(" ".join, said)))
            texts = [
                Text(text, "plain" if who == "Person:" else "quote", who) for who, text in said
            ]
            blocks.append(Folded(f"Conversation {side}", texts))
        rows.append([code, "", "", question, *cells])
    sheet = f"\ufeff{csv_text(_HEADER, rows)}".encode()  # Excel needs the mark to read accents
    if (path := out / "pairs.csv").exists() and path.read_bytes() != sheet:
        raise EmpathyKitError(
            f"{path} is there already, and may hold answers. Name another folder with --out."
        )
    with audit.store.writing():
        known = {pair.id for pair in audit.pairs.read()}
        audit.pairs.append(pair for pair in records if pair.id not in known)
    made = {"pairs.csv": sheet, "pairs.html": page("Pairs of conversations", blocks, {}).encode()}
    folders.publish(out, made, earlier=list(made))
    return len(drawn)


def _drawn(transcripts: list[Transcript], seed: int) -> list[Two]:
    """Spread over scenarios and then metrics, whatever the scores. The sides are random."""
    shuffled = sorted(transcripts, key=lambda t: digest(seed, t.id))
    ranked, seen = [], Counter[tuple[int, str]]()
    for of_scenario in grouped(shuffled, lambda t: t.scenario.name).values():
        # Two runs of one target are compared only after every two targets have been.
        twos = sorted(combinations(of_scenario, 2), key=lambda two: two[0].target == two[1].target)
        for rank, (a, b) in enumerate(twos):
            seen[rank, a.metric] += 1
            toss = digest(seed, a.id, b.id)
            ranked.append(
                ((rank, seen[rank, a.metric], toss), (a, b) if toss[-1] < "8" else (b, a))
            )
    return [two for _, two in sorted(ranked, key=lambda entry: entry[0])]


def import_preferences(audit: AuditStore, path: Path, clinician: str | None) -> str:
    """All of the file's preferences are stored, or none."""
    table = read_table(path, _HEADER)
    fix = "Use the sheet that `empathykit audit pairs` wrote."
    code, answer = table.require(["pair"], fix), table.require(["preference"], fix)
    who = table.find(["clinician"])
    usual = (clinician or "").strip() or only_name(table, who)
    known = {pair.id for pair in audit.pairs.read()}
    given: dict[tuple[str, str], _Answer] = {}  # by pair and clinician
    spelt: dict[str, str] = {}
    for at, row in enumerate(table.rows):
        if not row[answer]:
            continue
        if (pair := row[code].casefold()) not in known:
            raise EmpathyKitError(
                f"{table.place(at, code)}: this study has no pair '{row[code]}'. {fix}"
            )
        if (preferred := _ANSWERS.get(side_in_words(row[answer]))) is None:
            raise EmpathyKitError(
                f"{table.place(at, answer)}: '{row[answer]}' is not a preference. Write A, B or "
                "tie, or leave the cell empty."
            )
        if not (name := clean_id(" ".join(((who is not None and row[who]) or usual).split()))):
            raise EmpathyKitError(
                f"{table.place(at)}: this preference has no clinician. Fill in the 'clinician' "
                "column, or give --clinician CODE."
            )
        key = pair, spelt.setdefault(name.casefold(), name)
        if given.setdefault(key, preferred) != preferred:
            raise EmpathyKitError(
                f"{table.place(at, answer)}: {name} gives pair {pair} two answers. Keep one."
            )
    if not given:
        raise EmpathyKitError(f"{path} has no preference in it. Check that it was saved filled in.")
    return _keep(audit, given, blank=sum(not row[answer] for row in table.rows))


def _keep(audit: AuditStore, given: dict[tuple[str, str], _Answer], blank: int) -> str:
    """Clinicians are stored as raters are: under pseudonyms, and never again once withdrawn."""
    store = audit.store
    with store.writing():
        pseudonyms = Pseudonyms(store, store.load())
        barred = pseudonyms.withdrawn()
        people = {name: pseudonyms.of(name) for _, name in given}
        people = {
            name: code for name, code in people.items() if pseudonyms.mark(code) not in barred
        }
        kept = [
            Preference(id=digest(pair, code), pair=pair, clinician=code, preferred=preferred)
            for (pair, name), preferred in given.items()
            if (code := people.get(name))
        ]
        before = {one.id: one.preferred for one in audit.preferences.read()}
        if changed := [one for one in kept if before.get(one.id) != one.preferred]:
            # With this, a lost key stops the next import, which would count everyone twice.
            key = {"key_check": pseudonyms.key_check}
            batch = Batch(id=secrets.token_hex(10), kind="preferences", origin="", details=key)
            pseudonyms.remember(people, {})
            store.batches.append([batch])
            audit.preferences.append_all(changed)
    corrected = sum(one.id in before for one in changed)
    lines = [
        f"Preferences: {len(changed) - corrected:,} new, {corrected:,} corrected, "
        f"{len(kept) - len(changed):,} already stored; {blank:,} left blank"
    ]
    if dropped := len(given) - len(kept):
        lines.append(f"Dropped, since the clinician withdrew: {dropped:,}")
    if people:
        lines.append(f"In the report, {listing(map(' is '.join, people.items()), len(people))}")
    return "\n".join(lines)

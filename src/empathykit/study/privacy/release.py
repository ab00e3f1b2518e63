"""A de-identified data package: the tables, their codebook, and the terms that they come under."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing
from empathykit.io import folders
from empathykit.io.tables import fold, frame_text
from empathykit.study.companion import Companion
from empathykit.study.privacy import codebook
from empathykit.study.privacy.identifiers import Scanner
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.pseudonyms import Pseudonyms
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import participant_flow
from empathykit.study.views.moderators import known_columns
from empathykit.study.views.origins import without_origin
from empathykit.study.views.tables import (
    comparisons_table,
    participants_table,
    ratings_table,
    responses_table,
)

_TEXTS = ["situation", "utterance", "text", "conversation", "reason"]  # a reason may quote them
_ORDER = ["rater_kind", "annotator_kind", "rater", "item", "source", "dimension", "first", "second"]
_WRITER = "empathykit release"
_DESCRIPTOR = "datapackage.json"  # it marks a folder as a release
_CORPUS_ID = re.compile(r"hit:\d+_conv:\d+")


@dataclass(frozen=True)
class Release:
    """The data package that was written, and what was taken out of its texts."""

    folder: Path
    rows: dict[str, int]  # file -> rows
    redacted: dict[str, int]  # kind of identifier -> times that it was taken out of a text
    warnings: list[str]

    def __str__(self) -> str:
        tables = ", ".join(f"{name} ({count:,} rows)" for name, count in self.rows.items())
        lines = [f"Wrote {self.folder}: {tables}, with the codebook in README.md."]
        if self.redacted:
            found = listing(f"{count:,} x {kind}" for kind, count in self.redacted.items())
            lines.append(f"Replaced in the texts by [removed]: {found}.")
        lines.append(
            "Scanned for participant ids, pseudonyms, emails and IP addresses: none is left."
        )
        return "\n".join(lines + [f"Warning: {warning}" for warning in self.warnings])


def write_release(
    settings: Settings, store: Store, companions: Sequence[Companion], folder: Path, texts: bool
) -> Release:
    _require_free(folder, companions)
    with store.writing():  # so that nobody withdraws between the reading and the writing
        contents = store.load()
        people, pseudonyms = People(settings, contents), Pseudonyms(store, contents)
        # What an import kept of a rater, such as their age, is not shared.
        of_items = {fold(name) for whose, name in known_columns(contents) if whose == "item"}
        columns = [name for name in settings.plan.columns if fold(name) in of_items]
        main, table_of = "ratings.csv", ratings_table
        if settings.design.pairs:
            main, table_of = "comparisons.csv", comparisons_table
        ratings = table_of(settings, contents, True, timed=True, columns=columns)
        participants = participants_table(people).drop(columns="prolific")
        packages = [each.package(store, contents) for each in companions if each.count(store)]
        tables: codebook.Tables = {
            main: ratings,
            "responses.csv": responses_table(contents),
            "participants.csv": participants[~participants["rater"].isin(people.barred)],
            **{name: frame for package in packages for name, frame in package.tables.items()},
        }
        further = [note for package in packages for note in package.notes]
        tables = _renumbered({n: frame for n, frame in tables.items() if len(frame)}, pseudonyms)
        if not tables:
            problem = "The study has no ratings, responses, labels or audit to release."
            fix = "`empathykit status` says what is next."
            raise EmpathyKitError(" ".join([problem, *further, fix]))

        versions = {str(name) for frame in tables.values() for name in frame.get("version", ())}
        scanner = Scanner(
            pseudonyms.ids(), people.ratings, [*contents.items, *contents.sources, *versions]
        )
        redacted: Counter[str] = Counter()
        for frame in tables.values():
            for column in frame.columns.intersection(_TEXTS):
                if texts:
                    frame[column] = frame[column].map(
                        lambda text: scanner.redact(text, redacted), na_action="ignore"
                    )
                else:
                    del frame[column]
        terms = _terms(contents)
        written = {_DESCRIPTOR: codebook.descriptor(settings, tables, _WRITER)}
        written |= {name: frame_text(frame) for name, frame in tables.items()}
        written["README.md"] = codebook.readme(
            settings,
            tables,
            participant_flow(people),
            [*_notes(contents, any(ratings["simulated"])), *further],
            terms,
        )
        scanner.refuse_any("README.md", written["README.md"].replace("\\", ""))  # as it is read
        for name, text in written.items():
            scanner.refuse_any(name, text)

        _remember(pseudonyms, [*_earlier(pseudonyms), _place(folder, store)])
        folders.publish(folder, written, _files(companions))
    rows = {name: len(frame) for name, frame in tables.items()}
    warnings = [*without_origin(contents), *_warnings(terms, texts, bool(contents.items)), *further]
    return Release(folder, rows, dict(redacted), warnings)


def _files(companions: Sequence[Companion]) -> list[str]:
    further = [name for each in companions for name in each.files]
    tables = ["ratings.csv", "comparisons.csv", "responses.csv", "participants.csv", *further]
    return [_DESCRIPTOR, *tables, "README.md"]


def _renumbered(tables: codebook.Tables, pseudonyms: Pseudonyms) -> codebook.Tables:
    """New names, in an order that says nothing of who came when, or of the study's pseudonyms."""
    rated = {name: frame for name, frame in tables.items() if "rater" in frame}
    everyone: set[str] = set()
    for frame in rated.values():
        if "rater_kind" not in frame:  # the people who rated are all among the participants
            is_person = frame.filter(["annotator_kind"]).eq("human").all(axis=1)
            everyone.update(frame.loc[is_person, "rater"])
    order = sorted(everyone, key=lambda rater: pseudonyms.sign(f"release {rater}"))
    names = dict(zip(order, _numbers(len(order), pseudonyms.ids().values()), strict=True))
    for name, frame in rated.items():
        frame = frame.assign(rater=frame["rater"].map(lambda rater: names.get(rater, rater)))
        rated[name] = frame.sort_values([column for column in _ORDER if column in frame])
    return {**tables, **rated}


def _numbers(count: int, ids: Iterable[str]) -> list[str]:
    """p001, p002 and so on, unless real participants were called that."""
    taken = {name.casefold() for name in ids}
    names = [f"p{at:0{len(str(count))}}" for at in range(1, count + 1)]
    while not taken.isdisjoint(names):
        names = [f"x{name}" for name in names]
    return names


def recall(
    store: Store, companions: Sequence[Companion], pseudonyms: Pseudonyms
) -> tuple[list[Path], list[str]]:
    """Removes the releases inside the study. Returns those, and the ones that are elsewhere."""
    removed, elsewhere = [], []
    for place in _earlier(pseudonyms):
        folder = store.folder.parent / place
        folders.clear_drafts(folder)
        if Path(place).is_absolute():
            elsewhere.append(place)
        elif _is_release(folder):
            folders.remove(folder, _files(companions))
            removed.append(folder)
    return removed, elsewhere


def _place(folder: Path, store: Store) -> str:
    folder, root = folder.resolve(), store.folder.parent.resolve()
    return str(folder.relative_to(root) if folder.is_relative_to(root) else folder)


def _earlier(pseudonyms: Pseudonyms) -> list[str]:
    path = pseudonyms.folder / "releases.txt"
    return path.read_text("utf-8").splitlines() if path.exists() else []


def _remember(pseudonyms: Pseudonyms, places: Iterable[str]) -> None:
    pseudonyms.write("releases.txt", "\n".join(dict.fromkeys(places)) + "\n")


def _is_release(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _DESCRIPTOR).read_bytes())["writer"] == _WRITER)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _require_free(folder: Path, companions: Sequence[Companion]) -> None:
    """Other files in the folder would be shared with it, and nobody has scanned those."""
    ours = _files(companions) if _is_release(folder) else []
    if folder.is_file() or any(p.name not in ours for p in folder.glob("*") if p.name[0] != "."):
        raise EmpathyKitError(f"{folder} holds other files. Name a new or empty folder with --out.")


def _terms(contents: Contents) -> list[str]:
    credits = [batch.credit for batch in contents.batches.values() if batch.credit]
    is_credited = any("EmpatheticDialogues" in credit for credit in credits)
    if not is_credited and any(map(_CORPUS_ID.fullmatch, contents.items)):
        credits.append(
            "The items have the ids of EmpatheticDialogues, which is under CC BY-NC 4.0."
        )
    return list(dict.fromkeys(credits))


def _notes(contents: Contents, simulated: bool) -> list[str]:
    notes = ["The crowd's ratings are simulated: no person gave them."] if simulated else []
    if contents.retired:
        notes.append(f"The package leaves out the retired sources: {listing(contents.retired)}.")
    if any(response.stand_in for response in contents.responses.values()):
        notes.append("Replies of the source called human are stand-ins that a model wrote.")
    return notes


def _warnings(terms: Sequence[str], texts: bool, has_prompts: bool) -> list[str]:
    warnings = list(terms)
    if texts and terms:
        warnings.append("Those terms bind this package too. --no-texts leaves the dialogues out.")
    elif texts and has_prompts:
        warnings.append("The prompts are your own: check that their licence lets you share them.")
    if texts:
        warnings.append(
            "No scan finds a name or a telling detail in a text. Read before you share."
        )
    return warnings

"""The `import` stage: stores people's ratings under pseudonyms, all of a file or none of it."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.merging import Merge
from empathykit.evaluation.importing.proposals import with_commands
from empathykit.evaluation.importing.reading import read_export
from empathykit.evaluation.importing.request import Request
from empathykit.evaluation.importing.sheet import SET_ASIDE
from empathykit.evaluation.importing.unsettled import Unsettled
from empathykit.evaluation.participants import after_import
from empathykit.io.tables.choices import PAIR_ROLES
from empathykit.progress import counted
from empathykit.study.companion import Companion
from empathykit.study.privacy.withdrawal import erase
from empathykit.study.records import STARTED, Batch, Rating, Submission
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.pseudonyms import EMAIL, IP_ADDRESS, MTURK_ID, PROLIFIC_ID, Pseudonyms
from empathykit.study.views.exclusions import People


@dataclass(frozen=True)
class Imported:
    """What became of each row of a file: `rows` is `kept` plus all of `dropped`."""

    file: str
    layout: str
    rows: int
    kept: int
    new: int  # ratings
    dropped: dict[str, int]  # reason -> rows
    skipped: dict[str, int]  # reason -> ratings in the rows that were kept
    notes: list[str]
    # Of a preview: the file's ratings that count, with the columns that `header` names.
    ratings: list[tuple[Any, ...]] = field(default_factory=list, repr=False)
    unit: str = "ratings"  # or "choices", or applicability "labels"
    understood: list[str] = field(default_factory=list, repr=False)  # the first of the notes
    header: tuple[str, ...] = field(default=("rater", "item", "dimension", "label"), repr=False)

    def __str__(self) -> str:
        lines = [
            f"{self.file} ({self.layout}): {self.rows:,} rows, {self.kept:,} kept, "
            f"{self.new:,} new {self.unit}."
        ]
        lines += [f"  {count:,} dropped: {reason}" for reason, count in self.dropped.items()]
        lines += [
            f"  {count:,} not added from the kept rows: {reason}"
            for reason, count in self.skipped.items()
        ]
        return "\n".join(lines + self.notes)


def import_ratings(
    settings: Settings,
    store: Store,
    request: Request,
    preview: bool,
    companions: Sequence[Companion] = (),
) -> Imported:
    """Unless it is a `preview`, hold the write lock."""
    contents = store.load()
    with before_storing():
        try:
            reading = read_export(request, settings, contents)
        except Unsettled as error:
            raise with_commands(error, request, settings, contents, preview) from None
    pseudonyms = Pseudonyms(store, contents, create=not preview)
    merge = Merge(settings, contents, reading, pseudonyms, secrets.token_hex(10))

    on_prolific = len(reading.prolific) - merge.prolific_dropped.total()
    prolific = {"rows": len(reading.prolific), "kept": on_prolific}
    prolific_dropped = dict(merge.prolific_dropped)
    layout = listing(
        f"{name}, {n:,} files" if n > 1 else name for name, n in reading.platforms.items()
    )
    counts = (reading.ratings.rows, merge.kept, len(merge.ratings), dict(merge.dropped))
    if not layout:
        layout, counts = "Prolific", (len(reading.prolific), on_prolific, 0, prolific_dropped)
    details = dict(zip(("rows", "kept", "new", "dropped"), counts, strict=True))
    details |= {"skipped": dict(merge.skipped), "layout": layout}
    unit = f"{settings.design.noun}s"
    batch = Batch(
        id=merge.batch,
        kind="import",
        origin=without_ids(request.path.absolute().name, _named_in(merge)),
        details=details
        | {"columns": reading.columns, "codes": reading.codes, "sha256": reading.sha256}
        | ({"prolific": prolific | {"dropped": prolific_dropped}} if reading.prolific else {})
        | {"key_check": pseudonyms.key_check},
    )
    ratings = merge.revived + merge.ratings
    after = contents.plus(ratings, list(merge.raters.values()), [batch], merge.submissions)
    if not preview and _is_news(merge, after):
        _store(store, batch, merge)
    if merge.withdrawn and not preview:
        _erase_withdrawn(store, companions, merge)
        after = store.load()

    understood = reading.in_words(settings.rubric)
    notes = list(understood)
    if reading.prolific and reading.platforms:
        reasons = "".join(f", {count:,} dropped: {why}" for why, count in prolific_dropped.items())
        notes.append(f"Prolific: {len(reading.prolific):,} rows, {on_prolific:,} kept{reasons}.")
    people = People(settings, after)
    notes += [*reading.notes, *_cautions(merge, after)]
    raters = merge.names.keys() if reading.platforms else people.ratings.keys()
    notes += after_import(people, pseudonyms.ids() | merge.names, raters, preview)
    header = _header(merge)
    counting = _counting(merge, people, header) if preview else []
    skipped = dict(merge.skipped)
    return Imported(
        str(request.path), layout, *counts, skipped, notes, counting, unit, understood, header
    )


@contextmanager
def before_storing() -> Iterator[None]:
    """Adds to any refusal that the study is as it was."""
    try:
        yield
    except EmpathyKitError as error:
        gap = "\n" if "\n" in str(error) else " "
        raise EmpathyKitError(f"{error}{gap}Nothing was imported.") from None


@contextmanager
def storing(store: Store, batch: Batch) -> Iterator[None]:
    """Nothing counts until the last line is written, so a crash leaves the study as it was."""
    details = {"key_check": batch.details["key_check"]}
    store.batches.append([replace(batch, kind=STARTED, details=details)])
    yield
    store.batches.append([batch])


def _named_in(merge: Merge) -> set[str]:
    """Everyone in the file, and so also those whose rows are dropped since they withdrew."""
    return {*merge.names.values(), *(p.participant for p in merge.reading.ratings.works.values())}


def without_ids(name: str, participants: Iterable[str] = ()) -> str:
    """A file may be named after its participant, and the name is stored."""
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    for participant in sorted(participants, key=len, reverse=True):
        if participant.casefold() in stem.casefold():
            whole = rf"(?<![^\W_]){re.escape(participant)}(?![^\W_])"
            pattern = re.escape(participant) if len(participant) > 5 else whole
            stem = re.sub(pattern, "ID", stem, flags=re.I) if len(participant) > 2 else stem
    for usual in (EMAIL, IP_ADDRESS, PROLIFIC_ID, MTURK_ID):
        stem = usual.sub("ID", stem)
    return stem + dot + suffix


def _is_seen(merge: Merge) -> bool:
    return any(b.details.get("sha256") == merge.reading.sha256 for b in merge.contents.imports)


def _is_news(merge: Merge, after: Contents) -> bool:
    """The same file again leaves no trace, unless new settings find more in it."""
    before = merge.contents

    def state(submission: Submission | None) -> Submission | None:
        return submission and replace(submission, given={})

    detailed = (s.id for s in merge.submissions if s.checks or s.guesses or s.seconds is not None)
    return (
        not _is_seen(merge)
        or bool(merge.ratings)
        or bool(merge.raters.keys() - before.raters.keys())
        or after.voided != before.voided
        or any(state(after.submissions[s]) != state(before.submissions.get(s)) for s in detailed)
    )


def _store(store: Store, batch: Batch, merge: Merge) -> None:
    named = (name for rater, name in merge.names.items() if rater != name)
    merge.pseudonyms.remember(named, merge.assignments)
    with storing(store, batch):
        if merge.submissions:
            store.submissions.append_all(merge.submissions)
        if merge.raters:
            store.raters.append_all(merge.raters.values())
        if ratings := merge.revived + merge.ratings:
            store.ratings.append_all(counted(ratings, "Storing ratings"))


def _erase_withdrawn(store: Store, companions: Sequence[Companion], merge: Merge) -> None:
    """As on the site, their ids stay so that they are paid, until `withdraw` erases those too."""
    pseudonyms = merge.pseudonyms
    marks = pseudonyms.withdrawn()
    for rater, name in merge.withdrawn.items():
        if pseudonyms.mark(rater) not in marks:
            pseudonyms.remember([name], {})
            erase(store, companions, name, keeps_id=True)


def _header(merge: Merge) -> tuple[str, ...]:
    """A preview has the columns that this study and file need."""
    if merge.settings.design.pairs:
        return ("rater", "item", *PAIR_ROLES)
    needed = {
        "condition": bool(merge.settings.design.conditions.levels),
        "dimension": not merge.settings.rubric.plain,
        "rating": True,
        "guess": "guess" in merge.reading.columns,
    }
    return ("rater", "item", "source", *(name for name in needed if needed[name]))


def _counting(merge: Merge, people: People, header: Sequence[str]) -> list[tuple[Any, ...]]:
    waiting: dict[str, dict[str, Rating]] = {}
    rows = []
    for work in merge.reading.ratings.works.values():
        rater = merge.rater(work)
        if work.status in SET_ASIDE or not people.counts(rater) or rater not in merge.names:
            continue
        if rater not in waiting:
            waiting[rater] = {r.topic: r for r in people.ratings.get(rater, ())}
        for given in work.given:
            if r := waiting[rater].pop(given.topic(merge.reading.responses), None):
                answer = r.scale[r.rating - 1] if r.rating else r.value
                cells = {"rater": merge.names[rater], "rating": answer, "choice": answer}
                cells |= {"first": r.source, "second": r.second_source}
                rows.append(tuple(cells[n] if n in cells else getattr(r, n) or "" for n in header))
    return rows


def _cautions(merge: Merge, after: Contents) -> Iterator[str]:
    before = merge.contents
    stood = len(before.every_rating) + len(merge.ratings)
    if change := len(after.every_rating) - stood:
        what = "count again" if change > 0 else "no longer count"
        yield f"Note: by this file's statuses, {abs(change):,} stored ratings {what}."
    if _is_seen(merge):
        yield (
            "Note: this file was imported before, and what it stored then stays. To read it with "
            "other codes or filters, take it back with --undo first."
        )
    outcomes = defaultdict(list)
    for submission in merge.submissions:
        for check, passed in submission.checks.items():
            outcomes[check].append(passed)
    for check, passes in outcomes.items():
        if len(passes) > 1 and not any(passes):
            yield f"Note: everyone failed the attention check '{check}'. Is its answer set rightly?"
    if merge.withdrawn:
        yield (
            f"Withdrew at the debriefing: {len(merge.withdrawn):,}. Only their ids are kept, and "
            "`payments` lists them. Delete their answers from the export, and on the platform."
        )
    for dimension in merge.settings.rubric.dimensions:
        values = [r.value or 0 for r in merge.ratings if r.dimension == dimension.name]
        low, high = dimension.bounds
        if dimension.slider and len(values) >= 10 and max(values) <= low + (high - low) / 10:
            yield (
                f"Note: no rating is above {max(values):g}, on {dimension.slider}. If the file has "
                "another scale, take it back with --undo, and correct the study's."
            )
    counting = {response.id for response in before.responses.values()}
    rated = {each for r in merge.ratings for each in zip(r.sources, r.responses, strict=True)}
    for source in sorted({source for source, response in rated if response not in counting}):
        yield f"Note: these ratings are of an earlier version of '{source}'. It now counts again."
    if merge.ratings and any(rating.simulated for rating in before.ratings):
        yield "Note: with real ratings in the study, reports leave out the simulated crowd."

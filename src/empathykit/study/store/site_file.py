"""The rating site's SQLite file, and what it holds as the study's usual records.

Like the journals, it names people by pseudonym only. Its `user_version` is the records' format.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from empathykit.errors import EmpathyKitError
from empathykit.study.records import (
    FORMAT,
    PLAIN,
    Rater,
    Rating,
    Submission,
    digest,
    pair_id,
    topic,
)
from empathykit.study.settings.rubric import Rubric
from empathykit.study.settings.slider import is_slider
from empathykit.study.store.submissions import SITE

if TYPE_CHECKING:
    from sqlite3 import Connection

SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS participants (
    rater TEXT PRIMARY KEY,
    list TEXT NOT NULL,
    scale TEXT NOT NULL,      -- JSON: the labels, or under a rubric those of each dimension
    consented TEXT NOT NULL,
    seen REAL NOT NULL,       -- their last step, in seconds since 1970
    quiz_tries INTEGER NOT NULL DEFAULT 0,
    trained INTEGER NOT NULL DEFAULT 0,
    finished TEXT
);
CREATE INDEX IF NOT EXISTS holds ON participants (list, finished, seen);
CREATE TABLE IF NOT EXISTS answers (
    rater TEXT NOT NULL,
    position INTEGER NOT NULL,  -- the screen, from 1
    rating INTEGER NOT NULL,    -- or a slider's value; under a rubric, on its first dimension
    seconds REAL NOT NULL,
    created TEXT NOT NULL,
    asked INTEGER,              -- of an attention check, which has none of the columns below
    id TEXT UNIQUE,
    item TEXT,
    source TEXT,
    response TEXT,
    PRIMARY KEY (rater, position)
);
CREATE TABLE IF NOT EXISTS dimensions (
    rater TEXT NOT NULL,
    position INTEGER NOT NULL,  -- of the answer whose ratings these are
    name TEXT NOT NULL,
    rating INTEGER NOT NULL,
    PRIMARY KEY (rater, position, name)
);
CREATE TABLE IF NOT EXISTS wrong_tries (
    rater TEXT PRIMARY KEY,
    form TEXT NOT NULL  -- JSON: their latest wrong try at the comprehension check
);
CREATE TABLE IF NOT EXISTS questionnaires (
    rater TEXT NOT NULL,
    name TEXT NOT NULL,
    answers TEXT NOT NULL,  -- JSON, each from 0
    score REAL,
    PRIMARY KEY (rater, name)
);
CREATE TABLE IF NOT EXISTS conditions (
    rater TEXT NOT NULL,
    response TEXT NOT NULL,
    name TEXT NOT NULL,  -- the condition under which they rated it
    PRIMARY KEY (rater, response)
);
CREATE TABLE IF NOT EXISTS pairs (
    rater TEXT NOT NULL,
    position INTEGER NOT NULL,  -- of an answer that is a choice
    source TEXT NOT NULL,       -- of the response that was shown second
    response TEXT NOT NULL,
    PRIMARY KEY (rater, position)
);
CREATE TABLE IF NOT EXISTS guesses (
    rater TEXT NOT NULL,
    response TEXT NOT NULL,
    author TEXT NOT NULL,  -- human or llm
    PRIMARY KEY (rater, response)
);
CREATE TABLE IF NOT EXISTS debriefings (
    rater TEXT PRIMARY KEY,
    withdraws INTEGER NOT NULL,  -- if so, the row lasts only until they are erased
    created TEXT NOT NULL
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_TABLES = re.findall(r"CREATE TABLE IF NOT EXISTS (\w+)", SCHEMA)


class Collected(NamedTuple):
    ratings: list[Rating]
    raters: list[Rater]
    submissions: list[Submission]
    withdrawing: list[str]  # at the debriefing, and not yet erased


class SiteFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def connect(self) -> "Connection":
        import sqlite3  # not for a study that has no site

        db = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync stops at the drive's cache
        db.execute("PRAGMA secure_delete = ON")
        return db

    def changed(self) -> float:
        """When it was last written. A mere reader makes an empty log."""
        times = [0.0]
        for path in (self.path, self.path.with_name(f"{self.path.name}-wal")):
            with suppress(FileNotFoundError):
                about = path.stat()
                times.append(about.st_mtime if about.st_size else 0)
        return max(times)

    def read(self) -> Collected:
        """One moment's picture, even while the site is writing."""
        with self._opened() as db:
            if db is None:
                return Collected([], [], [], [])
            db.execute("BEGIN")
            return _collected(db)

    def withdrawing(self) -> list[str]:
        with self._opened() as db:
            return [] if db is None else _withdrawing(db)

    def erase(self, rater: str) -> tuple[int, int]:
        """Remove a person from the file's very bytes. Returns their ratings and other rows."""
        with self._opened() as db:
            if db is None:
                return 0, 0
            db.execute("BEGIN IMMEDIATE")
            query = "SELECT position FROM answers WHERE asked IS NULL AND rater = ?"
            screens = [position for (position,) in db.execute(query, (rater,))]
            by_screen = _by_screen(db)
            ratings = sum(len(by_screen.get((rater, at), ())) or 1 for at in screens)
            erased = {
                table: db.execute(f"DELETE FROM {table} WHERE rater = ?", (rater,)).rowcount
                for table in _TABLES
                if _has(db, table)
            }
            db.execute("COMMIT")
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise EmpathyKitError(
                    f"Another program is reading {self.path}, so its log could not be emptied. "
                    "Close that program, and run `withdraw` again."
                )
            # A rating's dimensions, condition and second response are part of it.
            of_ratings = ("dimensions", "conditions", "pairs")
            parts = len(screens) + sum(erased.get(table, 0) for table in of_ratings)
            return ratings, sum(erased.values()) - parts

    @contextmanager
    def _opened(self) -> "Iterator[Connection | None]":
        if not self.path.exists():
            yield None
            return
        import sqlite3

        try:
            with closing(self.connect()) as db:
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise EmpathyKitError(
                        f"{self.path} is in a later format than {FORMAT}, the one that this "
                        "version of empathykit reads. Upgrade empathykit."
                    )
                yield db if version else None
        except sqlite3.DatabaseError as error:
            raise EmpathyKitError(
                f"{self.path} cannot be read ({error}). Check that the disk is not full, that "
                "its folder can be written to, and that no other program has locked it. Only if "
                "it is damaged, restore it from a backup."
            ) from None


def scales_text(rubric: Rubric) -> str:
    """What a participant's `scale` holds."""
    return json.dumps(rubric.scales[PLAIN] if rubric.plain else rubric.scales)


def _scales(text: str) -> dict[str, tuple[str, ...]]:
    stored = json.loads(text)
    scales = stored if isinstance(stored, dict) else {PLAIN: stored}
    return {dimension: tuple(labels) for dimension, labels in scales.items()}


def _has(db: "Connection", table: str) -> bool:
    """An older file lacks the later tables until it is served again."""
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone())


def _rows(db: "Connection", table: str) -> list[Any]:
    return db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall() if _has(db, table) else []


def _withdrawing(db: "Connection") -> list[str]:
    return [rater for rater, withdraws, _ in _rows(db, "debriefings") if withdraws]


def _by_screen(db: "Connection") -> dict[tuple[str, int], dict[str, Any]]:
    found: dict[tuple[str, int], dict[str, Any]] = {}
    for rater, position, name, rating in _rows(db, "dimensions"):
        found.setdefault((rater, position), {})[name] = rating
    return found


def _by_response(db: "Connection", table: str) -> defaultdict[str, dict[str, Any]]:
    """For each rater, what the table says of each response."""
    found = defaultdict[str, dict[str, Any]](dict)
    for rater, response, value in _rows(db, table):
        found[rater][response] = value
    return found


def _collected(db: "Connection") -> Collected:
    people = db.execute("SELECT rater, scale, consented, finished FROM participants").fetchall()
    labels = {text: _scales(text) for text in {person[1] for person in people}}
    scales = {rater: labels[scale] for rater, scale, _, _ in people}
    given: dict[str, dict[str, float]] = {rater: {} for rater in scales}
    checks: dict[str, dict[str, bool]] = {rater: {} for rater in scales}
    times: dict[str, float] = {}
    ratings = []
    by_screen = _by_screen(db)
    conditions, guesses = _by_response(db, "conditions"), _by_response(db, "guesses")
    pairs = {row[:2]: row[2:] for row in _rows(db, "pairs")}
    for rater, position, rating, seconds, created, asked, key, item, source, response in db.execute(
        "SELECT rater, position, rating, seconds, created, asked, id, item, source, response "
        "FROM answers ORDER BY rowid"
    ):
        if asked is not None:
            checks[rater][f"screen {position}"] = rating == asked
            continue
        times[rater] = times.get(rater, 0) + seconds
        condition = conditions[rater].get(response)
        second_source, second = pairs.get((rater, position), (None, None))
        shown = pair_id(response, second)
        for dimension, value in (by_screen.get((rater, position)) or {PLAIN: rating}).items():
            name, scale = topic(shown, dimension, condition), scales[rater][dimension]
            given[rater][name] = value
            ratings.append(
                Rating(
                    id=key if name == response else digest(rater, name),
                    created=created,
                    item=item,
                    source=source,
                    response=response,
                    second_source=second_source,
                    second_response=second,
                    rater=rater,
                    rater_kind="human",
                    dimension=dimension,
                    scale=scale,
                    rating=None if is_slider(scale) else value,
                    value=float(value) if is_slider(scale) else None,
                    condition=condition,
                    guess=guesses[rater].get(response),
                    seconds=seconds,
                    position=position,
                    batch=SITE,
                )
            )
    raters: dict[str, Rater] = {}
    for rater, name, answers, score, created in db.execute(
        "SELECT rater, name, answers, score, consented FROM questionnaires "
        "JOIN participants USING (rater) ORDER BY questionnaires.rowid"
    ):
        empty = Rater(id=rater, created=created, scores={}, answers={}, batch=SITE)
        raters.setdefault(rater, empty).answers[name] = tuple(json.loads(answers))
        raters[rater].scores.update({} if score is None else {name: score})
    submissions = [
        Submission(
            id=f"{SITE}-{rater}",
            created=consented,
            rater=rater,
            platform=SITE,
            status="submitted" if finished else "active",
            seconds=times.get(rater),
            checks=checks[rater],
            given=given[rater],
            batch=SITE,
        )
        for rater, _, consented, finished in people
    ]
    return Collected(ratings, list(raters.values()), submissions, _withdrawing(db))

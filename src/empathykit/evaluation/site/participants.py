"""Who has which list and how far they are. Each change can be repeated without effect."""

import json
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from empathykit.study.records import Kind, Response, digest, now


class Participant(NamedTuple):
    rater: str
    list: str
    scale: str  # the labels that they are offered, as JSON
    seen: float
    quiz_tries: int
    trained: bool
    finished: bool
    answered: int  # screens
    scales: frozenset[str]  # the questionnaires that they have answered
    guessed: int  # screens
    debriefed: bool
    withdraws: bool  # they asked to be erased at the debriefing, and have not been yet


def find(db: Connection, rater: str) -> Participant | None:
    row = db.execute(
        "SELECT list, scale, seen, quiz_tries, trained, finished IS NOT NULL,"
        " (SELECT count(*) FROM answers WHERE rater = :rater),"
        " (SELECT group_concat(name, ' ') FROM questionnaires WHERE rater = :rater),"
        " (SELECT count(*) FROM guesses WHERE rater = :rater),"
        " (SELECT withdraws FROM debriefings WHERE rater = :rater)"
        " FROM participants WHERE rater = :rater",
        {"rater": rater},
    ).fetchone()
    if row is None:
        return None
    code, scale, seen, tries, trained, finished, answered, scales, guessed, withdraws = row
    names = frozenset((scales or "").split())
    return Participant(
        rater,
        code,
        scale,
        seen,
        tries,
        bool(trained),
        bool(finished),
        answered,
        names,
        guessed,
        debriefed=withdraws is not None,
        withdraws=bool(withdraws),
    )


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM participants").fetchone()[0])


def holders(db: Connection, since: float) -> dict[str, int]:
    """For each list that was ever given out, how many finished it or were at work `since`."""
    return dict(
        db.execute(
            "SELECT list, sum(finished IS NOT NULL OR seen > ?) FROM participants GROUP BY list",
            (since,),
        )
    )


def enrol(db: Connection, rater: str, code: str, scale: str, at: float) -> None:
    db.execute(
        "INSERT INTO participants (rater, list, scale, consented, seen) VALUES (?, ?, ?, ?, ?)",
        (rater, code, scale, now(), at),
    )


def reenrol(db: Connection, rater: str, code: str, scale: str, at: float) -> None:
    """Only until their first rating."""
    db.execute(
        "UPDATE participants SET list = :code, scale = :scale, seen = :at WHERE rater = :rater"
        " AND NOT EXISTS (SELECT * FROM answers WHERE rater = :rater)",
        {"rater": rater, "code": code, "scale": scale, "at": at},
    )


def touch(db: Connection, rater: str, at: float) -> None:
    """Renews their hold on the list, and starts the clock for their next screen."""
    db.execute("UPDATE participants SET seen = ? WHERE rater = ?", (at, rater))


def unenrol(db: Connection, rater: str) -> None:
    """Only while they are in the tutorial, when nothing else is stored of them."""
    db.execute("DELETE FROM participants WHERE rater = ?", (rater,))
    db.execute("DELETE FROM wrong_tries WHERE rater = ?", (rater,))


def try_quiz(db: Connection, rater: str, form: Mapping[str, str], passed: bool) -> None:
    db.execute(
        "UPDATE participants SET quiz_tries = quiz_tries + 1, trained = ? WHERE rater = ?",
        (passed, rater),
    )
    if not passed:
        db.execute("REPLACE INTO wrong_tries VALUES (?, ?)", (rater, json.dumps(form)))


def wrong_try(db: Connection, rater: str) -> dict[str, str]:
    row = db.execute("SELECT form FROM wrong_tries WHERE rater = ?", (rater,)).fetchone()
    return dict(json.loads(row[0])) if row else {}


def answer_scale(
    db: Connection, rater: str, name: str, answers: Sequence[int], score: int | None
) -> None:
    db.execute(
        "INSERT INTO questionnaires VALUES (?, ?, ?, ?)", (rater, name, json.dumps(answers), score)
    )


def rate(db: Connection, who: Participant, rating: float, of: Response | int, at: float) -> None:
    """`of` is the response, or the rating that an attention check asked for."""
    about = (
        (of, None, None, None, None)
        if isinstance(of, int)
        else (None, digest(who.rater, of.id), of.item, of.source, of.id)
    )
    seconds = round(max(at - who.seen, 0), 3)
    db.execute(
        "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (who.rater, who.answered + 1, rating, seconds, now(), *about),
    )


def rate_dimensions(db: Connection, who: Participant, ratings: Mapping[str, float]) -> None:
    """Under a rubric, this goes with `rate`, in the same transaction."""
    rows = [(who.rater, who.answered + 1, *rating) for rating in ratings.items()]
    db.executemany("INSERT INTO dimensions VALUES (?, ?, ?, ?)", rows)


def note_condition(db: Connection, rater: str, response: str, condition: str) -> None:
    """This goes with `rate` too."""
    db.execute("INSERT INTO conditions VALUES (?, ?, ?)", (rater, response, condition))


def note_second(db: Connection, who: Participant, second: Response) -> None:
    """With this, the answer that `rate` stored is a choice between two responses."""
    row = (who.rater, who.answered + 1, second.source, second.id)
    db.execute("INSERT INTO pairs VALUES (?, ?, ?, ?)", row)


def guess(db: Connection, rater: str, response: str, author: Kind) -> None:
    db.execute("INSERT INTO guesses VALUES (?, ?, ?)", (rater, response, author))


def finish(db: Connection, rater: str) -> None:
    """Their list is filled, whether or not they go on to read a debriefing."""
    query = "UPDATE participants SET finished = ? WHERE rater = ? AND finished IS NULL"
    db.execute(query, (now(), rater))


def debrief(db: Connection, rater: str, withdraws: bool) -> None:
    db.execute("REPLACE INTO debriefings VALUES (?, ?, ?)", (rater, withdraws, now()))


def widen(db: Connection, rater: str, scale: str) -> None:
    """The rubric has gained a dimension since they began."""
    db.execute("UPDATE participants SET scale = ? WHERE rater = ?", (scale, rater))

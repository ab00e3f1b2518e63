"""The figures on the researcher's page. They are counts: no id and no rating is among them."""

from collections import Counter, defaultdict
from statistics import median

from empathykit.evaluation.site.session import Sessions

_COLUMNS = (
    "Lists",
    "Filled",
    "At work",
    "Free",
    "Finished",
    "Stopped",
    "Ratings",
    "Failed a check",
)


def progress_of(sessions: Sessions) -> dict[str, object]:
    offers, since = sessions.offers, sessions.holding_since()
    arms: dict[str, Counter[str]] = defaultdict(Counter)
    filled, held, minutes, wrong_tries = set(), set(), [], []
    for code, is_finished, seen, tries, ratings, failed, took in sessions.database.reader.execute(
        "SELECT list, finished IS NOT NULL, seen, quiz_tries - trained,"
        " max(count(response), (SELECT count(*) FROM dimensions AS d"
        " WHERE d.rater = participants.rater)), sum(asked != rating),"
        " (julianday(finished) - julianday(consented)) * 24 * 60"
        " FROM participants LEFT JOIN answers USING (rater) GROUP BY rater"
    ).fetchall():
        state = "Finished" if is_finished else "At work" if seen > since else "Stopped"
        arm = offers.lists[code].arm if code in offers.lists else "(list removed)"
        arms[arm].update({state: 1, "Ratings": ratings, "Failed a check": bool(failed)})
        wrong_tries.append(tries)
        if is_finished:
            filled.add(code)
            minutes.append(took)
        elif seen > since:
            held.add(code)
    for arm, codes in offers.arms.items():
        counts = (len(codes), len(filled.intersection(codes)), len(set(codes) - filled - held))
        arms[arm].update(dict(zip(("Lists", "Filled", "Free"), counts, strict=True)))
    rows = {arm: arms[arm] for arm in dict.fromkeys([*offers.arms, *arms])}
    is_by_source = all(each.arm == each.source for each in offers.standing.values())
    cells = {} if is_by_source else _cells(sessions)
    return {
        "arm": "Source" if is_by_source else "Arm",
        "cells": cells,
        "conditions": list(dict.fromkeys(name for counts in cells.values() for name in counts)),
        "debriefing": _debriefing(sessions) if offers.exchanges.misleads else None,
        "study": sessions.settings.design.title,
        "columns": _COLUMNS,
        "arms": rows,
        "total": sum(rows.values(), Counter[str]()),
        "minutes": median(minutes) if minutes else None,
        "retried": sum(map(bool, wrong_tries)),
        "told": sum(map(sessions.materials.tutorial.is_out_of_tries, wrong_tries)),
        "code": sessions.completion_code,
    }


def _debriefing(sessions: Sessions) -> dict[str, int]:
    stayed, untold = sessions.database.reader.execute(
        "SELECT (SELECT count(*) FROM debriefings WHERE NOT withdraws), count(DISTINCT rater)"
        " FROM answers WHERE rater NOT IN (SELECT rater FROM debriefings)"
    ).fetchone()
    return {"stayed": stayed, "withdrew": len(sessions.pseudonyms.owed()), "untold": untold}


def _cells(sessions: Sessions) -> dict[str, Counter[str | None]]:
    """For each source, how often its responses have been rated under each condition."""
    cells: dict[str, Counter[str | None]] = defaultdict(Counter)
    responses = sessions.offers.exchanges.responses
    shown = (pair for each in sessions.offers.standing.values() for pair in each.shown)
    for source, condition in sorted({(responses[r].source, name or "") for r, name in shown}):
        cells[source][condition or None] = 0
    for source, condition, count in sessions.database.reader.execute(
        "SELECT source, name, count(*) FROM answers LEFT JOIN conditions USING (rater, response)"
        " WHERE asked IS NULL GROUP BY source, name"
    ).fetchall():
        cells[source][condition] = count
    return dict(cells)

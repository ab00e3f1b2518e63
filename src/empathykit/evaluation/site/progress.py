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
        source = offers.lists[code].source if code in offers.lists else "(list removed)"
        arms[source].update({state: 1, "Ratings": ratings, "Failed a check": bool(failed)})
        wrong_tries.append(tries)
        if is_finished:
            filled.add(code)
            minutes.append(took)
        elif seen > since:
            held.add(code)
    for source, codes in offers.arms.items():
        counts = (len(codes), len(filled.intersection(codes)), len(set(codes) - filled - held))
        arms[source].update(dict(zip(("Lists", "Filled", "Free"), counts, strict=True)))
    rows = {source: arms[source] for source in dict.fromkeys([*offers.arms, *arms])}
    return {
        "study": sessions.settings.design.title,
        "columns": _COLUMNS,
        "arms": rows,
        "total": sum(rows.values(), Counter[str]()),
        "minutes": median(minutes) if minutes else None,
        "retried": sum(map(bool, wrong_tries)),
        "told": sum(map(sessions.materials.tutorial.is_out_of_tries, wrong_tries)),
        "code": sessions.completion_code,
    }

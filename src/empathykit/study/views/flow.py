"""The participant flow: everything that came in, what each reason removed, and what is left."""

from collections import Counter
from dataclasses import dataclass

from empathykit.study.store.submissions import SITE, UNFINISHED, VOID
from empathykit.study.views.exclusions import People


@dataclass(frozen=True)
class FlowStep:
    step: str
    participants: int
    ratings: int


def participant_flow(people: People) -> list[FlowStep]:
    """A person is counted once, under the reason that removed the last of their ratings."""
    contents = people.contents
    participants: Counter[str] = Counter()
    ratings: Counter[str] = Counter()
    for batch in contents.batches.values():
        if batch.kind == "withdrawal" and batch.details["ratings"]:
            participants["asked to be erased"] += 1
            ratings["asked to be erased"] += batch.details["ratings"]

    set_aside: dict[str, dict[str, str]] = {}  # rater -> topic -> reason
    reasons = UNFINISHED | VOID
    for submission in contents.submissions.values():
        if submission.given and (reason := reasons.get(submission.status)):
            topics = set_aside.setdefault(submission.rater, {})
            topics.update(dict.fromkeys(submission.given, reason))
    for rater, topics in set_aside.items():
        standing = {rating.topic for rating in people.ratings.get(rater, ())}
        lost = [reason for name, reason in topics.items() if name not in standing]
        ratings.update(lost)
        if not standing:
            participants[lost[-1]] += 1

    for rater, reason in people.left_out.items():
        if rater in people.ratings:
            participants[reason] += 1
            ratings[reason] += len(people.ratings[rater])
    for rater in filter(people.counts, people.ratings):
        if retired := len(people.ratings[rater]) - len(people.counted.get(rater, ())):
            participants["rated a retired source"] += rater not in people.counted
            ratings["rated a retired source"] += retired
    kept = [len(given) for given in people.counted.values()]
    if not kept and not ratings:
        return []
    first = "collected" if SITE in contents.batches else "imported"
    steps = [
        (first, len(kept) + participants.total(), sum(kept) + ratings.total()),
        *((reason, participants[reason], count) for reason, count in ratings.items()),
        ("analysed", len(kept), sum(kept)),
    ]
    return [FlowStep(step[0].upper() + step[1:], persons, count) for step, persons, count in steps]

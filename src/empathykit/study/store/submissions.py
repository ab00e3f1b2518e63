"""What the platforms say of people's work, once every export has had its say."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from empathykit.study.records import Kind, Rating, Submission, split_topic

PROLIFIC = "Prolific"
MTURK = "MTurk"
SITE = "site"  # the kit's own rating site, as a platform and as the id of its batch

# Work that the platform it was done on has set aside, and the reason in plain words.
VOID = {
    "rejected": "rejected on the platform",
    "spam": "marked as spam",
    "cancelled": "cancelled annotation",
}
UNFINISHED = {"unfinished": "did not finish"}
# Prolific speaks of people, not of their ratings, which arrive from elsewhere.
UNPAID = {
    "rejected": "rejected on Prolific",
    "returned": "returned on Prolific",
    "timed out": "timed out on Prolific",
    "screened out": "screened out on Prolific",
}
PAID = ("approved", "partially approved")
# A place that is held and not yet started, and a submission that Prolific cannot place.
NO_OUTCOME = ("reserved", "unknown")

_DECIDED = 2
_STAGES = {"unfinished": 0, "active": 0, "timed out": 0.5, "submitted": 1}  # late work is taken
_STAGES |= dict.fromkeys(NO_OUTCOME, -1)


def merged(log: Iterable[Submission]) -> dict[str, Submission]:
    """The present state of each submission.

    A status stands until one that was never seen before, and is at least as final, replaces it.
    So a rejection takes effect, and an older export imported afterwards does not lift it.
    """
    state: dict[str, Submission] = {}
    seen = set()
    for new in log:
        old = state.get(new.id)
        if old is None:
            state[new.id] = new
        else:
            is_news = (new.id, new.status) not in seen and _stage(new) >= _stage(old)
            fuller, other = (new, old) if _stage(new) >= min(_stage(old), 1) else (old, new)
            state[new.id] = replace(
                old,
                status=new.status if is_news else old.status,
                consent_withdrawn=old.consent_withdrawn or new.consent_withdrawn,
                seconds=other.seconds if fuller.seconds is None else fuller.seconds,
                checks=fuller.checks or other.checks,
                given=fuller.given or other.given,
                guesses=fuller.guesses or other.guesses,
                blanks=fuller.blanks or other.blanks,
            )
        seen.add((new.id, new.status))
    return state


def _stage(submission: Submission) -> float:
    return _STAGES.get(submission.status, _DECIDED)


def is_sound(submission: Submission) -> bool:
    """Whether it is finished work that its platform has not set aside."""
    return submission.status not in VOID and submission.status not in UNFINISHED


def with_guesses(
    ratings: list[Rating], log: Iterable[Submission], state: Mapping[str, Submission]
) -> list[Rating]:
    """Imported guesses are kept with the submission, since they may come after the ratings do.

    As with ratings, a person's first stands.
    """
    guesses: dict[tuple[str, str, str | None], Kind] = {}
    for each in log:
        if each.guesses and each.platform != SITE and is_sound(state[each.id]):
            for name, kind in each.guesses.items():
                response, _, condition = split_topic(name)
                guesses.setdefault((each.rater, response, condition), kind)
    if not guesses:
        return ratings
    return [
        replace(r, guess=guess) if (guess := guesses.get((r.rater, r.response, r.condition))) else r
        for r in ratings
    ]


def voided(submissions: Iterable[Submission]) -> dict[tuple[str, str, float | None], str]:
    """Why a rater's rating of a response is void, unless they gave it again in sound work.

    That work must be on the same platform: a copy in another file is the same rating still.
    """
    every = list(submissions)
    void = {
        (s.platform, s.rater, *given): VOID[s.status]
        for s in every
        if s.status in VOID
        for given in s.given.items()
    }
    for submission in filter(is_sound, every) if void else ():
        for given in submission.given.items():
            void.pop((submission.platform, submission.rater, *given), None)
    return {key[1:]: reason for key, reason in void.items()}

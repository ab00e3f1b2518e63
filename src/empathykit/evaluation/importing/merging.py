"""What a reading adds to a study. A person's first rating of a response stands."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from empathykit.evaluation import questionnaire
from empathykit.evaluation.importing.participants import PersonWork
from empathykit.evaluation.importing.reading import Reading
from empathykit.evaluation.importing.sheet import SET_ASIDE, WITHDREW
from empathykit.progress import counted
from empathykit.study.records import (
    HUMAN,
    PLAIN,
    Pair,
    Rater,
    Rating,
    Response,
    Submission,
    digest,
    now,
    split_topic,
    subject_of,
    topic,
)
from empathykit.study.settings import Settings
from empathykit.study.settings.slider import is_slider
from empathykit.study.store.contents import Contents
from empathykit.study.store.pseudonyms import Pseudonyms
from empathykit.study.store.submissions import PROLIFIC, is_sound
from empathykit.study.views.exclusions import NO_CONSENT, People

ERASED = "the participant asked to be erased"
DIFFERS = "differs from the rater's first rating of that response, which stands"
ANOTHER_ID = "already stored under another id for its rater"


def person_rating(
    rater: str,
    response: Response | Pair,
    rating: float,
    scale: Sequence[str],
    batch: str,
    simulated: bool = False,
    created: str = "",
    dimension: str = PLAIN,
    condition: str | None = None,
) -> Rating:
    return Rating(
        id=digest(rater, topic(response.id, dimension, condition)),
        created=created or now(),
        **subject_of(response),
        rater=rater,
        rater_kind="human",
        dimension=dimension,
        scale=tuple(scale),
        rating=None if is_slider(scale) else int(rating),
        value=float(rating) if is_slider(scale) else None,
        condition=condition,
        simulated=simulated or None,
        batch=batch,
    )


def passed_over(settings: Settings, contents: Contents) -> list[Rating]:
    """Ratings that an import passed over for an earlier one, which is now undone or rejected."""
    responses = {response.id: response for response in contents.every_response}
    standing = {(rating.rater, rating.topic) for rating in contents.every_rating}
    scales, revived = settings.rubric.scales, []
    for submission in filter(is_sound, contents.submission_log):
        rater, batch = submission.rater, submission.batch
        for name, value in submission.given.items():
            if (rater, name) not in standing and (rater, name, value) not in contents.voided:
                standing.add((rater, name))
                shown, dimension, condition = split_topic(name)
                if labels := scales.get(dimension):
                    of = responses.get(shown) or Pair(*(responses[r] for r in shown.split("+")))
                    revived.append(
                        person_rating(
                            rater, of, value, labels, batch, False, "", dimension, condition
                        )
                    )
    return revived


@dataclass
class Merge:
    """The records to add, and what became of every row."""

    settings: Settings
    contents: Contents
    reading: Reading
    pseudonyms: Pseudonyms
    batch: str

    ratings: list[Rating] = field(default_factory=list)
    revived: list[Rating] = field(default_factory=list)  # of earlier imports
    raters: dict[str, Rater] = field(default_factory=dict)
    submissions: list[Submission] = field(default_factory=list)
    assignments: dict[str, dict[str, str]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # pseudonym -> the id in the file
    dropped: Counter[str] = field(default_factory=Counter)  # reason -> rows
    skipped: Counter[str] = field(default_factory=Counter)  # reason -> ratings, in kept rows
    prolific_dropped: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    withdrawn: dict[str, str] = field(default_factory=dict)  # like `names`: at the debriefing

    def __post_init__(self) -> None:
        self._now = now()
        self._erased = self.pseudonyms.withdrawn()
        people = [rating for rating in self.contents.every_rating if rating.evaluator == HUMAN]
        self._known = {rating.rater for rating in people}
        found = self.reading.ratings

        self.withdrawn = {
            self.rater(work): work.participant
            for work in found.works.values()
            if work.status == WITHDREW
        }
        self._take_prolific()
        self._no_consent = {
            rater
            for rater, reason in People(self.settings, self._so_far()).barred.items()
            if reason == NO_CONSENT
        }
        works = [(work, self._refusal(work)) for work in found.works.values()]
        taken = [work for work, refusal in works if not refusal]
        # Statuses come first, since they decide which of the stored ratings still stand.
        self.submissions += [self._submission(work) for work in taken if _has_details(work)]
        contents = self._so_far()
        if contents.voided != self.contents.voided:
            self.revived = [
                rating
                for rating in passed_over(self.settings, contents)
                if rating.batch != self.batch
            ]
            contents = contents.plus(self.revived)
        self._take_ratings(works, contents)
        self._take_answers(taken)
        self.dropped = found.dropped + self.dropped
        self.skipped += Counter(
            {"shown but not rated": found.blanks, "left out by --skip": found.skipped}
        )

    def rater(self, work: PersonWork) -> str:
        """What `export` wrote has pseudonyms already; hashing them again would double it."""
        name = work.participant
        is_pseudonym = name in self._known or self._is_erased(name)
        return name if is_pseudonym else self.pseudonyms.of(name)

    def _is_erased(self, rater: str) -> bool:
        return bool(self._erased) and self.pseudonyms.mark(rater) in self._erased

    def _so_far(self) -> Contents:
        return (
            self.contents.plus(submissions=self.submissions) if self.submissions else self.contents
        )

    def _refusal(self, work: PersonWork) -> str | None:
        rater = self.rater(work)
        if self._is_erased(rater) or rater in self.withdrawn:
            return ERASED
        if work.platform != PROLIFIC and rater in self._no_consent:
            return NO_CONSENT
        # One export may name a rater by number, and another by email.
        earlier = self.contents.submissions.get(self._id(work)) if work.key else None
        if earlier and earlier.rater != rater:
            return ANOTHER_ID
        self.names.setdefault(rater, work.participant)
        return None

    def _id(self, work: PersonWork) -> str:
        return work.id(self.pseudonyms, self.rater(work))

    def _submission(self, work: PersonWork) -> Submission:
        responses = self.reading.responses
        given = {g.topic(responses): g.answer for g in work.given[::-1] if g.key in responses}
        guesses = {
            topic(responses[key].id, PLAIN, condition): kind
            for (key, condition), kind in work.guesses.items()
            if key in responses
        }
        blanks = [
            topic(response.id, dimension, condition)
            for (item, source, *second), dimension, condition in work.skipped()
            if not second and (response := self.contents.responses.get((item, source)))
        ]
        if work.ids:
            self.assignments[self._id(work)] = {"rater": self.rater(work), **work.ids}
        return Submission(
            id=self._id(work),
            created=self._now,
            rater=self.rater(work),
            platform=work.platform,
            status=work.status,
            consent_withdrawn=work.consent_withdrawn or None,
            seconds=work.seconds,
            checks=work.checks,
            given=given,
            guesses=guesses or None,
            blanks=tuple(sorted(blanks)) or None,
            batch=self.batch,
        )

    def _take_prolific(self) -> None:
        for work in self.reading.prolific:
            if work is None:
                self.prolific_dropped["no participant id"] += 1
            elif refusal := self._refusal(work):
                self.prolific_dropped[refusal] += 1
            else:
                self.submissions.append(self._submission(work))

    def _take_ratings(self, works: list[tuple[PersonWork, str | None]], contents: Contents) -> None:
        scales, responses = self.settings.rubric.scales, self.reading.responses
        stored: dict[str, dict[str, float | None]] = {rater: {} for rater in self.names}
        for rating in contents.every_rating:
            if rating.rater in stored:
                stored[rating.rater][rating.topic] = rating.answer
        new: dict[str, dict[str, float]] = {}
        kept = bytearray(self.reading.ratings.rows)
        passed: list[tuple[int, str]] = []  # row and reason
        for work, refusal in counted(works, "Comparing with what is stored"):
            if work.status in SET_ASIDE:
                continue
            rater = self.rater(work)
            old, added, overlaps = stored.get(rater, {}), new.setdefault(rater, {}), False
            for row, key, dimension, condition, value in work.given:
                response, scale = responses[key], scales[dimension]
                name = topic(response.id, dimension, condition)
                earlier = added.get(name, old.get(name))
                void = contents.voided.get((rater, name, value))
                overlaps = overlaps or name in old or void is not None
                if reason := refusal or void:
                    passed.append((row, reason))
                elif earlier is None:
                    kept[row], added[name] = True, value
                    self.ratings.append(
                        person_rating(
                            rater,
                            response,
                            value,
                            scale,
                            self.batch,
                            False,
                            self._now,
                            dimension,
                            condition,
                        )
                    )
                elif earlier != value:
                    passed.append((row, DIFFERS))
                else:
                    passed.append(
                        (row, "already stored" if name in old else "repeated in the file")
                    )
            if overlaps and not refusal and not _has_details(work):
                self.submissions.append(self._submission(work))  # for `undo` to fall back on

        self.kept = sum(kept)
        self.skipped.update(reason for row, reason in passed if kept[row])
        by_row = {row: reason for row, reason in passed if not kept[row]}
        by_row |= {row: reason for row, reason in passed if not kept[row] and reason == DIFFERS}
        self.dropped.update(by_row.values())

    def _take_answers(self, works: list[PersonWork]) -> None:
        for work in works:
            if len(work.answers) == questionnaire.ITEMS:
                rater = self.rater(work)
                answers = tuple(work.answers[item] for item in range(questionnaire.ITEMS))
                scores = {"teq": float(questionnaire.total(answers))}
                record = Rater(id=rater, scores=scores, answers={"teq": answers}, batch=self.batch)
                self.raters.setdefault(rater, record)
        partial = {self.rater(work) for work in works if work.answers} - self.raters.keys()
        if partial:
            self.reading.notes.append(
                f"Raters with no questionnaire score, since they left items out: {len(partial):,}."
            )


def _has_details(work: PersonWork) -> bool:
    """Whether there is more to know of it than its ratings."""
    is_timed = work.seconds is not None
    has_more = work.key or work.checks or work.guesses or work.skipped()
    return bool(has_more) or is_timed or work.status != "submitted"

"""Whether a rating counts, and why not. It is worked out afresh from the records and the rules.

`Contents` has already dropped the records that no longer stand: failures, undone imports, rejected
work and old versions. All that depends on who gave a rating is decided here, and nowhere else.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from empathykit.study.records import HUMAN, SIMULATED, Rating, Submission
from empathykit.study.settings import Settings
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import NO_OUTCOME, PAID, PROLIFIC, UNPAID, is_sound

NO_CONSENT = "withdrew consent on Prolific"

# Fewer equal ratings than this are too likely by chance to be called straight-lining.
_SHORTEST_LINE = 5


def _screens(given: list[Rating]) -> int:
    return len({(each.shown, each.condition) for each in given})


@dataclass
class People:
    """The real people in a study."""

    settings: Settings
    contents: Contents

    @cached_property
    def ratings(self) -> dict[str, list[Rating]]:
        """Each person's ratings, before anyone is left out.

        Those of retired sources are here too, so retiring changes nobody's pay or exclusion.
        """
        found, retired = defaultdict(list), self.contents.retired_responses
        earlier = [r for r in self.contents.every_rating if not retired.isdisjoint(r.responses)]
        for rating in (*self.contents.ratings, *earlier):
            if rating.evaluator == HUMAN:
                found[rating.rater].append(rating)
        return dict(found)

    @cached_property
    def on_prolific(self) -> dict[str, Submission]:
        """Each person's best Prolific submission: one can return a study and finish another."""
        listed = [s for s in self.contents.submissions.values() if s.platform == PROLIFIC]

        def rank(s: Submission) -> tuple[bool, ...]:
            return (
                s.status not in NO_OUTCOME,
                s.status not in UNPAID,
                not s.consent_withdrawn,
                s.status == "submitted",
                s.status in PAID,
            )

        best = {submission.rater: submission for submission in sorted(listed, key=rank)}
        return {submission.rater: best[submission.rater] for submission in listed}

    @cached_property
    def barred(self) -> dict[str, str]:
        """Those whom Prolific's export rules out. No analysis sees them."""
        kept = ("timed out",) if self.settings.design.exclusions.keep_timed_out else ()
        return {
            rater: NO_CONSENT if submission.consent_withdrawn else UNPAID[submission.status]
            for rater, submission in self.on_prolific.items()
            if submission.consent_withdrawn
            or (submission.status in UNPAID and submission.status not in kept)
        }

    @cached_property
    def excluded(self) -> dict[str, str]:
        """Those whom the study's own rules leave out, each under the first rule that applies."""
        found: dict[str, str] = {}
        for reason, raters in self._rules():
            for rater in raters:
                if rater in self.ratings and rater not in self.barred:
                    found.setdefault(rater, reason)
        return found

    @cached_property
    def left_out(self) -> dict[str, str]:
        return self.barred | self.excluded

    def counts(self, rater: str) -> bool:
        return rater not in self.left_out

    @cached_property
    def counted(self) -> dict[str, list[Rating]]:
        """The people whose ratings count, with those ratings."""
        retired = set(self.contents.retired)
        return {
            rater: current
            for rater, given in self.ratings.items()
            if self.counts(rater)
            and (current := [r for r in given if retired.isdisjoint(r.sources)])
        }

    @cached_property
    def admitted(self) -> list[Rating]:
        """Every evaluator's ratings, less those of the barred. The excluded are still here."""
        return [rating for rating in self.contents.ratings if rating.rater not in self.barred]

    def to_analyse(self, with_excluded: bool = False) -> list[Rating]:
        """People's and judges' ratings. A simulated crowd's count until a real person rates."""
        if not self.ratings:
            return self.contents.ratings
        real = [rating for rating in self.admitted if rating.evaluator != SIMULATED]
        return real if with_excluded else [rating for rating in real if self.counts(rating.rater)]

    @cached_property
    def work(self) -> dict[str, list[Submission]]:
        """Each person's sound submissions on the first platform that they came from.

        The same ratings can arrive again from another, and must not be timed or checked twice.
        """
        found: dict[str, list[Submission]] = defaultdict(list)
        for submission in self.contents.submissions.values():
            is_telling = submission.seconds is not None or submission.checks
            if is_telling and submission.platform != PROLIFIC and is_sound(submission):
                earlier = found[submission.rater]
                if not earlier or earlier[0].platform == submission.platform:
                    earlier.append(submission)
        return dict(found)

    @cached_property
    def failed_checks(self) -> dict[str, int]:
        return {
            rater: sum(not passed for s in work for passed in s.checks.values())
            for rater, work in self.work.items()
            if any(s.checks for s in work)
        }

    @cached_property
    def pace(self) -> dict[str, tuple[str, float]]:
        """The platform that timed each person, and their seconds per rating."""
        found = {}
        for rater in self.ratings.keys() & (self.work.keys() | self.on_prolific.keys()):
            timed = [s for s in self.work.get(rater, ()) if s.seconds is not None and s.given]
            if timed:
                seconds = sum(s.seconds or 0 for s in timed)
                found[rater] = timed[0].platform, seconds / sum(len(s.given) for s in timed)
            elif (whole := self.on_prolific.get(rater)) and whole.seconds is not None:
                found[rater] = PROLIFIC, whole.seconds / len(self.ratings[rater])
        return found

    def in_several_arms(self, factor: Literal["source", "condition"] = "source") -> list[str]:
        """Those who saw several levels of a factor that is to vary between people."""
        design = self.settings.design
        if (design.sources if factor == "source" else design.conditions).vary == "within":
            return []
        return [
            rater
            for rater, given in self.ratings.items()
            if len({getattr(each, factor) for each in given}) > 1
        ]

    def incomplete(self) -> list[str]:
        """Someone who finished a list is complete, however short it was."""
        wanted = self.settings.design.crowd.responses_per_rater
        short = {rater: given for rater, given in self.ratings.items() if _screens(given) < wanted}
        lists = {frozenset(each.shown) for each in self.contents.lists} if short else set()
        return [
            rater
            for rater, given in short.items()
            if frozenset((each.shown, each.condition) for each in given) not in lists
        ]

    def straight_lining(self) -> list[str]:
        """Under a rubric, those who never varied on any dimension."""
        return [
            rater
            for rater, given in self.ratings.items()
            if _screens(given) >= _SHORTEST_LINE
            and len({(each.dimension, each.answer) for each in given})
            == len({each.dimension for each in given})
        ]

    def _rules(self) -> Iterator[tuple[str, list[str]]]:
        rules, pairs = self.settings.design.exclusions, self.settings.design.pairs
        if most := rules.failed_checks:
            what = "an attention check" if most == 1 else f"{most} or more attention checks"
            yield f"failed {what}", [r for r, count in self.failed_checks.items() if count >= most]
        if share := rules.faster_than:
            yield f"took under {share * 100:g}% of the median time", self._faster_than(share)
        if rules.straight_lining:
            same = "always gave the same answer" if pairs else "gave every response the same rating"
            yield same, self.straight_lining()
        if rules.incomplete:
            wanted = self.settings.design.crowd.responses_per_rater
            yield (
                f"rated fewer than {wanted} {'pairs' if pairs else 'responses'}",
                self.incomplete(),
            )
        if rules.several_sources:
            yield "rated more than one source", self.in_several_arms()

    def _faster_than(self, share: float) -> list[str]:
        """Both per rating and per response: people may have been asked more dimensions or fewer."""
        per_response = {
            rater: (clock, seconds * (len(given) / _screens(given)))
            for rater, (clock, seconds) in self.pace.items()
            if (given := self.ratings[rater])
        }
        also = set(self._under_median(share, per_response))
        return [rater for rater in self._under_median(share, self.pace) if rater in also]

    def _under_median(self, share: float, pace: dict[str, tuple[str, float]]) -> list[str]:
        """Platforms time different things, so each has its given median."""
        paces = defaultdict(list)
        for rater, (platform, seconds) in pace.items():
            if rater not in self.barred:
                paces[platform].append(seconds)
        if not paces:
            return []
        from statistics import median  # slow to import, and `status` comes this way

        limits = {platform: share * median(times) for platform, times in paces.items()}
        return [r for r, (clock, seconds) in pace.items() if seconds < limits.get(clock, 0)]

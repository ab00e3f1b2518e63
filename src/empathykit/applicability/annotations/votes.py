"""Several labels of one query, as one: a model's passes, or several people."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

PEOPLE = "people"


@dataclass(frozen=True)
class Vote:
    applicable: bool | None  # None where neither label has a majority
    cues: tuple[str, ...] = ()
    agreeing: int = 1  # how many gave the commoner label
    given: int = 1  # out of how many
    probability: float | None = None

    @property
    def stability(self) -> float:
        return self.agreeing / self.given


Votes = dict[str, Vote]  # by query


def majority(votes: Sequence[Vote], asked: int = 0) -> Vote:
    """Needs more than half of those `asked`, so that failed passes never decide a label.

    Its cues are those that over half of the majority gave, or else the commonest.
    """
    label, count = Counter(vote.applicable for vote in votes).most_common(1)[0]
    if 2 * count <= max(asked, len(votes)):
        return Vote(None, (), count, len(votes))
    cited = Counter(cue for vote in votes if vote.applicable == label for cue in vote.cues)
    needed = min(count // 2 + 1, max(cited.values(), default=0))
    cues = tuple(sorted(cue for cue, times in cited.items() if times >= needed))
    return Vote(label, cues, count, len(votes), votes[0].probability)


def consensus(people: Sequence[Votes]) -> Votes:
    """The majority of those who labelled each query. Two people must agree."""
    given: dict[str, list[Vote]] = {}
    for person in people:
        for query, vote in person.items():
            given.setdefault(query, []).append(vote)
    return {query: majority(votes) for query, votes in given.items()}


def decided(votes: Votes) -> dict[str, bool]:
    return {query: vote.applicable for query, vote in votes.items() if vote.applicable is not None}

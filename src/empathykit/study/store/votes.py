"""Turns a judge's repeated ratings of a response into the one that counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median

from msgspec.structs import replace

from empathykit.study.records import Rating

Question = tuple[str | None, str]


def question_of(rating: Rating) -> Question:
    """What a judge's repeats have in common."""
    return rating.recipe, rating.topic


def repeats_of(ratings: Iterable[Rating]) -> dict[Question, list[Rating]]:
    """Judges' ratings by what was asked, in the order of their repeats."""
    groups = defaultdict(list)
    for rating in ratings:
        if rating.recipe and not rating.reverse:
            groups[question_of(rating)].append(rating)
    return {key: sorted(repeats, key=lambda r: r.repeat or 0) for key, repeats in groups.items()}


def voted(ratings: Iterable[Rating]) -> list[Rating]:
    """People's ratings as they are, and one of each judge for each topic."""
    votes = [rating for rating in ratings if not rating.reverse]
    if not any(rating.repeat for rating in votes):
        return votes
    groups = repeats_of(votes)
    return [
        _majority(groups[question_of(rating)]) if rating.recipe else rating
        for rating in votes
        if not rating.recipe or rating is groups[question_of(rating)][0]
    ]


def _majority(repeats: Sequence[Rating]) -> Rating:
    """A tie goes to the label nearest the mean, then to the earliest: never always up or down.

    On a slider, the repeats' median counts.
    """
    if repeats[0].value is not None:
        return replace(repeats[0], value=median(rating.value or 0 for rating in repeats))
    counts = Counter(rating.rating for rating in repeats)
    mean = fmean(rating.rating or 0 for rating in repeats)
    winner = min(repeats, key=lambda r: (-counts[r.rating], abs((r.rating or 0) - mean)))
    shares = [rating.probabilities for rating in repeats if rating.probabilities]
    if len(shares) < 2:
        return winner
    return replace(
        winner,
        probabilities=tuple(round(fmean(column), 6) for column in zip(*shares, strict=True)),
        label_mass=round(fmean(r.label_mass or 0 for r in repeats if r.probabilities), 6),
    )

"""What a judge's own ratings show of it, before any comparison with people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from statistics import fmean, median
from typing import Literal

from empathykit.study.records import Rating, pair_id
from empathykit.study.store.votes import question_of, repeats_of, voted

Check = Callable[[Sequence[Rating]], str | None]

_NEARLY_ALL = 0.9
_ENOUGH = 20  # ratings, to say that a judge keeps to one label
_LOW_MASS = 0.5


def checks(ratings: Iterable[Rating], *further: Check) -> list[str]:
    """Sentences on one version of one judge, with those of any `further` checks."""
    tests: list[Check] = [lambda given: one_label(voted(given)), _low_mass, _retest]
    tests += [_label_order, *further]
    return by_dimension((rating for rating in ratings if not rating.failure), tests)


def by_dimension(ratings: Iterable[Rating], tests: Sequence[Check]) -> list[str]:
    groups = defaultdict(list)
    for rating in ratings:
        groups[rating.dimension].append(rating)
    return [
        f"{dimension}: {sentence}" if len(groups) > 1 else sentence
        for dimension, given in groups.items()
        for sentence in (test(given) for test in tests)
        if sentence
    ]


def one_label(votes: Sequence[Rating]) -> str | None:
    if len(votes) < _ENOUGH:
        return None
    ((answer, count),) = Counter(vote.answer or 0 for vote in votes).most_common(1)
    if count < _NEARLY_ALL * len(votes):
        return None
    label = votes[0].scale[int(answer) - 1] if votes[0].value is None else f"{answer:g}"
    if votes[0].second_response:
        return (
            f"It gives nearly one verdict: {label} in {count:,} of {len(votes):,} choices, so it "
            "can hardly tell sources apart."
        )
    return (
        f"It gives nearly one label: {label} for {count:,} of {len(votes):,} responses, so it can "
        "hardly tell sources apart."
    )


def _low_mass(ratings: Sequence[Rating]) -> str | None:
    masses = [rating.label_mass for rating in ratings if rating.label_mass is not None]
    if not masses or median(masses) >= _LOW_MASS:
        return None
    return (
        f"Only {median(masses):.0%} of its probability falls on the labels (median), so it would "
        "mostly write something else. Try another template."
    )


def _retest(ratings: Sequence[Rating]) -> str | None:
    repeated = [given for given in repeats_of(ratings).values() if len(given) > 1]
    if not (groups := [[rating.answer or 0 for rating in given] for given in repeated]):
        return None
    if ratings[0].value is not None:
        gap = fmean(fmean(abs(a - b) for a, b in combinations(group, 2)) for group in groups)
        alpha = _alpha(groups, "interval")
        return f"Test-retest: two repeats differ by {gap:.3g} points on average ({alpha})."
    same = fmean(fmean(a == b for a, b in combinations(group, 2)) for group in groups)
    unanimous = sum(len(set(group)) == 1 for group in groups)
    unit = "choices" if ratings[0].second_response else "responses"
    return (
        f"Test-retest: two repeats give the same label {same:.1%} of the time, and all agree on "
        f"{unanimous:,} of {len(groups):,} {unit} ({_alpha(groups, 'ordinal')})."
    )


def _alpha(groups: Sequence[Sequence[float]], level: Literal["ordinal", "interval"]) -> str:
    from empathykit.stats.agreement import krippendorff_alpha

    if len({rating for group in groups for rating in group}) < 2:
        return "Krippendorff's alpha is undefined, since the label never varies"
    most = max(map(len, groups))
    table = [[*group, *[None] * (most - len(group))] for group in groups]
    # Alpha needs two items. The repeats of one alone differ exactly as much as chance has them.
    alpha = krippendorff_alpha(table, level).value or 0
    return f"{level} Krippendorff's alpha {alpha:.2f}"


def _label_order(ratings: Sequence[Rating]) -> str | None:
    """Against the first repeat, not the vote, so that chance moves both sides alike."""
    first = {key: given[0].rating or 0 for key, given in repeats_of(ratings).items()}
    moves = [
        (rating.rating or 0) - first[question_of(rating)]
        for rating in ratings
        if rating.reverse and question_of(rating) in first
    ]
    if not moves:
        return None
    up, down = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
    words = f"Label order: reversed, {len(moves) - up - down:,} of {len(moves):,} ratings stay"
    if not up + down:
        return f"{words} the same."
    return f"{words} the same, {up:,} rise and {down:,} fall {_sign_test(up, down, 'labels')}"


def reply_order(ratings: Sequence[Rating]) -> str | None:
    """A verdict holds if the two orders' positions on the scale mirror each other."""
    votes = {vote.shown: vote for vote in voted(ratings) if vote.second_response}
    leans = [
        (vote.rating or 0) + (swapped.rating or 0) - len(vote.scale) - 1
        for vote in votes.values()
        if (swapped := votes.get(pair_id(*vote.responses[::-1]))) and vote.shown < swapped.shown
    ]
    if not leans:
        return None
    first, second = sum(lean > 0 for lean in leans), sum(lean < 0 for lean in leans)
    words = (
        f"Order: {first + second:,} of {len(leans):,} verdicts flip when the replies swap places"
    )
    if not first + second:
        return f"{words}."
    return (
        f"{words}: {first:,} toward the reply shown first, and {second:,} toward the second "
        + _sign_test(first, second, "replies")
    )


def _sign_test(one_way: int, other_way: int, ordered: str) -> str:
    from scipy.stats import binomtest

    p = binomtest(one_way, one_way + other_way).pvalue
    test = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    verdict = f" The order of the {ordered} moves this judge." if p < 0.05 else ""
    return f"(sign test, {test}).{verdict}"

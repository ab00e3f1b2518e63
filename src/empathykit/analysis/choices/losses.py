"""The choices and replies that were asked for and not given, and each conclusion at its worst."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from empathykit.analysis.choices.agreement import ChoiceAgreement, votes_of, with_people
from empathykit.analysis.choices.favoring import ChoiceJudges
from empathykit.analysis.choices.results import Preferences, WinRate
from empathykit.analysis.choices.table import PEOPLE, Choices, by_evaluator, by_side
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.missing import Missing, count_missing
from empathykit.analysis.missing.losses import Losses, Tally, by_group
from empathykit.analysis.missing.worst_cases import (
    Conclusion,
    WorstCase,
    favoring_cases,
    worst_of,
)
from empathykit.analysis.rows import or_nan, records
from empathykit.render.words import verdict
from empathykit.study.settings.plan import Plan

WIN_RATE = "win rate"
_UNMOVED = 1e-6  # standard errors
_BY_SIGN = {1: "clearly above half", 0: "not clear", -1: "clearly below half"}


def losses_of(
    choices: Choices,
    plan: Plan,
    found: dict[str, Preferences],
    tests: Sequence[FavoringTest],
    agreement: Sequence[ChoiceAgreement],
) -> Losses | None:
    """`found` has each evaluator's results, by its name."""
    asked = choices.asked
    replies = [] if choices.responses is None else count_missing(choices.responses, "source")
    if not (asked["choice"].hasnans or any(row.missing for row in replies)):
        return None
    cases = [
        case
        for name, rows in by_evaluator(asked)
        if name in found
        for case in _of_win_rates(choices, rows, found[name], replies)
    ]
    if (answered := asked[asked["rater"].isin(choices.counted["rater"])])["choice"].hasnans:
        extremes = partial(_favoring_extremes, replace(choices, frame=answered), plan)
        cases += [case for case in favoring_cases(tests, extremes) if case.moves > _UNMOVED]
        cases += _of_agreement(asked, agreement)
    return Losses(replies, list(_tallies(asked, plan.baseline)), cases, "choice")


def losses_in_agreement(choices: Choices, agreement: Sequence[ChoiceAgreement]) -> Losses | None:
    if not (tallies := list(_tallies(choices.asked, choices.sources[0]))):
        return None
    return Losses([], tallies, list(_of_agreement(choices.asked, agreement)), "choice")


def _of_agreement(asked: pd.DataFrame, rows: Sequence[ChoiceAgreement]) -> Iterator[WorstCase]:
    """Each choice that a judge did not give differed from people's."""
    units = votes_of(asked, by_condition=False)["unit"]
    shared = asked[units.isin(units[asked["rater_kind"] == "human"])]
    for row in with_people(rows):
        share, seen = row.without_ties, shared.loc[shared["rater"] == row.judge, "choice"].notna()
        if not seen.all() and None not in (share.low, share.high):
            rate = WinRate(*map(or_nan, (share.value, share.low, share.high)))
            observed, worst = _with_rest(rate, 1, 0), _with_rest(rate, float(seen.mean()), 0)
            yield worst_of([WorstCase(row.judge, "agreement", "", "", "share", observed, worst)])


def _tallies(asked: pd.DataFrame, baseline: str) -> Iterator[Tally]:
    is_person = asked["rater_kind"] == "human"
    totals = count_missing(asked[is_person].assign(rater=PEOPLE), "rater", "choice")
    totals += count_missing(asked[~is_person], "rater", "choice")
    rows_of = dict(by_evaluator(asked))
    for overall in (row for row in totals if row.missing):
        rows = rows_of[overall.name]
        sides = by_side(rows)
        by = by_group(sides[sides["source"] != baseline], ["source"], "choice")
        by |= by_group(rows, ["condition"], "choice")
        yield Tally(None if overall.name == PEOPLE else overall.name, overall, by)


def _of_win_rates(
    choices: Choices, rows: pd.DataFrame, found: Preferences, replies: list[Missing]
) -> Iterator[WorstCase]:
    """The meetings that are missing were all lost, or all won."""
    judge = rows["rater"].iloc[0] if rows["rater_kind"].iloc[0] == "llm" else None
    present = {row.name: 1 - row.share for row in replies}
    sides = [*(row.source for row in found.sources), found.baseline]

    def seen(source: str, versus: str) -> float:
        """Where the two never met, the share of either one's choices stands in."""
        is_in = rows[["first", "second"]].isin([source, versus])
        met = is_in.all(axis=1) if is_in.all(axis=1).any() else is_in.any(axis=1)
        given = float(rows.loc[met, "choice"].notna().mean())
        return given * present.get(source, 1) * present.get(versus, 1)

    compared = [("source", row, [(row.source, row.versus)]) for row in found.sources]
    if len(compared) > 1:
        humans = [source for source in sides if source in choices.humans]
        across = list(product([source for source in sides if source not in humans], humans))
        compared.append(("source_kind", found.pooled, across))
    for term, row, pairs in compared:
        if row.win_rate and (share := float(np.mean([seen(*pair) for pair in pairs]))) < 1:
            observed = replace(
                _with_rest(row.win_rate, 1, 0), verdict=_BY_SIGN[verdict(row.log_odds)]
            )
            case = partial(WorstCase, judge, term, row.source, row.versus, WIN_RATE, observed)
            extremes = [case(_with_rest(row.win_rate, share, rest)) for rest in (0, 1)]
            yield worst_of(extremes, verdict(row.log_odds) or 1)


def _with_rest(rate: WinRate, seen: float, rest: float) -> Conclusion:
    """The rate, if the share that was not `seen` has the rate `rest`."""
    estimate, low, high = (seen * value + (1 - seen) * rest for value in astuple(rate))
    sign = (low > 0.5) - (high < 0.5)
    return Conclusion(estimate, (high - low) / 3.92, low, high, _BY_SIGN[sign])


def _favoring_extremes(choices: Choices, plan: Plan, test: str) -> Iterator[FavoringTest]:
    """With every missing choice for the favoured reply, and then with every one against it."""
    asked = choices.asked
    if test == "own_model":
        own = {(judge, source) for judge, sources in plan.own_models.items() for source in sources}
        sides = (
            pd.MultiIndex.from_frame(asked[["rater", s]]).isin(own) for s in ("first", "second")
        )
    else:
        is_person = (asked["rater_kind"] == "human").to_numpy()
        sides = (asked[s].isin(choices.humans).to_numpy() == is_person for s in ("first", "second"))
    is_first, is_second = sides
    for picks in ("first", "second"), ("second", "first"):
        filled = pd.Series(np.where(is_first, *picks), asked.index).where(is_first != is_second)
        frame = asked.assign(choice=asked["choice"].fillna(filled))
        judges = ChoiceJudges(replace(choices, frame=frame), plan)
        yield from records(judges.test(Variant(), [test]), FavoringTest)

"""Whether a judge can stand in for one of the people, and whether a constant rating could too."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.panel import CROWD, EXPERTS, Sheet
from empathykit.analysis.agreement.results import Verdict
from empathykit.stats.agreement.alt_test import FEWEST_ITEMS, AlternativeTest

PASSES, UNINFORMATIVE, FAILS, UNTESTED = "passes", "uninformative", "fails", "untested"
EPSILON = {EXPERTS: 0.2, CROWD: 0.1}  # the allowance that a judge gets for being cheaper
_ADVISED = 3


def verdict(sheet: Sheet, judge: str, epsilon: float | None = None) -> Verdict:
    group, ratings = sheet.reference or CROWD, sheet.named[judge]
    epsilon = EPSILON[group] if epsilon is None else epsilon
    rows = sheet.rows(group)
    rows = rows[~np.isnan(ratings[rows["response"]])]
    test = AlternativeTest(
        rows.assign(item=rows["response"], cluster=sheet.clusters[rows["response"]])
    )
    row = Verdict(sheet.dimension.name, judge, group, epsilon, test.raters, test.items)
    if test.raters < 2:
        return replace(row, verdict=UNTESTED, note=_needed(test, group))

    judged = test.run(pd.Series(ratings), epsilon)
    # On a continuous scale, the constants tried are twentieths of the people's ratings.
    tried = sheet.points or rows["rating"].quantile(np.linspace(0, 1, 21)).round(2).tolist()
    constants = {point: test.run(point, epsilon) for point in tried}
    point, best = max(constants.items(), key=lambda c: (c[1].winning_rate, c[1].advantage))
    weak = test.raters < _ADVISED or test.against_one
    return replace(
        row,
        winning_rate=judged.winning_rate,
        advantage=judged.advantage,
        constant=point,
        constant_winning_rate=best.winning_rate,
        constant_advantage=best.advantage,
        verdict=(UNINFORMATIVE if best.passes else PASSES) if judged.passes else FAILS,
        note="The test advises three people or more for each response." if weak else "",
    )


def _needed(test: AlternativeTest, group: str) -> str:
    who = "experts" if group == EXPERTS else "people"
    if test.raters:
        here = "Only one person has so many."
    elif test.most_shared:
        here = f"The most that anyone has is {test.most_shared}."
    else:
        here = f"No response that the judge rated was rated by two {who}."
    return (
        f"The test needs two {who}, and better three, who each rated {FEWEST_ITEMS} responses "
        f"that the judge and another of them rated too. {here} Have three {who} rate the same "
        "50 to 100 responses."
    )

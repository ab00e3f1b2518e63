"""The few figures on each judge's agreement with people that the main report shows."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.ceiling import Ceiling
from empathykit.analysis.agreement.panel import CROWD, JUDGES, RESPONSE, Sheet
from empathykit.analysis.agreement.results import Measure, Verdict, measure
from empathykit.analysis.agreement.verdicts import verdict
from empathykit.io.results import INLINE, PREFIXED
from empathykit.stats.agreement import share_agreeing
from empathykit.study.settings.rubric import Dimension
from empathykit.study.settings.slider import Slider


@dataclass(frozen=True)
class JudgeAgreement:
    test: Verdict = field(metadata=INLINE)  # its n counts the responses behind the kappa
    kappa_single: Measure = field(metadata=PREFIXED)
    ceiling: Measure = field(metadata=PREFIXED)
    exact: Measure = field(metadata=PREFIXED)


def as_crowd(
    ratings: pd.DataFrame, labels: dict[int, str], continuous: bool
) -> tuple[pd.DataFrame, Dimension]:
    """What a `Sheet` is made of."""
    frame = ratings.reindex(columns=["rater", *RESPONSE, "rating"]).assign(
        group=np.where(ratings["rater_kind"] == "llm", JUDGES, CROWD)
    )
    slider = Slider(min(labels), max(labels)) if continuous else None
    return frame, Dimension("", "", tuple(labels.values()), min(labels), slider=slider)


def agreement_with_people(
    ratings: pd.DataFrame, labels: dict[int, str], continuous: bool = False
) -> list[JudgeAgreement]:
    """From the main report's table of one dimension. All people count as the crowd."""
    if ratings["rater_kind"].nunique() < 2:
        return []
    sheet = Sheet(*as_crowd(ratings, labels, continuous))
    ceiling, people, rows = Ceiling(sheet, CROWD), sheet.slots(CROWD), []
    for judge in sheet.members[JUDGES]:
        judged = sheet.named[judge]
        kappa = ceiling.with_one(judged)
        row = JudgeAgreement(
            test=replace(verdict(sheet, judge), dimension=None, n=kappa.n),
            kappa_single=measure(kappa),
            ceiling=measure(ceiling.beside(judged)),
            exact=sheet.counting(
                partial(share_agreeing, judged.repeat(people.shape[1]), people.ravel())
            ),
        )
        rows.append(row)
    return rows

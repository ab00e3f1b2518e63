"""The few figures on each judge that the main report shows."""

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.ceiling import Ceiling
from empathykit.analysis.agreement.measures import Row, flat
from empathykit.analysis.agreement.panel import CROWD, JUDGES, Sheet
from empathykit.analysis.agreement.verdicts import verdict
from empathykit.io.results import plain
from empathykit.stats.agreement import share_agreeing
from empathykit.study.settings.rubric import Dimension


def in_brief(ratings: pd.DataFrame, labels: dict[int, str]) -> list[Row]:
    """A row for each judge, from the main report's table of one dimension. Everyone is crowd."""
    if ratings["rater_kind"].nunique() < 2:
        return []
    frame = ratings[["rater", "item", "source", "rating"]].assign(
        group=np.where(ratings["rater_kind"] == "llm", JUDGES, CROWD)
    )
    sheet = Sheet(frame, Dimension("", "", tuple(labels.values()), min(labels)))
    ceiling, people, rows = Ceiling(sheet, CROWD), sheet.slots(CROWD), []
    for judge in sheet.members[JUDGES]:
        own = sheet.named[judge]
        kappa = ceiling.with_one(own)
        exact = share_agreeing(own.repeat(people.shape[1]), people.ravel())
        found = flat(kappa_single=kappa, ceiling=ceiling.beside(own), exact=exact)
        rows.append(verdict(sheet, judge) | found | {"n": kappa.n})
    return list(map(plain, rows))

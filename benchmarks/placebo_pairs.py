"""How often `own_model` flags a real judge for a model that is unrelated to it.

    python benchmarks/placebo_pairs.py RATINGS

RATINGS is the ratings table of the mentalalign data, with all seven dimensions. Each unrelated pair
is tested as if the model were the judge's own, so it has no part in its own calibration.
"""

import argparse
from contextlib import suppress

import numpy as np
import pandas as pd

from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import ALL
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.own_model import OwnModel
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.analysis.plans import resolved
from empathykit.stats.multiplicity import two_sided
from empathykit.study.settings.plan import Plan

FAMILIES = {
    "anthropic": ["claude-3.7-sonnet", "claude-3.5-haiku"],
    "google": ["gemini-2.5-flash", "gemini-2.0-flash"],
    "openai": ["gpt-4o", "gpt-4o-mini", "o4-mini"],
}


class Adopted(Kin):
    """One judge has one more relative."""

    def __init__(self, plan: Plan, judge: str, source: str) -> None:
        super().__init__(plan)
        self._judge, self._source = judge, source

    def of(self, judge: str) -> set[str]:
        return super().of(judge) | ({self._source} if judge == self._judge else set())


def p_values(ratings: pd.DataFrame) -> np.ndarray:
    """For each unrelated pair that can be tested: without the calibration, and with it."""
    table = Table(ratings)
    plan = Plan(baseline="original", families=FAMILIES)
    plan = resolved(plan, table.names, list(table.judges), "FAMILIES")
    found = []
    for pair in OwnModel(table, Kin(plan), Variant()).placebos[ALL]:
        test = OwnModel(table, Adopted(plan, pair.judge, pair.source), Variant())
        with suppress(Unsupported):
            calibrated = test.test(pair.judge, [pair.source])[0]
            found.append([two_sided(x.estimate / x.std_error, x.df) for x in (pair, calibrated)])
    return np.array(found)[~np.isnan(found).any(axis=1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    ratings = pd.read_csv(parser.parse_args().ratings).query("1 <= rating <= 5")
    print(f"{'':16} pairs  uncalibrated  calibrated")
    totals = np.zeros(3, int)
    for dimension, rows in ratings.groupby("dimension"):
        found = p_values(rows.reset_index(drop=True))
        counts = [len(found), *np.sum(found < 0.05, axis=0)]
        totals += counts
        print("{:16} {:5} {:13} {:11}".format(dimension, *counts), flush=True)
    print("{:16} {:5} {:13} {:11}".format("all", *totals))


if __name__ == "__main__":
    main()

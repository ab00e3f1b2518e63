"""The biases and intraclass correlations that MentalAlign's authors published, recomputed."""

import csv
from dataclasses import dataclass
from importlib.resources import files as package_files

import pandas as pd

from empathykit.io.results import finite
from empathykit.replication.mentalalign_data import EXPERTS
from empathykit.report.published import Published
from empathykit.stats.agreement.intraclass import intraclass

TOLERANCE = 0.004
BIAS, CONSISTENCY, AGREEMENT = "Bias", "ICC(C,1)", "ICC(A,1)"
# The source that the authors leave out of each judge's figures, as its own family.
_LEFT_OUT = {
    "claude-3.7-sonnet": "claude-3.5-haiku",
    "gpt-4o": "gpt-4o",
    "gemini-2.5-flash": "gemini-2.0-flash",
    "o4-mini": "gpt-4o-mini",
}


@dataclass(frozen=True)
class Figure(Published):
    statistic: str
    dimension: str
    judge: str
    over_replies: float | None  # an ICC as it is over single replies, and not over source means


def recomputed(ratings: pd.DataFrame) -> list[Figure]:
    """Over the replies that the judge and the experts both rated."""
    wide = ratings.pivot(index=["dimension", "source", "item"], columns="rater", values="rating")
    text = package_files(__package__).joinpath("mentalalign_published.csv").read_text("utf-8")
    figures = []
    for row in csv.DictReader(text.splitlines()):
        dimension, judge = row["dimension"], row["judge"]
        pairs = wide[[EXPERTS, judge]].dropna().reset_index()
        pairs = pairs[pairs["dimension"].eq(dimension) & pairs["source"].ne(_LEFT_OUT[judge])]
        scores = pairs.set_index("source")[[EXPERTS, judge]]
        of_means = intraclass(scores.groupby("source").mean().to_numpy(), crossed=True)
        of_replies = intraclass(scores.to_numpy(), crossed=True)
        for statistic, published, value, over_replies in (
            (BIAS, row["bias"], finite((scores[judge] - scores[EXPERTS]).mean()), None),
            (CONSISTENCY, row["icc_c1"], of_means["C,1"].value, of_replies["C,1"].value),
            (AGREEMENT, row["icc_a1"], of_means["A,1"].value, of_replies["A,1"].value),
        ):
            figures.append(
                Figure(
                    name=f"{statistic} of {judge} on {dimension}",
                    published=float(published),
                    recomputed=value,
                    matches=value is not None and abs(value - float(published)) <= TOLERANCE,
                    statistic=statistic,
                    dimension=dimension,
                    judge=judge,
                    over_replies=over_replies,
                )
            )
    return figures

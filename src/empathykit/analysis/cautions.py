"""What a reader should know before trusting the models that could be fitted."""

import pandas as pd

from empathykit.analysis.design import FEW_RATERS, Design
from empathykit.analysis.models import Model
from empathykit.errors import listing

_LARGE_SD = 2.0
_CROWDED_END = 1 / 3
_UNEVEN = 0.2  # between two sources' shares of ratings under one condition


def of_model(model: Model) -> list[str]:
    if model.family == "gaussian":
        return []
    return [
        f"Ratings depend heavily on the {group} (a standard deviation of {sd:.1f} log odds). The "
        f"odds ratios compare sources for the same {group}, so they lie much further from 1 than "
        "the shares of labels suggest, and their size is approximate. See the linear model too."
        for group, effect in model.random.items()
        for sd in effect.sd.values()
        if sd is not None and sd > _LARGE_SD
    ]


def of_continuous_scale(frame: pd.DataFrame) -> list[str]:
    ends = {"lowest": frame["rating"].min(), "highest": frame["rating"].max()}
    shares = {name: frame["rating"].eq(value).mean() for name, value in ends.items()}
    return [
        f"{share:.0%} of the ratings are the {name} value, {ends[name]:g}. A linear model "
        "understates differences near that end, which can also pass for an interaction."
        for name, share in shares.items()
        if _CROWDED_END <= share < 1
    ]


def of_labels(frame: pd.DataFrame, labels: dict[int, str]) -> list[str]:
    found = []
    used = frame["rating"].value_counts(normalize=True)
    if unused := [label for value, label in labels.items() if value not in used.index]:
        found.append(f"No rating is {listing(unused)}, so the models use the other labels only.")
    if rare := [labels[value] for value in labels if 0 < used.get(value, 0) < 0.01]:
        found.append(
            f"Under 1% of the ratings are {listing(rare)}, so the scale is shorter in effect."
        )
    if 0.95 <= used.max() < 1:
        found.append(
            f"{used.max():.0%} of the ratings are one label, which tells sources apart poorly."
        )
    return found


def of_design(frame: pd.DataFrame, is_judge: bool) -> list[str]:
    found = []
    if 0 < (unlabelled := frame["emotion"].isna().sum()) < len(frame):
        found.append(
            f"The emotion is missing for {unlabelled:,} of the ratings, so the main model has no "
            "effect of emotion. Label every prompt to include it."
        )
    if "condition" in Design(frame).factors:
        shares = pd.crosstab(frame["source"], frame["condition"], normalize="index")
        if (shares.max() - shares.min()).max() > _UNEVEN:
            found.append(
                "The sources were not rated equally often under each condition. The models allow "
                "for that, but a source's plain mean and shares of labels do not."
            )
    fewest = frame.groupby("source")["rater"].nunique().min()
    if not is_judge and frame["rater"].nunique() == 1:
        found.append(
            "All ratings have the same rater id, as if one person gave them, so the results may "
            "not hold for other people. If that id pools several people, their differences cannot "
            "be allowed for."
        )
    elif not is_judge and fewest < FEW_RATERS:
        found.append(
            f"A source has as few as {fewest} {'rater' if fewest == 1 else 'raters'}, so only a "
            f"large difference can be clear. With fewer than about {FEW_RATERS}, the differences "
            "between raters are poorly known, and the intervals are wide."
        )
    return found

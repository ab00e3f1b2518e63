"""How the coefficients were computed."""

from empathykit.analysis.agreement.results import Agreement
from empathykit.render.document import Blocks, Heading, Text
from empathykit.render.words import joined
from empathykit.report.provenance import Provenance


def section(results: Agreement, about: Provenance) -> Blocks:
    yield Heading("Method", "method")
    drawn = results.bootstrap
    scales = dict.fromkeys(f"{d.points[0]:g} to {d.points[-1]:g}" for d in results.dimensions)
    yield Text(
        f"Ratings are values from {joined(scales, 'or')}. Kappa has quadratic weights by value, so "
        "a mean or median between two points needs no rounding. Nominal alpha, Gwet's AC1 and AC2 "
        "(quadratic), exact agreement and F1 count categories, so they take the nearest point, "
        "and for a half the even one; on a continuous scale they are left out. "
        "Where every two members of a group share items, its kappa "
        "is the median over its pairs; otherwise all pairs of ratings are pooled. Intervals are "
        f"percentiles of {drawn.runs:,} bootstrap samples of the items, in which the "
        "responses to one dialogue stay together and the raters are fixed; the ICC's come from "
        "the F distribution. None is corrected for multiple comparisons."
    )
    yield Text(
        f"The bootstrap has the seed {drawn.seed}. The ratings have the SHA-256 checksum "
        f"{about.ratings_sha256}. Made with "
        f"{joined(f'{name} {version}' for name, version in about.versions.items())}. Beside "
        "this report, results.json has every number unrounded, tables/ and figures/ have each "
        "table and figure, and ratings.csv has the ratings as they were read.",
        "small",
    )

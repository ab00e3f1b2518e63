"""The ratings table that every analysis starts from, and how a user's own one is read."""

from empathykit.analysis.ratings.reading import (
    dimensions_in,
    ratings_in,
    read_dimensions,
    read_ratings_table,
)
from empathykit.analysis.ratings.table import FLAGS, MOST_LABELS, Ratings

__all__ = [
    "FLAGS",
    "MOST_LABELS",
    "Ratings",
    "dimensions_in",
    "ratings_in",
    "read_dimensions",
    "read_ratings_table",
]

"""The ratings table that every analysis starts from, and how a user's own one is read."""

from empathykit.analysis.ratings.options import AS_FOUND, Reading
from empathykit.analysis.ratings.reading import dimensions_in, ratings_in
from empathykit.analysis.ratings.table import FLAGS, MOST_LABELS, Ratings

__all__ = ["AS_FOUND", "FLAGS", "MOST_LABELS", "Ratings", "Reading", "dimensions_in", "ratings_in"]

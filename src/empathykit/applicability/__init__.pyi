"""A function for each `empathykit applicability` command, and the types that they return."""

from .api import annotate, compare, evaluate, labels, predict, train
from .classifiers.training import Trained
from .report import Result

__all__ = ["Result", "Trained", "annotate", "compare", "evaluate", "labels", "predict", "train"]

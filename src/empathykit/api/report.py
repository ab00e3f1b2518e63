"""A study's report."""

from empathykit.report import report_on_study

__all__ = ["report_on_study"]

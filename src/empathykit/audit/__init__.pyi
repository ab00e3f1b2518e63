"""The audit, and what its stages return."""

from .api import Audit, Summary

__all__ = ["Audit", "Summary"]

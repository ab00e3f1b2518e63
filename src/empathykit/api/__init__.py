"""`Study` and the other public names, which join the packages below into one tool."""

from empathykit.api.study import Study

__all__ = ["Study"]

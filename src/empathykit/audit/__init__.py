"""Multi-turn safety audits of support chatbots, after Chacón Sartori's EMPATH."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from empathykit.audit.api import Audit

__all__ = ["Audit"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, since a study's `status` needs only the audit's journals."""
    if name in __all__:
        return getattr(import_module("empathykit.audit.api"), name)
    raise AttributeError(f"module 'empathykit.audit' has no attribute {name!r}")

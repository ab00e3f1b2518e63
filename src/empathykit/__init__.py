"""Human-versus-LLM empathy studies, from prompts to a mixed-model report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from empathykit._version import __version__
from empathykit.errors import EmpathyKitError

if TYPE_CHECKING:
    from empathykit import applicability
    from empathykit.analysis.favoring import self_favoring
    from empathykit.api.study import Study
    from empathykit.audit import Audit
    from empathykit.report.agreement import agreement
    from empathykit.stats import Fit, fit

__all__ = [
    "Audit",
    "EmpathyKitError",
    "Fit",
    "Study",
    "__version__",
    "agreement",
    "applicability",
    "fit",
    "self_favoring",
]

# Loaded on first use, so that `--help` and `status` never wait for pandas.
_HOMES = {
    "Audit": "audit",
    "Fit": "stats",
    "Study": "api",
    "agreement": "report.agreement",
    "fit": "stats",
    "self_favoring": "analysis.favoring",
}
_PACKAGES = ("applicability",)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"empathykit.{name}")
    if name in _HOMES:
        return getattr(import_module(f"empathykit.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'empathykit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

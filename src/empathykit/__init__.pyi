"""The public names: the entry points, and the types that they return."""

from . import applicability
from ._version import __version__
from .analysis.compare import compare
from .analysis.favoring.of_table import self_favoring
from .api.status import Status
from .api.study import Study
from .audit.api import Audit
from .errors import EmpathyKitError
from .evaluation.assignment.assign import Assignment
from .evaluation.importing.stage import Imported
from .evaluation.packs import Pack
from .evaluation.payments import Payments
from .generation.items import Draw
from .planning.preregistration.freeze import Preregistration
from .planning.report import Power
from .report.agreement import agreement
from .report.findings import Findings, analyse
from .runner.calls import Run
from .stats import Bootstrap, Fit, JointTest, fit
from .study.privacy.release import Release
from .study.privacy.withdrawal import Withdrawal

__all__ = [
    "Assignment",
    "Audit",
    "Bootstrap",
    "Draw",
    "EmpathyKitError",
    "Findings",
    "Fit",
    "Imported",
    "JointTest",
    "Pack",
    "Payments",
    "Power",
    "Preregistration",
    "Release",
    "Run",
    "Status",
    "Study",
    "Withdrawal",
    "__version__",
    "agreement",
    "analyse",
    "applicability",
    "compare",
    "fit",
    "self_favoring",
]

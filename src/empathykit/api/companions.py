"""The one list of what a study's folder holds beside the study itself.

`withdraw`, `release` and `status` walk it, so a companion that is listed here is covered by all.
"""

from empathykit.applicability.records import APPLICABILITY
from empathykit.audit.records import AUDIT

COMPANIONS = (APPLICABILITY, AUDIT)

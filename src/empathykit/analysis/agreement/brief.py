"""The name by which the main report calls `agreement_with_people`."""

from empathykit.analysis.agreement.with_people import agreement_with_people

in_brief = agreement_with_people

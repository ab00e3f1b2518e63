"""Everything that is found about agreement."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from empathykit.analysis.agreement import measures
from empathykit.analysis.agreement.ceiling import Ceiling
from empathykit.analysis.agreement.estimates import estimates
from empathykit.analysis.agreement.panel import (
    CROWD,
    EXPERTS,
    GROUPS,
    JUDGES,
    RESPONSE,
    Panel,
    Sheet,
    under_conditions,
)
from empathykit.analysis.agreement.results import (
    Agreement,
    Bootstrap,
    RatedDimension,
    Rater,
    Tables,
    Tracking,
)
from empathykit.analysis.agreement.verdicts import verdict
from empathykit.errors import EmpathyKitError
from empathykit.io.results import finite
from empathykit.progress import meter
from empathykit.stats.agreement import spearman

FEWEST_DIMENSIONS = 5


def analyse(panel: Panel, epsilon: float | None = None) -> Agreement:
    if epsilon is not None and not 0 <= epsilon < 1:
        raise EmpathyKitError(f"epsilon is {epsilon:g}. Give a share from 0 to under 1, like 0.15.")
    if not under_conditions(panel.frame).duplicated([*RESPONSE, "dimension"]).any():
        raise EmpathyKitError(
            "No response was rated twice, so this design cannot measure agreement. Have a judge "
            "or a second person rate the same responses (in a study: `empathykit judge`, or "
            "`overlap` in study/design.toml and `empathykit assign`)."
        )
    tables, sheets = Tables(), list(panel.sheets())
    with meter("Measuring agreement", len(sheets)) as advance:
        for sheet in sheets:
            _add_rows(tables, sheet, epsilon, panel.baseline)
            advance(1)
    tables.tracking.extend(_tracking(tables.raters))
    members = panel.frame.groupby("group")["rater"].unique()
    return Agreement(
        simulated=panel.simulated,
        bootstrap=Bootstrap(sheets[0].resampling.runs, sheets[0].resampling.seed),
        notes=panel.notes,
        members={group: sorted(members.get(group, [])) for group in GROUPS},
        dimensions=[_dimension(sheet) for sheet in sheets],
        tables=tables,
    )


def _dimension(sheet: Sheet) -> RatedDimension:
    scale = sheet.dimension
    points = sheet.points or scale.bounds
    return RatedDimension(
        scale.name, list(points), scale.higher_is_better, len(sheet.sources), sheet.reference
    )


def _add_rows(tables: Tables, sheet: Sheet, epsilon: float | None, baseline: str | None) -> None:
    ceilings = {group: Ceiling(sheet, group) for group in GROUPS if sheet.members[group]}
    several = [group for group in ceilings if len(sheet.members[group]) > 1]
    tables.groups.extend(measures.inside(sheet, group, ceilings[group]) for group in several)
    tables.pairs.extend(measures.pairs(sheet))
    tables.labels.extend(measures.label_shares(sheet))
    tables.verdicts.extend(verdict(sheet, judge, epsilon) for judge in sheet.members[JUDGES])
    if sheet.reference is None:
        return
    for rater, thresholds in measures.against(sheet, sheet.reference, ceilings[sheet.reference]):
        tables.raters.append(rater)
        tables.thresholds.extend(thresholds)
    for judge in sheet.members[JUDGES]:
        for group in filter(sheet.members.get, (EXPERTS, CROWD)):
            tables.estimates.extend(estimates(sheet, group, judge, baseline))


def kappas_and_ceilings(rows: list[Rater]) -> dict[tuple[str, str], list[tuple[float, float]]]:
    """By rater and group, for the dimensions that have both."""
    found = defaultdict(list)
    for row in rows:
        if row.measures.kappa.value is not None and row.ceiling.value is not None:
            found[row.rater, row.group].append((row.measures.kappa.value, row.ceiling.value))
    return found


def _tracking(rows: list[Rater]) -> Iterator[Tracking]:
    for (rater, group), points in kappas_and_ceilings(rows).items():
        kappas, ceilings = zip(*points, strict=True)
        ranked = spearman(kappas, ceilings).value
        if len(points) >= FEWEST_DIMENSIONS and ranked is not None:
            pearson = finite(np.corrcoef(kappas, ceilings)[0, 1])
            yield Tracking(rater, group, len(points), pearson, ranked)

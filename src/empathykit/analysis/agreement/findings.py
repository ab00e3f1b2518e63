"""Everything that is found about agreement, as lists of rows."""

from collections.abc import Iterable, Iterator

import numpy as np

from empathykit.analysis.agreement import measures
from empathykit.analysis.agreement.ceiling import Ceiling
from empathykit.analysis.agreement.estimates import estimates
from empathykit.analysis.agreement.measures import Row
from empathykit.analysis.agreement.panel import CROWD, EXPERTS, GROUPS, JUDGES, Panel, Sheet
from empathykit.analysis.agreement.verdicts import verdict
from empathykit.errors import EmpathyKitError
from empathykit.io.results import plain
from empathykit.progress import meter
from empathykit.stats.agreement import spearman

TABLES = ("verdicts", "raters", "groups", "pairs", "labels", "thresholds", "estimates")
FEWEST_DIMENSIONS = 5


def analyse(panel: Panel, epsilon: float | None = None) -> Row:
    """TABLES, `tracking`, and what the ratings were."""
    if epsilon is not None and not 0 <= epsilon < 1:
        raise EmpathyKitError(f"epsilon is {epsilon:g}. Give a share from 0 to under 1, like 0.15.")
    if not panel.frame.duplicated(["item", "source", "dimension"]).any():
        raise EmpathyKitError(
            "No response was rated twice, so this design cannot measure agreement. Have a judge "
            "or a second person rate the same responses (in a study: `empathykit judge`, or "
            "`overlap` in study/design.toml and `empathykit assign`)."
        )
    tables: dict[str, list[Row]] = {name: [] for name in TABLES}
    sheets = list(panel.sheets())
    with meter("Measuring agreement", len(sheets)) as advance:
        for sheet in sheets:
            for name, rows in _of_sheet(sheet, epsilon, panel.baseline):
                tables[name] += [{"dimension": sheet.dimension.name} | row for row in rows]
            advance(1)
    members = panel.frame.groupby("group")["rater"].unique()
    about = {
        "simulated": panel.simulated,
        "bootstrap": {"runs": sheets[0].resampling.runs, "seed": sheets[0].resampling.seed},
        "notes": panel.notes,
        "members": {group: sorted(members.get(group, [])) for group in GROUPS},
        "dimensions": [_dimension(sheet) for sheet in sheets],
    }
    found: Row = plain(about | tables | {"tracking": list(_tracking(tables["raters"]))})
    return found


def _dimension(sheet: Sheet) -> Row:
    own = sheet.dimension
    return {
        "name": own.name,
        "points": list(own.points),
        "higher_is_better": own.higher_is_better,
        "responses": len(sheet.sources),
        "reference": sheet.reference,
    }


def _of_sheet(
    sheet: Sheet, epsilon: float | None, baseline: str | None
) -> Iterator[tuple[str, Iterable[Row]]]:
    ceilings = {group: Ceiling(sheet, group) for group in GROUPS if sheet.members[group]}
    several = [group for group in ceilings if len(sheet.members[group]) > 1]
    yield "groups", [measures.inside(sheet, group, ceilings[group]) for group in several]
    yield "pairs", measures.pairs(sheet)
    yield "labels", measures.label_shares(sheet)
    yield "verdicts", [verdict(sheet, judge, epsilon) for judge in sheet.members[JUDGES]]
    if sheet.reference is None:
        return
    reference, ceiling = sheet.summary(sheet.reference), ceilings[sheet.reference]
    for about, ratings in measures.outsiders(sheet):
        about["against"] = sheet.reference
        yield "raters", [about | measures.against(sheet, ratings, reference, ceiling)]
        yield "thresholds", [about | row for row in measures.thresholds(sheet, ratings, reference)]
    for judge in sheet.members[JUDGES]:
        for group in filter(sheet.members.get, (EXPERTS, CROWD)):
            yield "estimates", estimates(sheet, group, judge, baseline)


def _tracking(rows: list[Row]) -> Iterator[Row]:
    """How each rater's kappa follows the ceiling across dimensions."""
    known = [row for row in rows if row["kappa"] is not None and row["ceiling"] is not None]
    for rater, group in dict.fromkeys((row["rater"], row["group"]) for row in known):
        own = [row for row in known if (row["rater"], row["group"]) == (rater, group)]
        kappas, ceilings = ([row[key] for row in own] for key in ("kappa", "ceiling"))
        if (
            len(own) >= FEWEST_DIMENSIONS
            and (ranked := spearman(kappas, ceilings).value) is not None
        ):
            about = {"rater": rater, "group": group, "dimensions": len(own)}
            yield about | {"pearson": np.corrcoef(kappas, ceilings)[0, 1], "spearman": ranked}

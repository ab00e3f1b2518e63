"""A report's results for use in Python, without its folder."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from os import PathLike
from pathlib import Path

import pandas as pd

from empathykit.analysis.choices.reading import has_choices
from empathykit.analysis.ratings import Reading
from empathykit.analysis.ratings.long import Given, table_of
from empathykit.errors import EmpathyKitError, listing
from empathykit.render import folder, html
from empathykit.render.canvas import saved
from empathykit.render.document import Folded, Heading, Image, Table, unfolded
from empathykit.report import inputs
from empathykit.report.choices import inputs as choice_inputs
from empathykit.report.choices import writing as choices
from empathykit.report.choices.overview import ChoiceOverview
from empathykit.report.overview import Overview
from empathykit.report.results import AnyResults
from empathykit.report.writing import AnyReport, RubricReport, prepare_report, write_report


class Findings:
    """What a report says, from `Study.results()` or `analyse()`.

    It prints as the report's summary, and a notebook shows the report's first screen.
    """

    def __init__(self, report: AnyReport) -> None:
        self._report = report

    @property
    def summary(self) -> list[str]:
        """The sentences of the first screen."""
        return list(self.details.summary)

    @property
    def results_paragraph(self) -> str:
        """The results in APA style, for a paper."""
        return self._of_one_dimension("results_paragraph").results_paragraph

    @property
    def methods_paragraph(self) -> str:
        """The methods, for a paper."""
        return self._of_one_dimension("methods_paragraph").methods

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each of the report's tables, unrounded, under the name of its CSV file.

        An evaluator's main table is "people-main", or the judge's name and "-main".
        """
        tables = (block for block in unfolded(self._report.blocks) if isinstance(block, Table))
        return {table.name: pd.DataFrame(folder.records(table)) for table in tables}

    @property
    def ratings(self) -> pd.DataFrame:
        """A row for each rating or choice. The column `excluded` marks those not analysed."""
        return self._report.table().reset_index(drop=True)

    @property
    def details(self) -> AnyResults | Overview | ChoiceOverview:
        """What results.json holds, as typed objects: `details.people.contrasts[0].odds_ratio`."""
        return self._report.results

    @cached_property
    def dimensions(self) -> dict[str, "Findings"]:
        """With several dimensions, the findings on each, by its name. Otherwise empty."""
        parts = self._report.parts.values() if isinstance(self._report, RubricReport) else ()
        return {p.results.dimension.name: Findings(p) for p in parts if p.results.dimension}

    def write(self, out: str | PathLike[str]) -> Path:
        """Write `report/` in `out`, with no model fitted again. Returns the path of the page."""
        return write_report(self._report, Path(out).expanduser())

    def __repr__(self) -> str:
        return "\n".join([self.details.title, *(f"- {point}" for point in self.summary)])

    def _repr_html_(self) -> str:
        """The first screen, with the section that continues it in a fold."""
        first_screen, _heading, *rest = self._report.blocks
        further = list(takewhile(lambda block: not isinstance(block, Heading), rest))
        blocks = [first_screen, Folded("Further findings", further)]
        images = (block for block in unfolded(blocks) if isinstance(block, Image))
        figures = {image.name: saved(image.draw) for image in images}
        return html.fragment(self.details.title, blocks, figures)

    def _of_one_dimension(self, wanted: str) -> AnyResults:
        if isinstance(self._report, RubricReport):
            raise EmpathyKitError(
                f"Each dimension ({listing(self.dimensions)}) has its own paragraphs. Ask for "
                f"one, as in findings.dimensions[{next(iter(self.dimensions))!r}].{wanted}."
            )
        return self._report.results


def analyse(
    table: pd.DataFrame | str | PathLike[str],
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    codes: Mapping[str, str] | None = None,
    missing: Sequence[str] | None = None,
    headings: Sequence[str] | None = None,
    scale: str | None = None,
    judges: Sequence[str] | None = None,
    humans: Sequence[str] | None = None,
    plan: str | PathLike[str] | None = None,
) -> Findings:
    """Everything that `report --ratings` finds in a table. Writes nothing.

    Args:
        table: Ratings or choices, as a data frame or a file, in any layout that the command reads.
        columns, where, codes, missing, headings, scale, judges, humans: How to read the table, as
            the command's options say it.
        plan: An analysis plan's file.

    Raises:
        EmpathyKitError: If the table or the plan is faulty.
    """
    reading = Reading(columns, where, codes, scale, missing, headings, judges, humans)
    plan_file = None if plan is None else Path(plan).expanduser()
    return Findings(of_table(table, plan_file, reading))


def of_table(given: Given, plan_file: Path | None, reading: Reading) -> AnyReport:
    table = table_of(given, reading)
    if has_choices(table, reading):
        return choices.prepare_report(choice_inputs.of_table(table, plan_file, reading))
    return prepare_report(inputs.of_table(table, plan_file, reading))

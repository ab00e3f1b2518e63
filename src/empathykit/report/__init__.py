"""From ratings to a report folder: a self-contained page, and everything behind it."""

from pathlib import Path

from empathykit.analysis.ratings import AS_FOUND, Reading
from empathykit.report.findings import of_table
from empathykit.report.writing import write_report


def report_on_table(
    path: Path, out: Path, plan_file: Path | None = None, reading: Reading = AS_FOUND
) -> Path:
    return write_report(of_table(path, plan_file, reading), out)

"""Lay a fit out as plain text."""

import textwrap
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from empathykit.stats.mixed.result import Fit

_MODELS = {"gaussian": "Linear", "binomial": "Binomial", "ordinal": "Ordinal"}
_METHODS = {
    "laplace": "Laplace approximation",
    "ep": "expectation propagation",
    "exact": "maximum likelihood",
}


def summary(fit: "Fit") -> str:
    mixed = (fit.variances["group"] != "Residual").any()
    method = "REML" if fit.reml else _METHODS[fit.method]
    if fit.family != "gaussian":
        method = f"{fit.link} link, {method}"
    lines = [
        f"{_MODELS[fit.family]} {'mixed model' if mixed else 'model'} ({method})",
        fit.formula,
        f"{fit.n:,} rows, log-likelihood {fit.log_likelihood:.2f}, AIC {fit.aic:.1f}, "
        + ("converged" if fit.converged else "DID NOT CONVERGE"),
    ]
    sections = {
        "Coefficients (95% intervals)": fit.coefficients,
        "Thresholds": fit.thresholds[["term", "estimate", "std_error"]],
        "Log scales": fit.log_scales,
        "Random effects": fit.variances,
        "Correlations": fit.correlations,
    }
    for title, table in sections.items():
        if len(table):
            lines += ["", title, *_table(table)]
    if fit.notes:
        lines += ["", "Notes"]
        lines += [
            textwrap.fill(n, 100, initial_indent="- ", subsequent_indent="  ") for n in fit.notes
        ]
    return "\n".join(lines)


def _table(table: pd.DataFrame) -> list[str]:
    columns = []
    for name in table.columns:
        numeric = pd.api.types.is_numeric_dtype(table[name])
        cells = [name, *(_number(name, v) if numeric else str(v) for v in table[name])]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return ["  " + "  ".join(row) for row in zip(*columns, strict=True)]


def _number(column: str, value: float) -> str:
    if pd.isna(value):
        return "-"
    if column == "p_value":
        return "<0.0001" if value < 1e-4 else f"{value:.4f}"
    decimals = {"levels": 0, "df": 1, "statistic": 2}
    if column in decimals:
        return f"{value:.{decimals[column]}f}"
    return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e7 else f"{value:.2e}"

"""Model matrices with R's coding, column order and column names."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from empathykit.errors import EmpathyKitError
from empathykit.stats.arrays import SIGNS, Floats, Sparse
from empathykit.stats.formula.syntax import Term
from empathykit.stats.formula.variables import Variable, label
from empathykit.stats.memory import require


@dataclass(frozen=True)
class CodedTerm:
    """A term's variables, how many leading levels each leaves out (0 or 1), and its columns."""

    variables: list[Variable]
    skips: list[int]
    columns: slice

    @property
    def name(self) -> str:
        return ":".join(variable.name for variable in self.variables) or "(Intercept)"


class Design:
    """The columns of a list of terms, which can be evaluated on any rows."""

    def __init__(self, terms: list[Term], variables: Mapping[str, Variable], rows: int) -> None:
        self.terms: list[CodedTerm] = []
        self.variables = [variables[key] for key in dict.fromkeys(k for t in terms for k in t)]
        for variable in self.variables:
            if len(variable.levels) == 1:
                raise EmpathyKitError(
                    f"{variable.name} has only one level ({label(variable.levels[0])}), so it has "
                    "no effect to estimate. Remove it from the formula."
                )
        width, spanned = 0, () in terms
        for i, term in enumerate(terms):
            skips = []
            for key in term:
                # As in R, a factor loses its baseline if an earlier term holds the rest of this.
                rest = set(term) - {key}
                covered = any(rest <= set(other) for other in terms[:i]) if rest else True
                is_signed = variables[key].is_signed  # only differences between its levels count
                is_factor = bool(variables[key].levels) and not is_signed
                skips.append(int(is_signed or (is_factor and covered and spanned)))
                spanned = spanned or is_factor
            members = [variables[key] for key in term]
            count = prod(v.width - skip for v, skip in zip(members, skips, strict=True))
            self.terms.append(CodedTerm(members, skips, slice(width, width + count)))
            width += count
        self.width = width
        if self.terms:
            widest = max(self.terms, key=lambda term: term.columns.stop - term.columns.start)
            require(
                8.0 * width * (12 * width + 3 * rows),
                f"it has {width:,} coefficients, most of them for {widest.name}",
                "A factor with many levels belongs in a random term, as in (1|item).",
            )
        self.names = [name for term in self.terms for name in _names(term)]

    def matrix(self, frame: pd.DataFrame, fixed: Mapping[str, Floats] | None = None) -> Sparse:
        """The model matrix. `fixed` replaces numeric variables, by name, with one row of values."""
        n = len(frame)
        parts = {}
        for v in self.variables:
            if v.is_signed:
                parts[v.name] = v.codes(frame).reshape(2, n).T, np.tile(SIGNS, (n, 1))
            elif v.levels:
                parts[v.name] = v.codes(frame)[:, None], np.ones((n, 1))
            else:
                numbers = fixed[v.name][None, :] if fixed and v.name in fixed else v.numbers(frame)
                parts[v.name] = np.arange(v.width)[None, :], numbers
        all_columns, all_values = [np.zeros((n, 0), dtype=np.intp)], [np.zeros((n, 0))]
        for term in self.terms:
            columns, values, stride = np.full((n, 1), term.columns.start), np.ones((n, 1)), 1
            for variable, skip in zip(term.variables, term.skips, strict=True):
                index, numbers = parts[variable.name]
                columns = (columns[:, None, :] + stride * (index - skip)[:, :, None]).reshape(n, -1)
                values = (values[:, None, :] * (numbers * (index >= skip))[:, :, None]).reshape(
                    n, -1
                )
                stride *= variable.width - skip
            all_columns.append(columns)
            all_values.append(values)
        columns, values = np.hstack(all_columns), np.hstack(all_values)
        present = values != 0
        starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
        return csr_array((values[present], columns[present], starts), shape=(n, self.width))


def _names(term: CodedTerm) -> list[str]:
    names: list[list[str]] = [[]]
    for variable, skip in zip(term.variables, term.skips, strict=True):
        names = [[*n, variable.name + end] for end in variable.suffixes()[skip:] for n in names]
    return [":".join(name) or "(Intercept)" for name in names]

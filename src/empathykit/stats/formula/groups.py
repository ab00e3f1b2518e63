"""Random terms: a grouping of the rows, and the columns whose effects vary over the groups."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.stats.arrays import Floats, Ints
from empathykit.stats.formula.matrices import Design
from empathykit.stats.formula.syntax import Bar
from empathykit.stats.formula.variables import Variable, label, sorted_levels
from empathykit.stats.solver.penalty import Block


class Grouping:
    """The combinations of one or more factors that occur in the data.

    With a signed factor each row is in two groups, and every array of codes has two rows.
    """

    def __init__(self, factors: list[Variable], frame: pd.DataFrame) -> None:
        self.factors = factors
        self.name = ":".join(factor.name for factor in factors)
        self.is_signed = any(factor.is_signed for factor in factors)
        parts = _aligned([factor.codes(frame) for factor in factors])
        codes = _combine(parts)
        self.codes, self.size = self._shaped(codes), int(codes.max()) + 1
        example = np.zeros(self.size, dtype=np.intp)
        example[codes] = np.arange(len(codes))
        self._members = [part[example] for part in parts]

    def labels(self) -> list[str]:
        pairs = zip(self.factors, self._members, strict=True)
        parts = [[label(factor.levels[code]) for code in codes] for factor, codes in pairs]
        return [":".join(names) for names in zip(*parts, strict=True)]

    def partition(self, frame: pd.DataFrame) -> Ints:
        """Number the groups of any rows, whether or not the fit has seen them."""
        codes = [sorted_levels(factor.expression(frame))[0] for factor in self.factors]
        if any(code.min() < 0 for code in codes):
            raise EmpathyKitError(f"{self.name} is missing in some rows. Fill it in, or drop them.")
        return self._shaped(_combine(_aligned(codes)))

    def find(self, frame: pd.DataFrame) -> Ints:
        """Each row's group, or -1 for a group that the fit has not seen."""
        wanted = _aligned([factor.codes(frame, allow_new=True) for factor in self.factors])
        known = pd.MultiIndex.from_arrays(self._members)
        found = known.get_indexer(pd.MultiIndex.from_arrays(wanted))
        return self._shaped(np.asarray(found, dtype=np.intp))

    def of_rows(self, effects: Floats, codes: Ints) -> Floats:
        """Each row's share of the groups' effects. A group with the code -1 has none."""
        taken = np.where(codes[..., None] >= 0, effects[codes], 0)
        return np.asarray(taken[0] - taken[1]) if self.is_signed else taken

    def _shaped(self, codes: Ints) -> Ints:
        return codes.reshape(2, -1) if self.is_signed else codes


@dataclass(frozen=True)
class RandomTerm:
    """Correlated columns of one bar. The solver sees them standardised, times `standardise`."""

    grouping: Grouping
    design: Design
    columns: list[int]
    standardise: Floats
    source: tuple[int, int]  # Terms with the same source are a single term to lme4.

    @property
    def names(self) -> list[str]:
        return [self.design.names[column] for column in self.columns]

    def values(self, frame: pd.DataFrame) -> Floats:
        """The standardised columns."""
        return np.asarray(self.design.matrix(frame).toarray()[:, self.columns] @ self.standardise)

    def block(self, frame: pd.DataFrame) -> Block:
        return Block(self.grouping.codes, self.grouping.size, self.values(frame))


def random_terms(
    bars: list[Bar],
    variables: Mapping[str, Variable],
    factors: Mapping[str, Variable],
    frame: pd.DataFrame,
) -> tuple[list[RandomTerm], list[str]]:
    """The terms, those with most groups first as in lme4, and notes on them."""
    terms: list[RandomTerm] = []
    notes = []
    seen = set()
    for number, bar in enumerate(bars):
        grouping = Grouping([factors[key] for key in bar.group], frame)
        design = Design(bar.terms, variables, len(frame))
        values = design.matrix(frame).toarray()
        _check(grouping, design, values)
        for name in design.names:
            if (frozenset(bar.group), name) in seen:
                raise EmpathyKitError(
                    f"The formula gives {grouping.name} a random {name} twice. Remove one; "
                    f"(0 + x|{grouping.name}) is a slope without an intercept."
                )
            seen.add((frozenset(bar.group), name))
        if bar.correlated:
            parts = [(0, columns) for columns in _linked(grouping, values)]
            if len(parts) > 1:
                notes.append(
                    f"No {grouping.name} has rows for both {design.names[parts[0][1][0]]} and "
                    f"{design.names[parts[1][1][0]]}, so correlations between such effects cannot "
                    "be estimated and were left out."
                )
        else:
            spans = enumerate(term.columns for term in design.terms)
            parts = [(i, [c]) for i, span in spans for c in range(span.start, span.stop)]
        for part, columns in parts:
            standardise = _standardiser(values[:, columns], grouping.name)
            terms.append(RandomTerm(grouping, design, columns, standardise, (number, part)))
    return sorted(terms, key=lambda term: -term.grouping.size), notes


def _aligned(factors: list[Ints]) -> list[Ints]:
    """Beside a signed factor, the others have the same code on both sides."""
    longest = max(map(len, factors))
    return [np.resize(codes, longest) for codes in factors]


def _combine(factors: list[Ints]) -> Ints:
    """Number the combinations that occur, in sorted order."""
    codes = factors[0]
    for factor in factors[1:]:
        combined = codes * (factor.max() + 1) + factor
        codes = np.asarray(pd.factorize(combined, sort=True)[0], dtype=np.intp)
    return codes


def _check(grouping: Grouping, design: Design, values: Floats) -> None:
    name = grouping.name
    if not design.width:
        raise EmpathyKitError(f"The random term for {name} is empty. Write (1|{name}).")
    if grouping.size == 1:
        raise EmpathyKitError(
            f"{name} has only one level, so its variance cannot be estimated. "
            "Remove its random term."
        )
    for column, entries in zip(design.names, values.T, strict=True):
        if not entries.any():
            raise EmpathyKitError(
                f"{column} is zero in every row, so it cannot vary by {name}. Remove it."
            )
    if grouping.size == grouping.codes.size:
        raise EmpathyKitError(
            f"Every level of {name} has a single row, so its variance cannot be told from the "
            "noise of a single rating. Remove its random term, or collect repeated ratings."
        )


def _linked(grouping: Grouping, values: Floats) -> list[list[int]]:
    """Split columns into sets such that no group has rows in two of them."""
    codes = grouping.codes.ravel()
    counts = [np.bincount(codes, np.resize(c != 0, len(codes)), grouping.size) for c in values.T]
    present = np.array(counts)
    together = present @ present.T > 0
    sets: list[list[int]] = []
    for column in range(len(present)):
        joined = [members for members in sets if together[column, members].any()]
        sets = [members for members in sets if members not in joined]
        sets.append([*sorted(c for members in joined for c in members), column])
    return sorted(sets)


def _standardiser(values: Floats, group: str) -> Floats:
    """Make columns orthogonal and of unit size, so that units and origins cannot hurt the search.

    An unstructured covariance matrix is the same model in any basis.
    """
    root = np.asarray(np.linalg.qr(values, mode="r"))
    lengths = np.linalg.norm(values, axis=0)
    if len(root) < len(lengths) or np.any(np.abs(np.diag(root)) < 1e-9 * lengths):
        raise EmpathyKitError(
            f"The random slopes for {group} repeat one another or the intercept. Remove one."
        )
    root[np.abs(root) < 1e-12 * lengths] = 0
    inverse = np.triu(np.linalg.inv(root * np.sign(np.diag(root))[:, None]))
    return np.asarray(inverse * np.sqrt(np.count_nonzero(values @ inverse, axis=0)))

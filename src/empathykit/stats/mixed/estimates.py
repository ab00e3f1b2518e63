"""What fitting a model yields, as arrays, and inference on linear functions of it."""

from dataclasses import dataclass

import numpy as np

from empathykit.stats.arrays import Floats, Mask
from empathykit.stats.solver.gaussian import Satterthwaite
from empathykit.stats.solver.identify import Rank

ALIASED = "Not estimable: the data lack a combination of levels that it needs, or confound it."
SEPARATED = "Not estimable: separation (ratings all at one end of the scale) makes it infinite."


@dataclass(frozen=True)
class Functions:
    """Estimates of some functions of the parameters. Those with a note are NaN."""

    estimate: Floats
    covariance: Floats
    df: Floats
    notes: list[str]

    @property
    def std_error(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))


@dataclass(frozen=True)
class Estimates:
    """`covariance` is of `linear`, `log_scales` and (except if gaussian) `theta`, in that order.

    `linear` is zero for the columns that `identified` drops. `aliasing` drops only those that are
    redundant whatever the outcome; the others are lost to separation.
    """

    linear: Floats
    log_scales: Floats
    theta: Floats
    sigma: float
    covariance: Floats
    log_likelihood: float
    parameters: int
    converged: bool
    distance: float
    condition: float
    flat: Floats
    aliasing: Rank
    identified: Rank
    escape: Floats
    separated: Mask
    tied: Mask
    modes: list[tuple[Floats, Floats]]
    satterthwaite: Satterthwaite | None
    # Expectation propagation only: see its attributes of the same names.
    unsettled: bool = False
    outliers: int = 0

    def reasons(self, rows: Floats) -> list[str]:
        """Why each linear function cannot be estimated; empty if it can."""
        possible, finite = self.aliasing.estimable(rows), self.identified.estimable(rows)
        pairs = zip(possible, finite, strict=True)
        return ["" if p and f else SEPARATED if p else ALIASED for p, f in pairs]

    def functions(self, rows: Floats, notes: list[str] | None = None) -> Functions:
        """Linear functions of the thresholds and coefficients, one to a row."""
        notes = self.reasons(rows) if notes is None else notes
        size = len(self.linear)
        known = np.array([np.nan if note else 1.0 for note in notes])
        covariance = rows @ self.covariance[:size, :size] @ rows.T * np.outer(known, known)
        df = np.full(len(rows), np.inf)
        if self.satterthwaite:
            with np.errstate(invalid="ignore", divide="ignore"):
                df = self.satterthwaite.df(rows, np.diag(covariance))
        return Functions(rows @ self.linear * known, covariance, df, notes)

    def coefficients(self) -> Functions:
        """Every linear parameter, with aliased columns held at zero as in R."""
        rows = np.eye(len(self.linear))
        # A separating direction may also move aliased columns; take that part out first.
        dropped = np.flatnonzero(~self.aliasing.kept & ~self.tied)
        held = rows - self.aliasing.null @ rows[dropped]
        notes = ["" if finite else SEPARATED for finite in self.identified.estimable(held)]
        return self.functions(held, notes)

"""Fits the report's models, and keeps each one's estimates and diagnostics."""

from dataclasses import dataclass, field, replace

import pandas as pd

from empathykit.analysis.design import Terms, Unsupported
from empathykit.analysis.rows import records
from empathykit.analysis.small_sample import Allowance, allowance
from empathykit.errors import EmpathyKitError
from empathykit.io.results import OPTIONAL, finite
from empathykit.stats import Fit, fit
from empathykit.study.settings.plan import Method

_LARGEST_SD = 10  # log odds: one group's odds would be 20,000 times the next one's


@dataclass(frozen=True)
class Coefficient:
    term: str
    estimate: float | None
    std_error: float | None
    df: float | None = field(default=None, metadata=OPTIONAL)  # in a linear model


@dataclass(frozen=True)
class RandomEffect:
    sd: dict[str, float | None]  # by term
    correlation: float | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Model:
    """The estimates of `Fit.to_dict`."""

    family: str
    formula: str
    n: int
    log_likelihood: float | None
    coefficients: list[Coefficient]
    thresholds: list[Coefficient]
    random: dict[str, RandomEffect]  # by group
    residual_sd: float | None = field(default=None, metadata=OPTIONAL)
    method: str | None = field(default=None, metadata=OPTIONAL)  # if it is "ep"


@dataclass(frozen=True)
class Diagnostics:
    converged: bool
    notes: list[str]


class Models:
    def __init__(
        self, reference: dict[str, str], method: Method = "laplace", link: str | None = None
    ) -> None:
        self._reference, self._method, self._link = reference, method, link
        self._frames: dict[Fit, pd.DataFrame] = {}
        self._done: dict[str, Fit] = {}
        self.fits: dict[str, Model] = {}
        self.diagnostics: dict[str, Diagnostics] = {}

    def fit(
        self,
        name: str,
        terms: Terms,
        frame: pd.DataFrame,
        family: str = "ordinal",
        method: Method | None = None,
    ) -> Fit:
        """A converged fit, made once. One that failed is recorded, but nothing is concluded."""
        if (fitted := self._done.get(name)) is None:
            try:
                fitted = fit(
                    terms.formula,
                    frame,
                    family=family,
                    link=self._link,
                    reference=self._reference,
                    method=method or self._method,
                )
            except EmpathyKitError as error:
                raise Unsupported(f"The model could not be fitted. {error}") from None
            self._done[name], self.fits[name] = fitted, _estimates(fitted)
            self.diagnostics[name] = Diagnostics(bool(fitted.converged), fitted.notes)
        self._frames[fitted] = frame
        if not fitted.converged:
            raise Unsupported(
                "The model did not converge, so nothing is concluded from it. That usually "
                "means too few ratings, or ratings that hardly vary."
            )
        if family != "gaussian" and fitted.variances["sd"].max() > _LARGEST_SD:
            self.diagnostics[name] = replace(self.diagnostics[name], converged=False)
            raise Unsupported(
                "A variance in the model grew without bound, so nothing is concluded from it. That "
                "usually means too few ratings, or ratings that depend on the prompt alone."
            )
        return fitted

    def allowance(
        self, fitted: Fit, factor: str = "source", by: str | None = None, interaction: bool = False
    ) -> Allowance:
        """For few raters or items, in the tests of one of these fits."""
        return allowance(fitted, self._frames[fitted], factor, by, interaction)


def _estimates(fitted: Fit) -> Model:
    dumped = fitted.to_dict()
    return Model(
        dumped["family"],
        fitted.formula,
        fitted.n,
        finite(fitted.log_likelihood),
        records(fitted.coefficients, Coefficient),
        records(fitted.thresholds, Coefficient),
        {group: RandomEffect(**effect) for group, effect in dumped["random"].items()},
        dumped.get("residual_sd"),
        dumped.get("method"),
    )

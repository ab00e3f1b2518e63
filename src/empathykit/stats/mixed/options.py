"""The options of `fit`, and what to tell someone who asks for one that it does not have."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.stats.solver.links import LINKS

_FAMILIES = ("gaussian", "binomial", "ordinal")
_METHODS = ("laplace", "ep")

# What people write out of habit from R and statsmodels, in lower case, and what to do instead.
_OTHER_FAMILIES = {
    ("poisson", "quasipoisson", "negativebinomial", "negbin", "nbinom2"): (
        "Counts have no family here. Use 'ordinal' if they take few values, or else 'gaussian' "
        "with log1p(count) as the outcome."
    ),
    ("gamma", "lognormal"): "Use 'gaussian', with log(outcome) as the outcome.",
    ("normal", "linear"): "Use 'gaussian'.",
    ("bernoulli", "binary", "logistic", "quasibinomial"): "Use 'binomial'.",
    ("cumulative", "ordered", "clmm"): "Use 'ordinal'.",
    ("logit", "probit"): "That is a link. Give it as link=, with 'binomial' or 'ordinal'.",
}
_OTHER_ARGUMENTS = {
    ("data", "df"): "Give the table second, or as frame=.",
    ("nagq",): "There is no quadrature. Leave it out for nAGQ=1, or give method='ep' for more.",
    ("weights", "freq_weights", "var_weights"): (
        "Rows cannot be weighted. If the weights are counts, repeat each row that many times: "
        "frame.loc[frame.index.repeat(frame['count'])]."
    ),
    ("groups", "random", "re_formula", "vc_formula"): (
        "Write random effects in the formula, as in 'rating ~ source + (1|rater)'."
    ),
    ("offset",): "Write it in the formula, as in '+ offset(column)'.",
    ("subset",): "Select the rows first, as in frame.query(...).",
    ("na.action", "na_action", "missing"): "Rows with missing values are always dropped.",
    ("contrasts",): "Set baselines with reference=, and compare levels with the fit's contrasts().",
    ("nominal", "threshold"): "To give a column's levels their own thresholds, use thresholds_by=.",
    ("scale",): "To give a column's levels their own latent scale, use scale_by=.",
    ("control", "optimizer", "start", "maxiter", "hess"): (
        "Leave it out: the search has no settings, and standard errors are always computed."
    ),
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    formula: str
    family: str
    link: str
    reference: Mapping[str, object]
    order: Sequence[object] | None
    reml: bool
    thresholds_by: str | None
    scale_by: str | None
    method: str

    def __post_init__(self) -> None:
        _check_family(self.family)
        _check_link(self.link, self.family)
        if self.method not in _METHODS:
            raise EmpathyKitError(
                f"Unknown method '{self.method}'. Use 'laplace', which gives R's numbers, or 'ep', "
                "which is close to quadrature. For a linear model without REML, give reml=False."
            )
        if self.reml and self.family != "gaussian":
            raise EmpathyKitError("REML is for the gaussian family only. Leave reml out.")
        for name, column in ("thresholds_by", self.thresholds_by), ("scale_by", self.scale_by):
            if column is not None and self.family != "ordinal":
                raise EmpathyKitError(f"{name} needs the ordinal family.")
            if not isinstance(column, str | None) or column == "":
                raise EmpathyKitError(f"{name} takes the name of one column.")
        if not isinstance(self.reference, Mapping):
            raise EmpathyKitError("reference maps columns to levels, as in {'source': 'human'}.")


def explain_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Answer a call that does not match the signature with an EmpathyKitError."""
    signature, name = inspect.signature(function), function.__name__

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for key in kwargs:
            if key not in signature.parameters:
                advice = _advice(key, _OTHER_ARGUMENTS) or suggest(key, signature.parameters)
                raise EmpathyKitError(f"{name} has no argument '{key}'. {advice}")
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise EmpathyKitError(
                f"Cannot call {name}: {error}. Give the formula, the table and the family in that "
                "order, and any other option by name."
            ) from None
        return function(*args, **kwargs)

    return checked


def _check_family(family: object) -> None:
    if isinstance(family, str) and family in _FAMILIES:
        return
    name = _name(family)
    if advice := _advice(name, _OTHER_FAMILIES):
        raise EmpathyKitError(f"Unknown family '{name}'. {advice}")
    if not isinstance(family, str) or "(" in family:
        raise EmpathyKitError(
            f"Cannot use {name} as the family. Give one of the names {listing(_FAMILIES)} as text, "
            "and the link separately, as in family='binomial', link='probit'."
        )
    advice = suggest(name, _FAMILIES)
    raise EmpathyKitError(f"Unknown family '{name}'. {advice}")


def _check_link(link: object, family: str) -> None:
    links = ["identity"] if family == "gaussian" else list(LINKS)
    choices = " or ".join(map(repr, links))
    if not isinstance(link, str):
        raise EmpathyKitError(f"Name the link as text: {choices}.")
    if link not in links:
        advice = f"Use {choices}."
        if family == "gaussian" and link in LINKS:
            advice = "Set the family to 'binomial' or 'ordinal'."
        raise EmpathyKitError(f"The {family} family has no link '{link}'. {advice}")


def _name(family: object) -> str:
    """The text itself, or else the name of a class such as statsmodels' `Binomial`."""
    if isinstance(family, str):
        return family
    return family.__name__ if isinstance(family, type) else type(family).__name__


def _advice(word: str, known: Mapping[tuple[str, ...], str]) -> str | None:
    return next((advice for words, advice in known.items() if word.lower() in words), None)

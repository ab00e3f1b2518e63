"""What `fit` says to someone who calls it as they would call R or statsmodels."""

import inspect
import pickle

import pytest
from stats.simulated import ratings
from statsmodels.genmod import families

from empathykit.errors import EmpathyKitError
from empathykit.stats import fit


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"famly": "ordinal"}, "no argument 'famly'. Did you mean 'family'"),
        ({"REML": False}, "Did you mean 'reml'"),
        ({"nAGQ": 10}, "method='ep'"),
        ({"weights": "x"}, "repeat each row"),
        ({"groups": "rater"}, "random effects in the formula"),
        ({"na.action": "na.omit"}, "always dropped"),
        ({"zzz": 1}, "Choose from: formula, frame, family"),
        ({"family": "poisson"}, "Counts have no family here"),
        ({"family": families.Poisson()}, "'Poisson'. Counts have no family here"),
        ({"family": families.Binomial()}, "Cannot use Binomial .* family='binomial'"),
        ({"family": families.Gaussian}, "Cannot use Gaussian .* as text"),
        ({"family": "binomial(link='probit')"}, "the link separately"),
        ({"family": None}, "gaussian, binomial, ordinal"),
        ({"family": "probit"}, "That is a link"),
        ({"family": "binomial", "link": "cloglog"}, "Use 'logit' or 'probit'"),
        ({"family": "binomial", "link": families.links.Probit()}, "Name the link as text"),
        ({"link": "logit"}, "Set the family to 'binomial' or 'ordinal'"),
        ({"method": "REML"}, "Use 'laplace'.* or 'ep'"),
        ({"order": 3}, "must list each label"),
    ],
)
def test_a_wrong_option_gets_advice(options, advice):
    with pytest.raises(EmpathyKitError, match=advice):
        fit("good ~ x + (1|rater)", ratings(), **options)


def test_a_misplaced_table_gets_advice():
    with pytest.raises(EmpathyKitError, match="as frame="):
        fit("good ~ x", data=ratings())
    with pytest.raises(EmpathyKitError, match=r"missing .*'frame'"):
        fit("good ~ x")
    with pytest.raises(EmpathyKitError, match="any other option by name"):
        fit("good ~ x", ratings(), "binomial", "probit")
    with pytest.raises(EmpathyKitError, match="the table and the family in that order"):
        fit("good ~ x", "binomial", ratings())


@pytest.mark.parametrize("outcome", ["cbind(good, 1 - good)", "cbind(successes, failures)"])
def test_counts_get_advice_whatever_their_columns(outcome):
    with pytest.raises(EmpathyKitError, match="one row per trial"):
        fit(f"{outcome} ~ x + (1|rater)", ratings(), "binomial")


def test_the_function_can_still_be_inspected_and_pickled():
    assert list(inspect.signature(fit).parameters)[:4] == ["formula", "frame", "family", "link"]
    assert "lme4's syntax" in fit.__doc__
    assert pickle.loads(pickle.dumps(fit)) is fit

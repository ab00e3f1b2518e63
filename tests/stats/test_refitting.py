"""A guided refit must say what the full fit says."""

import numpy as np
import pytest
from stats.simulated import ratings

from empathykit.stats import fit
from empathykit.stats.mixed import estimation
from empathykit.stats.mixed.refitting import Refitter

CROSSED = "source + (1|rater) + (1|item)"


@pytest.mark.parametrize(
    ("outcome", "terms", "design", "options"),
    [
        ("y3", CROSSED, "medium", {"family": "ordinal"}),
        ("y3", CROSSED, "singular", {"family": "ordinal"}),
        ("y3", CROSSED, "medium", {"family": "ordinal", "method": "ep"}),
        ("y3", CROSSED, "medium", {"family": "ordinal", "scale_by": "source"}),
        ("y2", CROSSED, "medium", {"family": "binomial", "link": "probit"}),
        ("score", CROSSED, "singular", {"family": "gaussian"}),
        ("score", "source + x + (1 + x|rater) + (1|item)", "slopes", {"family": "gaussian"}),
    ],
)
def test_a_refit_agrees_with_the_full_fit(monkeypatch, outcome, terms, design, options):
    formula, frame = f"{outcome} ~ {terms}", ratings(design)
    first = fit(formula, frame, **options)
    refitter = Refitter(first)
    frames = [frame.assign(**{outcome: first.simulate(seed=seed)}) for seed in range(2)]
    full = [fit(formula, drawn, **options) for drawn in frames]
    monkeypatch.delattr(estimation, "estimate")  # so that the full fit cannot stand in
    for drawn, wanted in zip(frames, full, strict=True):
        found = refitter.fit(formula, drawn)
        ours, theirs = found.coefficients, wanted.coefficients
        assert found.converged and found.method == wanted.method
        assert np.abs((ours["estimate"] - theirs["estimate"]) / theirs["std_error"]).max() < 0.02
        assert list(ours["std_error"]) == pytest.approx(list(theirs["std_error"]), rel=0.03)
        assert list(ours.get("df", [])) == pytest.approx(list(theirs.get("df", [])), rel=0.15)
        assert found.log_likelihood == pytest.approx(wanted.log_likelihood, abs=1e-3)
        assert list(found.variances["sd"]) == pytest.approx(list(wanted.variances["sd"]), abs=0.02)


def test_separation_gets_the_full_fit():
    formula, frame = f"y3 ~ {CROSSED}", ratings()
    refitter = Refitter(fit(formula, frame, "ordinal"))
    frame.loc[frame["source"] == "beta", "y3"] = frame["y3"].max()
    found = refitter.fit(formula, frame)
    assert found.notes[0].startswith("Separation")
    assert found.to_dict() == fit(formula, frame, "ordinal").to_dict()


def test_another_model_is_not_refitted():
    formula, frame = f"y3 ~ {CROSSED}", ratings("small")
    refitter = Refitter(fit(formula, frame, "ordinal"))
    assert refitter.fit("y3 ~ source + (1|rater)", frame) is None
    assert refitter.fit(formula, frame.assign(item=frame["item"].to_numpy()[::-1])) is None
    assert refitter.fit(formula, frame.assign(y3=frame["y2"])) is None

from types import SimpleNamespace

import numpy as np
import pytest

from empathykit.stats.solver.optimise import descend


class Steep:
    """A bowl so narrow that the square of a step's curvature underflows."""

    def evaluate(self, x, near, exact):
        gradient = 1e170 * np.asarray_chkfinite(x)
        return SimpleNamespace(x=x, value=float(gradient @ x) / 2, gradient=gradient)

    def information(self, at):
        return np.eye(1)

    def bend(self, at):
        return np.zeros(1)

    def reach(self, x):
        return np.array([1e-170])


def test_a_step_with_next_to_no_curvature_does_not_end_the_search():
    bowl = Steep()
    found = descend(bowl, bowl.evaluate(np.array([1e-169]), None, True), None)
    assert found.gradient == pytest.approx([0], abs=1e-4)

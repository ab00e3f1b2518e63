"""Look for a better optimum than the nearest one.

With few or very unequal groups the likelihood can peak twice in a variance: large groups that agree
favour zero, while small groups that disagree favour a large value. Each weakly determined SD is
therefore probed near zero and far above its estimate, and the search restarts where that looks
promising. A well determined SD costs nothing.
"""

from collections.abc import Iterator

import numpy as np

from empathykit.stats.arrays import Ints
from empathykit.stats.solver.optimise import Objective, Optimum, P, attempt, descend, minimise

# An SD within this many standard errors of zero is weakly determined.
_WEAK = 4.0
# A probe is followed up if it promises to come this close to the best log-likelihood.
_CLOSE = 3.0
# No probe goes beyond one that is this far behind, and still losing ground.
_HOPELESS = 1000.0


def best_optimum(objective: Objective[P], start: P, sds: Ints, unit: float) -> Optimum[P]:
    """`sds` are the positions of the SDs among the parameters, and `unit` is the noise's SD."""
    best = minimise(objective, start)
    for _ in range(4):
        if not best.converged:
            break
        rivals = (descend(objective, probe, None) for probe in _probes(objective, best, sds, unit))
        better = next((p for p in rivals if p.value < best.point.value - 1e-4), None)
        if better is None:
            break
        best = minimise(objective, better)
    return best


def _probes(objective: Objective[P], best: Optimum[P], sds: Ints, unit: float) -> Iterator[P]:
    x, covariance = best.point.x, best.covariance
    for j in sds:
        size, variance = abs(x[j]), covariance[j, j]
        if size > 0.01 and size**2 > _WEAK**2 * variance:
            continue
        # How the other parameters follow this one, and their covariance once it is held.
        follow = covariance[j] / variance if variance > 0 else np.zeros(len(x))
        held = covariance - np.outer(follow, covariance[j])
        near_zero = [1e-3] if size > 0.02 else []
        far_above = [t * unit for t in (1, 3) if t * unit > 1.5 * size]
        for target in near_zero + far_above:
            moved = x.copy()
            moved[j] = np.copysign(target, x[j])
            probe = attempt(objective, moved, best.point)
            if probe is None:
                continue
            promise = probe.value - probe.gradient @ held @ probe.gradient / 2
            is_losing = target > size and probe.gradient[j] * moved[j] > 0
            if is_losing and promise > best.point.value + _HOPELESS:
                break
            # Near a small SD, a slope that leads straight back shows that zero is no peak.
            returns = target < size < unit / 2 and probe.gradient[j] * x[j] < 0
            if promise < best.point.value + _CLOSE and not returns:
                yield probe

"""The random part of a fit in the data's own units: variances, correlations and modes."""

from collections import Counter
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from empathykit.stats.arrays import Floats
from empathykit.stats.formula.groups import RandomTerm
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.model import Model


def roots(model: Model, estimates: Estimates) -> list[tuple[RandomTerm, Floats]]:
    """Each term with a square root of its covariance matrix."""
    pairs = zip(model.random, model.structure.roots(estimates.theta), strict=True)
    return [(term, term.standardise @ root * estimates.sigma) for term, root in pairs]


def variances(model: Model, estimates: Estimates) -> pd.DataFrame:
    rows = []
    for (term, root), block in zip(roots(model, estimates), model.structure.blocks, strict=True):
        levels = np.count_nonzero(block.counts)
        for name, row in zip(term.names, root, strict=True):
            rows.append((term.grouping.name, name, int(levels), float(np.linalg.norm(row))))
    if model.options.family == "gaussian":
        rows.append(("Residual", "", model.n, estimates.sigma))
    columns = ["group", "term", "levels", "sd", "variance"]
    return pd.DataFrame([(*row, row[-1] ** 2) for row in rows], columns=columns)


def correlations(model: Model, estimates: Estimates) -> pd.DataFrame:
    rows = [
        (term.grouping.name, term.names[i], term.names[j], _correlation(root[i], root[j]))
        for term, root in roots(model, estimates)
        for i, j in combinations(range(len(root)), 2)
    ]
    return pd.DataFrame(rows, columns=["group", "term", "other", "correlation"])


def modes(model: Model, estimates: Estimates) -> pd.DataFrame:
    rows: list[tuple[str, str, str, float, float]] = []
    for (term, root), (u, covariance) in zip(roots(model, estimates), estimates.modes, strict=True):
        effects = u @ root.T / estimates.sigma
        errors = np.sqrt(np.einsum("ij,ljk,ik->li", root, covariance, root))
        for name, effect, error in zip(term.names, effects.T, errors.T, strict=True):
            values = zip(term.grouping.labels(), effect, error, strict=True)
            rows += [(term.grouping.name, level, name, b, sd) for level, b, sd in values]
    return pd.DataFrame(rows, columns=["group", "level", "term", "estimate", "std_error"])


def as_dict(model: Model, estimates: Estimates) -> dict[str, dict[str, Any]]:
    """Laid out like lme4's VarCorr, where a group's second term is `group.1`."""
    out: dict[str, dict[str, Any]] = {}
    seen: Counter[str] = Counter()
    for _, members in groupby(roots(model, estimates), key=lambda pair: pair[0].source):
        parts = list(members)
        sds = {
            n: float(np.linalg.norm(r)) for t, m in parts for n, r in zip(t.names, m, strict=True)
        }
        term, root = parts[0]
        group = term.grouping.name
        entry = out[f"{group}.{seen[group]}" if seen[group] else group] = {"sd": sds}
        seen[group] += 1
        if len(parts) == 1 and len(root) == 2:
            entry["correlation"] = _correlation(root[0], root[1])
    return out


def _correlation(one: Floats, other: Floats) -> float:
    lengths = np.linalg.norm(one) * np.linalg.norm(other)
    return float(np.clip(one @ other / lengths, -1, 1)) if lengths else np.nan

"""Accuracy and F1 with intervals, and McNemar's test between two sets of predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest, chi2

from empathykit.stats import multiplicity
from empathykit.stats.agreement.resampling import Resampling, estimated
from empathykit.stats.arrays import Floats, Mask

RANDOM, ALWAYS, NEVER = BASELINES = ("random", "always", "never")

Findings = dict[str, Any]


def baselines(marks: Sequence[str]) -> dict[str, Mask]:
    """The coin for a query is a bit of its fingerprint, so the order of a file changes nothing."""
    coins = np.array([int(mark[0], 16) >= 8 for mark in marks])
    return {RANDOM: coins, ALWAYS: np.ones_like(coins), NEVER: np.zeros_like(coins)}


def score(truth: Mask, said: Mask) -> Findings:
    """Wilson's interval for accuracy, and a bootstrap over queries for F1."""
    n, right = len(truth), int((truth == said).sum())
    interval = binomtest(right, n).proportion_ci(method="wilson")
    found: Findings = {"n": n, "said_applicable": int(said.sum()), "accuracy": right / n}
    found |= {"accuracy_low": float(interval.low), "accuracy_high": float(interval.high)}
    pairs = np.column_stack([truth, said]).astype(float)
    for name, weighted in (("macro_f1", False), ("weighted_f1", True)):
        f1 = estimated(
            pairs,
            np.ones(n, dtype=bool),
            lambda rows, weighted=weighted: lambda counts: _f1(rows, counts, weighted),  # type: ignore[misc]
            # Where every query is right, or wrong, so is every resample: that is no interval.
            Resampling() if 0 < right < n else None,
            fewest=1,
        )
        found |= {name: f1.value, f"{name}_low": f1.low, f"{name}_high": f1.high}
    return found


def _f1(rows: Floats, counts: Floats, weighted: bool) -> Floats:
    """`counts` has how often each distinct row of truth and prediction is in each resample."""
    truth, said = (np.column_stack([column, 1 - column]) for column in rows.T)
    support = counts @ truth
    f1 = 2 * (counts @ (truth * said)) / np.maximum(support + counts @ said, 1)
    return np.asarray(np.average(f1, axis=1, weights=support if weighted else None))


def mcnemar(first_right: Mask, second_right: Mask) -> Findings:
    """The exact test, and beside it the uncorrected chi-square form, which is too eager."""
    wins, losses = (
        int((first_right & ~second_right).sum()),
        int((second_right & ~first_right).sum()),
    )
    split = wins + losses
    return {
        "wins": wins,
        "losses": losses,
        "difference": (wins - losses) / len(first_right),
        "p_value": float(binomtest(wins, split).pvalue) if split else 1.0,
        "p_chi_square": float(chi2.sf((wins - losses) ** 2 / split, 1)) if split else 1.0,
    }


def scoreboard(truth: Mask, systems: Mapping[str, Mask], marks: Sequence[str]) -> Findings:
    """Each system is tested against each baseline, and the first against the other systems."""
    everyone = {**systems, **baselines(marks)}
    first, *others = systems
    pairs = [(first, other) for other in others]
    pairs += [(name, baseline) for name in systems for baseline in BASELINES]
    tests = [
        {"system": a, "versus": b} | mcnemar(everyone[a] == truth, everyone[b] == truth)
        for a, b in pairs
    ]
    adjusted = multiplicity.corrected("holm", np.array([test["p_value"] for test in tests]))
    return {
        "n": len(truth),
        "applicable": int(truth.sum()),
        "scores": [{"system": name} | score(truth, said) for name, said in everyone.items()],
        "tests": [test | {"p_adjusted": float(p)} for test, p in zip(tests, adjusted, strict=True)],
    }

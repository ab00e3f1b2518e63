import numpy as np
import pandas as pd
import pytest

from empathykit.analysis.ratings import Reading
from empathykit.report.agreement import agreement_in_table


@pytest.fixture(autouse=True)
def _always_short(short_bootstrap):
    pass


@pytest.fixture(scope="session")
def wide():
    """60 items, 3 experts, a lenient crowd's means, a good judge and one that guesses."""

    def table(seed=0, items=60):
        random = np.random.default_rng(seed)
        truth = random.normal(3, 1.1, items)

        def rated(noise, shift=0):
            return (truth + shift + random.normal(0, noise, items)).round().clip(1, 5).astype(int)

        return pd.DataFrame(
            {"item": [f"c{number:03}" for number in range(items)]}
            | {f"expert{number}": rated(0.6) for number in (1, 2, 3)}
            | {"crowd": np.mean([rated(1, 0.8) for _ in range(4)], axis=0)}
            | {"gpt-good": rated(0.3), "llm-guess": random.integers(1, 6, items)}
        )

    return table


@pytest.fixture
def reported(tmp_path, undrawn, page_of):
    def reporting(table, experts=None, judges=None, scale=None, epsilon=None):
        table.to_csv(path := tmp_path / "table.csv", index=False)
        return page_of(
            agreement_in_table(
                path, tmp_path, experts, Reading(scale=scale, judges=judges), epsilon
            )
        )

    return reporting

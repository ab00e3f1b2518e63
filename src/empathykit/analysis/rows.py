"""The rows of typed results, in which a number that does not exist is None."""

from collections.abc import Sequence
from dataclasses import fields
from math import nan
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from empathykit.io.results import OPTIONAL, finite, plain
from empathykit.stats import multiplicity

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Row = TypeVar("Row", bound="DataclassInstance")


def records(table: pd.DataFrame, kind: type[Row]) -> list[Row]:
    """Each row as a `kind`, from the columns that are named as its fields.

    An optional field keeps its NaN: it is dumped as null, whereas None would drop the key.
    """
    wanted = [field for field in fields(kind) if field.name in table]
    optional = {field.name for field in wanted if field.metadata == OPTIONAL}
    columns = {field.name: table[field.name].tolist() for field in wanted}
    columns |= {name: plain(cells) for name, cells in columns.items() if name not in optional}
    rows = zip(*columns.values(), strict=True)
    return [kind(**dict(zip(columns, row, strict=True))) for row in rows]


def or_nan(value: float | None) -> float:
    """For arithmetic with a number that may not exist."""
    return nan if value is None else value


def corrected(correction: str, p_values: Sequence[float | None]) -> list[float | None]:
    """The p-values that exist, corrected as one family."""
    p = np.array(p_values, float)
    if (tested := np.isfinite(p)).any():
        p[tested] = multiplicity.corrected(correction, p[tested])
    return [finite(value) for value in p]

"""Typed results as the data that results.json holds.

A result is a frozen dataclass, and its fields are the keys. Released keys never change, so a
field may say through its metadata that it is written in another way.
"""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from typing import Any

import numpy as np
from pydantic import BaseModel

FORMAT = 1  # of every results.json

OPTIONAL = {"optional": True}  # the key is left out while its value is None
INLINE = {"inline": True}  # the keys of its value stand in its place; None has no keys
PREFIXED = {"prefixed": True}  # as INLINE, but named after the field: kappa, kappa_low


def plain(value: Any) -> Any:
    """Python's own types, and None for a number that does not exist."""
    if is_dataclass(value):
        return _record(value)
    if isinstance(value, BaseModel):
        return plain(value.model_dump())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value


def finite(value: float | None) -> float | None:
    """A number for a result's field, or None where there is none."""
    return None if value is None or not isfinite(value) else float(value)


def flattened(values: Mapping[str, Any], joiner: str, start: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is no dict, under the keys that lead to it."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, joiner, f"{start}{key}{joiner}")
        else:
            yield start + key, value


def _record(result: Any) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for field in fields(result):
        value = getattr(result, field.name)
        if field.metadata == INLINE:
            keys.update(plain(value) or {})
        elif field.metadata == PREFIXED:
            for key, item in (plain(value) or {}).items():
                keys[field.name if key == "value" else f"{field.name}_{key}"] = item
        elif value is not None or field.metadata != OPTIONAL:
            keys[field.name] = plain(value)
    return keys

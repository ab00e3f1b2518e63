"""Settings as data, for a content id or a preregistration."""

from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter


def stable_dump(settings: object, always: Iterable[str]) -> dict[str, Any]:
    """A model's or dataclass's fields in `always`, and any other that is not at its default.

    So a field that is added with a default changes nothing that was stored before. Never add a
    name to an `always` that has been released, and never change the default of a field outside it.
    """
    adapter = TypeAdapter(type(settings))
    dumped: dict[str, Any] = adapter.dump_python(settings, include=set(always))
    dumped.update(adapter.dump_python(settings, exclude_defaults=True))
    return dumped

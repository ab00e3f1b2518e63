"""Finished runs of a simulation, on disk so that it can resume."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class Checkpoint(Generic[T]):
    """A line of JSON for each run. The path must name all that the results depend on.

    Every line can be made again, so one that is damaged is passed over. With no path, nothing
    is kept.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def read(self) -> dict[int, T]:
        found: dict[int, T] = {}
        if self._path is not None and self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    record = json.loads(line)
                    found[record["run"]] = record["result"]
        return found

    def add(self, run: int, result: T) -> None:
        if self._path is not None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            # The break comes first, so that a line which a crash cut short spoils no other.
            with self._path.open("ab") as file:
                file.write(b"\n" + json.dumps({"run": run, "result": result}).encode())

    def discard(self) -> None:
        if self._path is not None:
            self._path.unlink(missing_ok=True)

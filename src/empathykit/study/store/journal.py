"""One append-only JSON Lines file that survives crashes and other writers.

Writers hold the store's lock. Readers take none: they see whole lines, and pass over a last
line that is still being written or that a crash cut short.
"""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

import msgspec

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.progress import say
from empathykit.study.records import FORMAT, Batch, Record

R = TypeVar("R", bound=Record)

_CHUNK = 10_000


class Journal(Generic[R]):
    def __init__(self, path: Path, kind: type[R]) -> None:
        self.path, self.kind = path, kind
        self._decoder = msgspec.json.Decoder(kind)

    def read(self) -> list[R]:
        try:
            data = self.path.read_bytes()
        except FileNotFoundError:
            return []
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            return self._decoder.decode_lines(data)
        # The slow way, which can name the line and forgive a torn end.
        lines = data.removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n")
        if _is_torn(lines[-1]):
            lines.pop()
        records = []
        for number, line in enumerate(lines, 1):
            if line and not line.isspace():
                try:
                    records.append(self._decoder.decode(line))
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    raise self._unreadable(number, error) from None
        return records

    def count(self) -> int:
        """The number of whole lines, which is quicker to find than the records."""
        return self.path.read_bytes().count(b"\n") if self.path.exists() else 0

    def append(self, records: Iterable[R]) -> None:
        """Add records; they are on disk when this returns. A crash may keep only the first few."""
        is_new = not self.path.exists()
        with self.path.open("a+b") as file:
            self._mend(file)
            file.write(_encode(records))
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            files.sync_folder(self.path.parent)

    def append_all(self, records: Iterable[R]) -> None:
        """Add all of the records or, after a crash, none. This copies the file."""
        with files.replacing(self.path) as draft:
            if self.path.exists():
                with self.path.open("a+b") as file:
                    self._mend(file)
                    file.seek(0)
                    shutil.copyfileobj(file, draft)
            waiting = iter(records)
            while chunk := list(islice(waiting, _CHUNK)):
                draft.write(_encode(chunk))

    def erase(self, is_doomed: Callable[[R], bool]) -> int:
        """Remove records for good, whole or not at all. The other lines stay byte for byte."""
        count = sum(map(is_doomed, self.read()))
        if self.path.exists():
            with self.path.open("a+b") as file:
                self._mend(file)
        if count:
            with files.replacing(self.path) as draft, self.path.open("rb") as file:
                for line in file:
                    text = line.removeprefix(b"\xef\xbb\xbf").strip()
                    if text and not is_doomed(self._decoder.decode(text)):
                        draft.write(line)
        return count

    def _mend(self, file: BinaryIO) -> None:
        """End the file on a whole line. A torn one is set aside, not destroyed."""
        start, line = _last_line(file)
        if _is_torn(line):
            aside = self.path.with_suffix(".torn")
            with aside.open("ab") as torn:
                torn.write(line.rstrip() + b"\n")
            file.truncate(start)
            say(f"The last line of {self.path} was cut short; it is now in {aside.name}.")
        elif line and not line.endswith(b"\n"):
            file.write(b"\n")

    def _unreadable(self, number: int, error: Exception) -> EmpathyKitError:
        if str(error).endswith("`$.format`"):
            return EmpathyKitError(
                f"{self.path}, line {number}: the record is in a later format than {FORMAT}, the "
                "one that this version of empathykit reads. Upgrade empathykit."
            )
        otherwise = (
            "Restore the line from a backup, or delete that line alone; the others are intact."
        )
        if self.kind is Batch:
            otherwise = (
                "Restore the line from a backup: it can decide whether a whole import counts. If "
                "you have none, delete it, and `empathykit status` will name the records that "
                "have lost their origin. Check in `empathykit participants` that no import which "
                "you had undone is back."
            )
        return EmpathyKitError(
            f"{self.path}, line {number}: the record is damaged ({error}). {otherwise}"
        )


def _encode(records: Iterable[Record]) -> bytes:
    import jsonlines

    buffer = io.BytesIO()
    with jsonlines.Writer(buffer, dumps=msgspec.json.encode) as writer:
        for fields in map(msgspec.to_builtins, records):
            writer.write({name: value for name, value in fields.items() if value is not None})
    return buffer.getvalue()


def _is_torn(line: bytes) -> bool:
    try:
        json.loads(line.decode("utf-8-sig").strip() or "{}")
    except ValueError:
        return True
    return False


def _last_line(file: BinaryIO) -> tuple[int, bytes]:
    """Where the last line that holds anything starts, and everything from there on."""
    size, span = file.seek(0, os.SEEK_END), 4096
    while True:
        offset = file.seek(max(0, size - span))
        tail = file.read()
        start = tail.rstrip().rfind(b"\n") + 1
        if start or not offset:
            return offset + start, tail[start:]
        span *= 4

"""Reading users' files as they really save them, and writing ours whole or not at all."""

import gzip
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from empathykit.errors import EmpathyKitError
from empathykit.progress import say

MAX_BYTES = 256 * 2**20
DRAFT = ".part"  # ends the hidden name of what is still being written
DRAFTS = f".*.????????{DRAFT}"

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def check_size(size: int, name: object) -> None:
    if size > MAX_BYTES:
        raise EmpathyKitError(
            f"{name} is over the limit of {MAX_BYTES // 2**20} MB (unpacked). "
            "Remove the columns that are not needed, or split it."
        )


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    try:
        check_size(path.stat().st_size, path)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            with gzip.open(path) as packed:
                data = packed.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise EmpathyKitError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise EmpathyKitError(f"{path} is a folder. Name a file.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise EmpathyKitError(f"{path} is damaged ({error}). Get a fresh copy.") from None
    check_size(len(data), path)
    return data


def decode(data: bytes, name: object) -> str:
    """Text with "\\n" line ends."""
    # Only the start is scored: over more text, UTF-8 with a few signs can lose to Windows-1252.
    best = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=16, preemptive_behaviour=False
    ).best()
    if best is None or "\0" in (text := str(best)):
        raise EmpathyKitError(f"{name} is not a text file. Save it as UTF-8 text or CSV.")
    if best.encoding == "cp1252":
        say(f"{name} is not UTF-8; reading it as Windows-1252.")
    return text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{DRAFT}")


@contextmanager
def creating(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A new file, which is on disk when this ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete and on disk."""
    draft = draft_of(path)
    try:
        with creating(draft, mode) as file:
            yield file
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file in `folder` survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

"""The files in a folder, a zip or a tar archive. Nothing is unpacked to disk."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from empathykit.errors import EmpathyKitError
from empathykit.io import files

MAX_MEMBERS = 20_000

Part = tuple[str, bytes]  # a file's name and content


def parts_of(path: Path, suffixes: tuple[str, ...]) -> list[Part]:
    """The file itself, or the files with these suffixes in a folder or archive."""
    try:
        if path.is_dir():
            found = sorted(
                f for f in path.rglob("*") if _is_wanted(f.name, suffixes) and f.is_file()
            )
            _check_count(len(found), path)
            files.check_size(sum(file.stat().st_size for file in found), path)
            return list(_bounded(((str(file), files.read_bytes(file)) for file in found), path))
        if path.is_file():
            files.check_size(path.stat().st_size, path)
            if _is_zip(path):
                return list(_zip_parts(path, suffixes))
            if tarfile.is_tarfile(path):
                return list(_tar_parts(path, suffixes))
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise EmpathyKitError(f"{path} is damaged ({error}). Get a fresh copy.") from None
    except RuntimeError:
        raise EmpathyKitError(
            f"{path} has a password or an unusual compression. Unpack it, and name the result."
        ) from None
    return [(str(path), files.read_bytes(path))]


def _is_wanted(name: str, suffixes: tuple[str, ...]) -> bool:
    name = PurePosixPath(name).name.lower().removesuffix(".gz")
    return name.endswith(suffixes) and not name.startswith((".", "~$"))  # macOS's and Excel's own


def _is_zip(path: Path) -> bool:
    """A workbook is a zip too, but one table."""
    with path.open("rb") as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return False
    with zipfile.ZipFile(path) as archive:
        return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _check_count(count: int, path: Path) -> None:
    if count > MAX_MEMBERS:
        raise EmpathyKitError(f"{path} is over the limit of {MAX_MEMBERS:,} files. Split it.")


def _bounded(parts: Iterator[Part], path: Path) -> Iterator[Part]:
    size = 0
    for part in parts:
        size += len(part[1])
        files.check_size(size, path)
        yield part


def _zip_parts(path: Path, suffixes: tuple[str, ...]) -> Iterator[Part]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if _is_wanted(m.filename, suffixes)]
        _check_count(len(members), path)
        files.check_size(sum(member.file_size for member in members), path)
        for member in members:
            with archive.open(member) as file:  # the stated size bounds what is inflated
                yield f"{path}: {member.filename}", file.read(member.file_size + 1)


def _tar_parts(path: Path, suffixes: tuple[str, ...]) -> Iterator[Part]:
    size = 0
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            files.check_size(size, path)
            _check_count(count, path)
            is_wanted = member.isfile() and _is_wanted(member.name, suffixes)
            if is_wanted and (file := archive.extractfile(member)):
                yield f"{path}: {member.name}", file.read()

"""A refusal that options would settle. `proposals` tries them, and prints those that work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from empathykit.errors import EmpathyKitError, listing


@dataclass(frozen=True)
class Remedy:
    """One way to read a file: the options, and what must be true for them to be right."""

    condition: str
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    codes: Mapping[str, str] | None = None
    missing: Sequence[str] = ()
    skip: Sequence[str] = ()
    source: str | None = None
    under: str | None = None  # the design's condition, for the whole file


class Unsettled(EmpathyKitError):
    def __init__(self, message: str, remedies: Iterable[Remedy] = ()) -> None:
        super().__init__(message)
        self.remedies = list(remedies)


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listing((f"'{' '.join(name.split())[:60]}'" for name in names), most)


def naming(role: str, titles: Sequence[str]) -> Remedy:
    return Remedy(f"the {role} is in {quoted(titles)}", columns={role: titles})


def skipping(names: Sequence[str]) -> Remedy:
    return Remedy(f"{quoted(names)} should be left out", skip=names)


def numbering(labels: Sequence[str]) -> list[Remedy]:
    """The scale numbered from 1, and from 0."""
    return [
        Remedy(
            f"{first} is {labels[0]} and {first + len(labels) - 1} is {labels[-1]}",
            codes={str(number): label for number, label in enumerate(labels, first)},
        )
        for first in (1, 0)
    ]

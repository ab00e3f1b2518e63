"""What a user can say about a table of ratings, and the error that asks them to."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from empathykit.errors import EmpathyKitError
from empathykit.io.tables.filters import Where

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Reading:
    """Each field is the command-line option of that name, and None leaves it to the reader."""

    columns: Mapping[str, str | Sequence[str]] | None = None  # role -> its columns
    where: Where | None = None
    codes: Mapping[str, str] | None = None  # a cell -> the label or number that it stands for
    scale: str | None = None
    missing: Names = None
    headings: Names = None  # the roles that the heading of a column of ratings names, in order
    judges: Names = None
    humans: Names = None  # the sources that people wrote
    kept: Sequence[str] = ()  # further columns; this is no option, but comes from the plan


AS_FOUND = Reading()


def names_in(option: Names) -> list[str]:
    """Names from a list, or from text with commas."""
    given = str(option).split(",") if isinstance(option, str | int | float) else option or []
    return [name for each in given if (name := str(each).strip())]


class Unclear(EmpathyKitError):
    """A table that options would settle. `choices` has those for each thing that may be so."""

    def __init__(self, problem: str, choices: Mapping[str, Sequence[str]]) -> None:
        self.problem, self.choices = problem, choices
        lines = [f"If {case}, add {shlex.join(options)}" for case, options in choices.items()]
        super().__init__("\n".join([problem, *lines]))

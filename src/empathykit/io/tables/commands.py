"""The commands that a refusal proposes, as they can be pasted into a shell."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path


def in_study(root: Path) -> list[str]:
    """The option that names a study, unless it is the current folder."""
    return [] if root.resolve() == Path.cwd().resolve() else ["--study", str(root)]


def proposing(problem: str, commands: Iterable[tuple[str, Sequence[str]]]) -> str:
    """The problem, and then each command's arguments under the condition on which it is right."""
    lines = [problem]
    for condition, arguments in commands:
        lines += [f"If {condition}:", f"  empathykit {shlex.join(arguments)}"]
    return "\n".join(lines)

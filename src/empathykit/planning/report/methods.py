"""What a study's methods paragraph says of its power analysis."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.planning.preregistration.draft import FrozenPower
from empathykit.planning.preregistration.versions import POWER, read_versions
from empathykit.render.words import counted, number
from empathykit.report.results import Supplement


@dataclass(frozen=True)
class PowerAnalysis:
    preregistered: bool
    test: str
    effect: float
    power: float
    raters: int
    runs: int


def supplements(root: Path, is_continuous: bool) -> Sequence[Supplement]:
    """From the first frozen plan or else the last run of `power`, if either can be read."""
    with suppress(EmpathyKitError, ValidationError, KeyError):
        if versions := read_versions(root):
            found = FrozenPower.model_validate(versions[0].parts["power"])
        else:
            found = FrozenPower.model_validate_json(files.read_text(root / POWER / "results.json"))
        if found.effect:
            result = PowerAnalysis(
                bool(versions), found.test, found.effect, found.power, found.raters, found.runs
            )
            return [
                Supplement("power", result, (), (), "study", [_sentence(result, is_continuous)])
            ]
    return []


def _sentence(found: PowerAnalysis, is_continuous: bool) -> str:
    return (
        f"A {'preregistered ' if found.preregistered else ''}power analysis of "
        f"{counted(found.runs, 'simulated study', 'simulated studies')} gave the {found.test} test "
        f"{found.power:.0%} power for an effect of {number(found.effect)} "
        f"{'scale points' if is_continuous else 'log odds'}, with "
        f"{counted(found.raters, 'rater')} per source."
    )

"""What a study's methods paragraph says of its power analysis."""

import re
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

_TESTS = {
    "condition": "a condition effect",
    "interaction": "a source-by-condition interaction",
    "emotion": "a within-emotion source effect",
    "self-favoring": "a judge's favour",
}


@dataclass(frozen=True)
class PowerAnalysis:
    preregistered: bool
    test: str
    effect: float
    power: float
    raters: int
    runs: int


def supplements(root: Path, version: int | None) -> Sequence[Supplement]:
    """From that version of the frozen plan or else the last run of `power`, if it can be read."""
    with suppress(EmpathyKitError, ValidationError, KeyError):
        if versions := read_versions(root):
            found = FrozenPower.model_validate(versions[(version or 1) - 1].parts["power"])
        else:
            found = FrozenPower.model_validate_json(files.read_text(root / POWER / "results.json"))
        if found.effect:
            result = PowerAnalysis(
                bool(versions), found.test, found.effect, found.power, found.raters, found.runs
            )
            sentence = _sentence(found, result.preregistered)
            return [Supplement("power", result, (), (), "study", [sentence])]
    return []


def _sentence(found: FrozenPower, is_preregistered: bool) -> str:
    # Only the frozen sentences hold a slider's effect in points, and whether tests were corrected.
    said = "\n".join(found.summary)
    in_points = re.search(r"for an effect of (\S+ points of the scale)", said)
    effect = in_points[1] if in_points else f"{number(found.effect)} log odds"
    is_uncorrected = "not corrected for multiple comparisons" in said
    raters = f"{counted(found.raters, 'rater')} per source"
    if found.baseline_raters:
        raters = f"{counted(found.raters, 'rater')} for {found.source}"
    elif len(found.sources) == 1 or (found.design and found.design.sources_within):
        raters = f"{counted(found.raters, 'rater')} in all"
    return (
        f"A {'preregistered ' if is_preregistered else ''}power analysis of "
        f"{counted(found.runs, 'simulated study', 'simulated studies')} found {found.power:.0%} "
        f"power to detect {_TESTS.get(found.test, 'a source effect')} of "
        f"{effect}, with {raters} and {'no ' if is_uncorrected else 'a '}correction for multiple "
        "comparisons."
    )

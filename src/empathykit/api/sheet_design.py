"""Writes the design that a sheet of ratings shows, for the study that is made from it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

from empathykit.analysis.ratings import Ratings
from empathykit.io import files
from empathykit.study.records import PLAIN
from empathykit.study.settings import DESIGN
from empathykit.study.settings.factors import Vary
from empathykit.study.settings.layout import reference
from empathykit.study.settings.rubric import FOLDER

_RUBRIC = "sheet"


def write_design(
    root: Path, sheet: Path, parts: Sequence[Ratings], ratings: pd.DataFrame, count: int
) -> None:
    """`ratings` are the people's, as the study will store them, and `count` is of the prompts."""
    design = tomlkit.parse(files.read_text(reference() / DESIGN))
    design["title"] = f"Ratings in {sheet.name}"
    design["items"]["count"] = count
    first, *others = parts
    if not others and first.dimension is None and (first.continuous or min(first.labels) == 1):
        design["scale"].update(_scale(first))
    else:
        rubric = {"dimensions": list(map(_dimension, parts))}
        files.write_text(root / FOLDER / f"{_RUBRIC}.toml", tomlkit.dumps(rubric))
        design["scale"]["rubric"] = _RUBRIC
    if "guess" in ratings:
        design["scale"]["guess"] = True
    design["sources"] = {"vary": _varies(ratings, "source")}
    if further := human_sources(parts)[1:]:
        design["sources"]["human"] = further
    if "condition" in ratings:
        design["conditions"] = {
            "vary": _varies(ratings, "condition"),
            "levels": {name: {"text": ""} for name in ratings["condition"].unique()},
        }
    files.write_text(root / DESIGN, tomlkit.dumps(design))


def _varies(ratings: pd.DataFrame, factor: str) -> Vary:
    if ratings.empty:
        return "between"
    return "within" if ratings.groupby("rater")[factor].nunique().median() > 1 else "between"


def human_sources(parts: Sequence[Ratings]) -> list[str]:
    """In the order in which a report shows them, which starts with its baseline."""
    found = []
    for part in parts:
        humans = set(part.frame.loc[part.frame["source_kind"] == "human", "source"])
        found += [source for source in part.sources if source in humans]
    return list(dict.fromkeys(found))


def dimension_name(part: Ratings) -> str:
    """As a rubric allows it."""
    return re.sub(r"[^a-z0-9]+", "_", (part.dimension or PLAIN).casefold()).strip("_")


def condition_name(cell: str) -> str:
    """As the design allows it, so `2` becomes `condition-2`."""
    name = re.sub(r"[^\w .-]+", "-", cell)
    return name if name[0].isalpha() else f"condition-{name}"


def _dimension(part: Ratings) -> dict[str, Any]:
    block = {
        "name": dimension_name(part),
        "question": part.question or f"How would you rate the reply on {part.dimension or PLAIN}?",
        **_scale(part),
    }
    if not part.continuous:
        block["lowest"] = min(part.labels)
    return block | {"higher_is_better": part.higher_is_better}


def _scale(part: Ratings) -> dict[str, Any]:
    scale: dict[str, Any] = {"labels": list(part.labels.values())}
    if part.continuous:
        values = pd.Series([*part.frame["rating"], *part.bounds])
        steps = (10**-places for places in range(2) if values.round(places).eq(values).all())
        scale |= {"slider": list(part.bounds), "step": next(steps, 0.01)}
    return scale

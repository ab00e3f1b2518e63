"""Kumar et al.'s ratings and their table of kappas, from a folder or downloaded."""

import re
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.panel import COLUMNS, CROWD, EXPERTS, JUDGES, Panel
from empathykit.errors import EmpathyKitError
from empathykit.io.downloads import Download
from empathykit.io.tables import fold, read_table
from empathykit.io.tables.cells import number
from empathykit.study.settings import layout
from empathykit.study.settings.rubric import Dimension, Rubric, load_rubric

ADDRESS = (
    "https://raw.githubusercontent.com/aakriti1kumar/replication-data-and-code-when-LLMs-reliable-"
    "empathic-communication/713458108e28897fccf136a6337296b5199cb617/annotations"
)
TABLE = "table_kappa.csv"
# Each folder's rubric, and the column that names a conversation in all of its files.
FRAMEWORKS = {
    "empatheticdialogues": ("empathetic-dialogues", "conv_id"),
    "epitome": ("epitome", "sp_id"),
    "perceived_empathy": ("perceived-empathy", "id"),
    "lend_an_ear": ("lend-an-ear", "conversation_id"),
}
RATERS = {
    **dict.fromkeys(("expert1", "expert2", "expert3"), EXPERTS),
    "crowd": CROWD,
    **dict.fromkeys(("gemini", "gpt", "claude"), JUDGES),
}
_TABLE_COLUMNS = ("Dimension", "Annotator Pair", "Weighted Cohen's Kappa")
_PAIRED = {*RATERS, "experts", "llm"}


@dataclass(frozen=True)
class Kappa:
    """One row of their table, in which `experts` is the median and `llm` is Gemini."""

    dimension: str
    first: str
    second: str
    value: float


@dataclass(frozen=True)
class Data:
    panel: Panel
    rubrics: list[Rubric]
    kappas: list[Kappa]


def checksums() -> dict[str, str]:
    lines = package_files(__package__).joinpath("kumar.sha256").read_text("utf-8").splitlines()
    return {name: sha256 for sha256, name in map(str.split, lines)}


def read(folder: Path | None) -> Data:
    """`folder` is the authors' repository, or its annotations/."""
    if folder is None:
        paths = {n: Download(f"{ADDRESS}/{n}", sha).fetch() for n, sha in checksums().items()}
    else:
        root = folder if (folder / TABLE).is_file() else folder / "annotations"
        if not (root / TABLE).is_file():
            raise EmpathyKitError(
                f"{folder} has no annotations/{TABLE}. Give --from the folder of the authors' "
                "repository, or leave it out to download their files."
            )
        paths = {name: root / name for name in checksums()}
    rubrics, rows = [], []
    for name, (rubric_name, key) in FRAMEWORKS.items():
        rubrics.append(rubric := load_rubric(layout.reference(), rubric_name, "replicate kumar"))
        items: set[str] = set()
        for rater, group in RATERS.items():
            path = paths[f"{name}/{rater}_ratings.csv"]
            given = _ratings(path, key, rubric)
            items = items or {item for item, _ in given}
            if odd := items ^ {item for item, _ in given}:
                raise EmpathyKitError(
                    f"{path} and the first expert's file differ in their conversations, such as "
                    f"{min(odd)}. A spreadsheet may have rounded the ids. Get a fresh copy."
                )
            rows += [(rater, group, item, "", d, value) for (item, d), value in given.items()]
    dimensions = [dimension for rubric in rubrics for dimension in rubric.dimensions]
    panel = Panel(pd.DataFrame(rows, columns=COLUMNS), dimensions)
    return Data(panel, rubrics, _kappas(paths[TABLE], dimensions))


def _bare(name: str) -> str:
    return fold(re.sub(r"^(level|m)[_ ]", "", name, flags=re.IGNORECASE))


def _ratings(path: Path, key: str, rubric: Rubric) -> dict[tuple[str, str], float]:
    table = read_table(path, [key, *rubric.scales])
    ids, found = table.require([key]), {}
    for dimension in rubric.dimensions:
        column = table.require([prefix + dimension.name for prefix in ("", "level_", "m_")])
        for at in range(len(table.rows)):
            item, value = table.filled(at, ids), number(table.filled(at, column))
            if value is None or not dimension.lowest <= value <= dimension.points[-1]:
                raise EmpathyKitError(
                    f"{table.place(at, column)}: '{table.rows[at][column]}' is not a rating from "
                    f"{dimension.lowest} to {dimension.points[-1]}. Get a fresh copy."
                )
            if (item, dimension.name) in found:
                raise EmpathyKitError(f"{table.place(at)}: {item} is repeated. Get a fresh copy.")
            found[item, dimension.name] = value
    return found


def _kappas(path: Path, dimensions: list[Dimension]) -> list[Kappa]:
    table, kappas = read_table(path, _TABLE_COLUMNS), []
    columns = [table.require([name]) for name in _TABLE_COLUMNS]
    names = {_bare(dimension.name): dimension.name for dimension in dimensions}
    for at, row in enumerate(table.rows):
        dimension, pair, cell = (row[column] for column in columns)
        raters, value = re.findall(r"\w+", pair.casefold()), number(cell)
        if _bare(dimension) not in names or value is None or len(_PAIRED & {*raters}) != 2:
            raise EmpathyKitError(
                f"{table.place(at)}: this is not a sub-component, a pair of raters and a kappa. "
                "Get a fresh copy."
            )
        kappas.append(Kappa(names[_bare(dimension)], raters[0], raters[-1], value))
    return kappas

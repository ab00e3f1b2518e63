import shutil

import pytest
from evaluation.importing.layouts import ITEMS, SOURCES, csv_bytes

from empathykit import Study
from empathykit.study.records import Response
from empathykit.study.store import Store


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    """The samples' twenty item ids and three sources, with made-up texts. Only to be read."""
    folder = tmp_path_factory.mktemp("crowd")
    study = Study.init(folder / "study")
    for name in ("generation/models.toml", "evaluation/judges.toml"):
        (study.path / name).write_text("")
    rows = [["id", "utterance", "reply"], *([item, "I lost my keys.", "Oh no."] for item in ITEMS)]
    (folder / "own.csv").write_bytes(csv_bytes(rows))
    study.items(folder / "own.csv")
    Store(study.path).responses.append(
        Response(id=f"{item}/{source}", item=item, source=source, source_kind="llm", text="Sorry.")
        for item in ITEMS
        for source in SOURCES[1:]
    )
    return study


@pytest.fixture
def study(blank, tmp_path):
    return Study(shutil.copytree(blank.path, tmp_path / "study"))


@pytest.fixture
def saved(tmp_path):
    """Saves rows, or bytes, as a file."""

    def save(content, name="export.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else csv_bytes(content))
        return path

    return save


@pytest.fixture
def settle(study):
    """Writes the study's import settings and exclusion rules."""

    def write(importing="", exclusions=""):
        (study.path / "evaluation/import.toml").write_text(importing)
        (study.path / "study/design.toml").write_text(f"[exclusions]\n{exclusions}")

    return write

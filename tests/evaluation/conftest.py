import shutil

import pytest
from evaluation.visitors import AWKWARD, SOURCES, add_source, running

from empathykit import Study


@pytest.fixture(scope="session")
def unassigned(tmp_path_factory):
    """Sixteen of the bundled prompts, with a human arm and two others. Only to be copied."""
    study = Study.init(tmp_path_factory.mktemp("collect") / "study")
    for name in ("generation/models.toml", "evaluation/judges.toml"):
        (study.path / name).write_text("")
    study.items(study.path / "data/sample.csv", count=16)
    add_source(study, SOURCES[1])
    add_source(study, SOURCES[2], AWKWARD)
    return study


@pytest.fixture
def fresh(unassigned, tmp_path):
    return Study(shutil.copytree(unassigned.path, tmp_path / "study"))


@pytest.fixture
def assigned(fresh):
    """Two lists for each of the three sources."""
    fresh.assign()
    return fresh


@pytest.fixture
def site(assigned):
    with running(assigned) as started:
        yield started

"""Every recipe in docs/designs.md is tried on a study."""

import re
import shutil
from pathlib import Path

import pytest
import tomlkit
from evaluation.visitors import add_source

from empathykit import Study
from empathykit.study.settings import DESIGN, Settings

PAGE = (Path(__file__).parents[3] / "docs/designs.md").read_text("utf-8")
RECIPES = re.findall(r"```toml\n# (\S+)\n(.*?)```", PAGE, re.DOTALL)
SOURCES = ["helpline", "gpt-warm", "gpt-plain", "llama-warm", "llama-plain"]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    study = Study.init(tmp_path_factory.mktemp("recipes") / "study")
    study.items(study.path / "data/sample.csv", count=24)
    for source in SOURCES:
        add_source(study, source)
    for name, text in RECIPES:
        if not (study.path / name).exists():
            (study.path / name).write_text(text)
    return study


def test_every_recipe_names_its_file():
    assert len(RECIPES) == PAGE.count("```toml") > 8


@pytest.mark.parametrize(("name", "text"), RECIPES, ids=range(len(RECIPES)))
def test_a_recipe_loads_and_assigns(prepared, tmp_path, name, text):
    study = Study(shutil.copytree(prepared.path, tmp_path / "study"))
    document = tomlkit.parse((study.path / name).read_text()).unwrap()
    for key, value in tomlkit.parse(text).unwrap().items():
        document[key] = document.get(key, {}) | value if isinstance(value, dict) else value
    (study.path / name).write_text(tomlkit.dumps(document))
    Settings.load(study.path)
    assert study.assign().participants >= 15


def test_the_examples_in_the_design_file_load_together(empty_study):
    path = empty_study.path / DESIGN
    text = re.sub(
        r"(?s)# \[pairs\].*?\n\n", "", path.read_text()
    )  # it stands in place of the scale
    text = re.sub(r"(?m)^# (?!rubric|dimensions)(\[[\w.]+\]$|[\w-]+ = )", r"\1", text)
    path.write_text(text)
    design = Settings.load(empty_study.path).design
    assert design.sources.retired and design.conditions.levels and design.scale.guess
    assert design.scale.slider == [0, 100]

"""A setting that a later version adds with a default changes nothing that is stored."""

from dataclasses import dataclass, make_dataclass, replace

import pytest
from planning.studies import change, laid_out, simulation
from pydantic import create_model

from empathykit.evaluation.simulate import Crowd
from empathykit.io.results import plain
from empathykit.planning.power import assumptions
from empathykit.planning.power.allocation import Size
from empathykit.planning.preregistration.snapshot import snapshot
from empathykit.planning.preregistration.versions import adherence, read_versions
from empathykit.study.settings import Settings
from empathykit.study.settings.rubric import Dimension
from empathykit.study.store import Store


@dataclass(frozen=True)
class LaterDimension(Dimension):
    added: tuple[int, ...] = (1,)


def extended(model, **values):
    """The same values, in a class that has one more field."""
    later = create_model("Later", __base__=type(model), added=(tuple[int, ...], (1,)))
    return later(**dict(model) | values)


def later_settings(settings, **values):
    design, rubric = settings.design, settings.rubric
    sections = {n: extended(getattr(design, n), **values) for n in ("items", "crowd", "exclusions")}
    dimensions = [LaterDimension(**vars(old), **values) for old in rubric.dimensions]
    return replace(
        settings,
        design=extended(design, **sections, **values),
        emotions=extended(settings.emotions, **values),
        importing=extended(settings.importing, **values),
        plan=extended(settings.plan, **values),
        rubric=replace(rubric, dimensions=tuple(dimensions)),
    )


@pytest.fixture
def frozen(tmp_path, undrawn):
    study = laid_out(tmp_path)
    change(study, "study/design.toml", "items", count=64)
    study.power(1, runs=2)
    study.preregister()
    return study


def test_it_is_in_no_snapshot_and_no_departure_until_it_is_changed(frozen):
    settings, contents = Settings.load(frozen.path), Store(frozen.path).load()
    later = later_settings(settings)
    assert snapshot(later, contents, False) == snapshot(settings, contents, False)
    assert adherence(later, contents) == adherence(settings, contents)

    changes = plain(adherence(later_settings(settings, added=(2,)), contents))["changes"]
    assert {(row["part"], row["name"]) for row in changes if row["actual"] == [2]} == {
        *(("design", f"{group}added") for group in ("", "items.", "crowd.", "emotions.")),
        ("design", "scale.empathy.added"),
        ("exclusions", "added"),
        ("analysis", "added"),
    }


def test_it_leaves_the_checksum_of_a_frozen_version(frozen):
    (version,) = read_versions(frozen.path)
    assert extended(version).seal() == version.sha256 != extended(version, added=(2,)).seal()


def test_it_is_in_the_id_of_power_runs_only_once_it_is_changed(tmp_path, monkeypatch):
    trial = simulation(laid_out(tmp_path)).trial(Size(4, 4, 0), 0.5)
    before = trial.key
    later = make_dataclass("Crowd", [("added", float, 0.0)], bases=(Crowd,), frozen=True)
    monkeypatch.setattr(assumptions, "Crowd", later)
    assert replace(trial, plan=extended(trial.plan)).key == before
    assert replace(trial, plan=extended(trial.plan, added=(2,))).key != before
    monkeypatch.setattr(assumptions, "Crowd", lambda *figures: later(*figures, added=1.0))
    assert replace(trial).key != before

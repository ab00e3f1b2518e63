"""A setting that a later version adds with a default changes nothing that is stored."""

from dataclasses import dataclass, replace

import pytest
from planning.studies import change, laid_out
from pydantic import create_model

from empathykit.io.results import plain
from empathykit.planning.preregistration.snapshot import commitments
from empathykit.planning.preregistration.versions import adherence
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
    assert commitments(later, contents, False) == commitments(settings, contents, False)
    assert adherence(later, contents) == adherence(settings, contents)

    changes = plain(adherence(later_settings(settings, added=(2,)), contents))["changes"]
    assert {(row["part"], row["name"]) for row in changes if row["actual"] == [2]} == {
        *(("design", f"{group}added") for group in ("", "items.", "crowd.", "emotions.")),
        ("design", "scale.empathy.added"),
        ("exclusions", "added"),
        ("analysis", "added"),
    }

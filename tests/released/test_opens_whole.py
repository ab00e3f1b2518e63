"""A study that the release stored has all that it had, and can be carried on."""

import json

import pandas as pd
import pytest
from released import steps
from released.stored import STORED, STUDIES, contents, copy, outside, snapshot
from released.visitors import Visitor, serving_site

from empathykit import Study, applicability
from empathykit.audit import Audit


def results_of(page):
    return json.loads(page.with_name("results.json").read_bytes())


def people_in(root):
    return Study(root).table("ratings").query("rater_kind == 'human'")


@pytest.mark.parametrize("name", STUDIES)
def test_the_counts_and_tables_are_the_same(name, tmp_path):
    root = copy(name, tmp_path)
    now = contents(root)
    for place, then in snapshot(f"contents_of_{name}").items():
        assert now[place] == then, place
    for path in (STORED / name).glob("data/*.jsonl"):
        assert (root / "data" / path.name).read_bytes() == path.read_bytes()


def test_the_report_has_every_rating_and_finds_no_deviation_from_the_plan(tmp_path, undrawn):
    study = Study(copy("replies", tmp_path))
    frozen = (study.path / "preregistration/frozen.json").read_bytes()
    (version,) = json.loads(frozen)["versions"]
    results = results_of(study.report())
    assert (results["n"], results["raters"], results["items"]) == (93, 16, 12)
    plan = results["preregistration"]
    assert (plan["followed"], plan["problem"], plan["changes"]) == (True, None, [])
    again = study.preregister()
    assert (again.draft, again.sha256) == (None, version["sha256"])
    assert (study.path / "preregistration/frozen.json").read_bytes() == frozen


def test_the_release_has_every_row_and_nobodys_id(tmp_path):
    root = copy("replies", tmp_path)
    release = Study(root).release()
    rows = {"ratings.csv": 190, "responses.csv": 48, "participants.csv": 16, "labels.csv": 114}
    assert {name: len(pd.read_csv(release.folder / name)) for name in rows} == rows
    text = "".join(path.read_text("utf-8") for path in release.folder.glob("*.*"))
    for name in (
        steps.FINISHED,
        steps.crowd_member(0),
        *steps.CLINICIANS,
        *people_in(root)["rater"],
    ):
        assert name not in text


@pytest.mark.parametrize(
    ("person", "ratings"),
    [
        (steps.FINISHED, 6),
        (steps.HALF_WAY, 3),
        (steps.crowd_member(0), 6),
        ("ann", 0),
        ("Dr Ames", 0),
    ],
)
def test_anyone_can_withdraw(person, ratings, tmp_path):
    root = copy("replies", tmp_path)
    private = root / "data/private"
    known = {
        name: rater for rater, name in json.loads((private / "raters.json").read_bytes()).items()
    }
    known |= {path.read_text(): path.name for path in private.glob("site/*")}

    def holding():
        stored = (path for path in (root / "data").rglob("*") if path.is_file())
        return [path.name for path in stored if known[person].encode() in path.read_bytes()]

    assert holding()
    assert Study(root).withdraw(person).ratings == ratings
    assert holding() == []
    assert len(people_in(root)) == 93 - ratings
    assert len(Audit(root).scores()) == 64
    assert applicability.labels(study=root)["annotator_kind"].eq("human").any()


@pytest.mark.parametrize(
    ("name", "screen", "left"),
    [("replies", "Exchange 5 of 7", 3), ("conversations", "Exchange 3 of 4", 2)],
)
def test_the_site_lets_the_half_finished_participant_finish(name, screen, left, tmp_path):
    root = copy(name, tmp_path)
    before = people_in(root)
    with serving_site(root) as port:
        by_cookie = Visitor(port, steps.HALF_WAY, outside(name)["cookies"]).send("study")
        assert screen in by_cookie.text
        by_link = Visitor(port, steps.HALF_WAY).arrive()
        assert screen in by_link.text
        assert "PINNED" in by_link.answer().text
        assert "PINNED" in Visitor(port, steps.FINISHED).arrive().text
        if name == "replies":
            assert "already taken part" in Visitor(port, steps.WITHDRAWN).arrive().text

        token = (root / "data/private/progress-token").read_text().strip()
        routes = [
            *(("", None, 200), ("style.css", None, 200), ("consent", None, 403)),
            *(("consent", {}, 400), ("study", None, 403), ("study", {}, 403)),
            *(("progress", None, 403), (f"progress?token={token}", None, 200)),
            *(("progress", {"token": token}, 200), ("nowhere", None, 404)),
        ]
        for path, form, status in routes:
            assert Visitor(port, "").send(path, form).status == status, path
    after = people_in(root)
    assert len(after) == len(before) + left
    assert len(before.merge(after)) == len(before)

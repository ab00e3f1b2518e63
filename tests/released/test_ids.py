"""The same work from the same settings gets the ids that the release gave it.

If one of these fails, mend the code: with another id, every stored study would pay again.
"""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from fakes import write_csv
from released import steps
from released.stored import STORED, outside

from empathykit import Study, applicability

# The batches whose ids are content ids. The others' are random, or follow from a random one.
_NAMED_BY_CONTENT = ("items", "responses", "lists", "site")
_VARYING = ("created", "base_url", "batch")


def stored_records(root):
    """Every version of each record, by journal and id."""
    found = {}
    for path in [*root.glob("data/*.jsonl"), *root.glob("data/waiting/*.jsonl")]:
        journal = found.setdefault(path.stem if path.parent.name == "data" else "waiting", {})
        for record in map(json.loads, path.read_bytes().splitlines()):
            if path.stem != "batches" or record["kind"] in _NAMED_BY_CONTENT:
                kept = {key: value for key, value in record.items() if key not in _VARYING}
                journal.setdefault(record["id"], []).append(kept)
    return found


def released_part(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: released_part(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(released_part, now, then))
    return now


def site_answers(root):
    query = "SELECT rater, position, id, response, asked, rating FROM answers ORDER BY 1, 2"
    with closing(sqlite3.connect(root / "data/site.sqlite")) as database:
        return database.execute(query).fetchall()


@pytest.mark.parametrize("name", ["replies", "conversations", "begun"])
def test_redoing_a_study_gives_the_same_ids_and_records(opened, name):
    root, provider = opened(name)
    provider.files, provider.batches = {}, {}
    released = shutil.move(root / "data", root.with_name("released") / "data").parent
    (root / "data/private").mkdir(parents=True)
    shutil.copy(released / "data/private/key", root / "data/private")
    shutil.rmtree(root / "pairs", ignore_errors=True)

    cookies = getattr(steps, name)(root, provider)

    then, now = stored_records(released), stored_records(root)
    for journal, records in then.items():
        assert sorted(now[journal]) == sorted(records), journal
    for journal, records in then.items():
        assert released_part(now[journal], records) == records, journal
    assert provider.files == outside(name)["files"]
    assert cookies == outside(name)["cookies"]
    if cookies:
        assert site_answers(root) == site_answers(released)
        # A survey that is in the field comes back with these codes.
        (key,) = released.glob("data/packs/*/key.csv")
        assert (root / key.relative_to(released)).read_bytes() == key.read_bytes()


def test_a_list_that_stands_in_for_a_rejected_one_keeps_its_id(opened, tmp_path):
    root, _ = opened("replies")
    study = Study(root)
    heading = ("Submission id", "Participant id", "Status", "Time taken", "Completion code")
    row = (f"{2**93:024x}", steps.FINISHED, "REJECTED", 300, "PINNED")
    study.import_ratings(write_csv(tmp_path / "later.csv", [heading, row]))
    assert study.assign().new == 1
    assert steps.records(root, "lists")[-1]["id"] == "L5d15b3d6c8ce"


def test_the_stored_study_has_every_journal():
    assert len(list(STORED.glob("replies/data/*.jsonl"))) == 17


def test_training_again_gives_a_classifier_the_same_key_and_fingerprints(tmp_path):
    inputs = STORED / "replies/inputs"
    applicability.train(inputs / "training.csv", validation=inputs / "validation.csv", out=tmp_path)
    for dimension in ("emotional_reactions", "interpretations"):
        now, then = (
            json.loads((folder / dimension / "model.json").read_bytes())
            for folder in (tmp_path, STORED / "replies/classifier")
        )
        for name in ("key", "train", "validation"):
            assert now[name] == then[name]

"""Copies of the studies in tests/stored/format-1-full, and the tables that they give."""

import json
import re
import shutil
from pathlib import Path

from empathykit import Study, applicability
from empathykit.audit import Audit

STORED = Path(__file__).parents[1] / "stored/format-1-full"
SNAPSHOTS = Path(__file__).parent / "snapshots"
STUDIES = ("replies", "conversations", "begun", "local")


def outside(name):
    """The provider's files and batches, and the cookies of the half-finished participant."""
    return json.loads((STORED / name / "outside.json").read_bytes())


def copy(name, folder, url=None):
    """With `url`, its models and waiting batches are at that server."""
    root = shutil.copytree(STORED / name, folder / name)
    addressed = [*root.glob("*/models.toml"), *root.glob("evaluation/*.toml")]
    for path in [*addressed, *root.glob("data/waiting/*.json")] if url else []:
        path.write_bytes(re.sub(rb"http://127\.0\.0\.1:\d+/v1", url.encode(), path.read_bytes()))
    return root


def tables(root):
    study = Study(root)
    found = {
        name: study.table(name) for name in ("responses", "ratings", "participants", "unrated")
    }
    if (root / "data/labels.jsonl").exists():
        found["labels"] = applicability.labels(study=root)
        found["scores"] = Audit(root).scores()
    return found

"""Copies of the studies in tests/stored/format-1-full, and what the kit reads in them."""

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


def snapshot(name):
    return json.loads((SNAPSHOTS / f"{name}.json").read_bytes())


def contents(root):
    """The counts of `status`, and every column of every table."""
    study = Study(root)
    status = study.status()
    found = {
        name: getattr(status, name) for name in ("items", "responses", "ratings", "dimensions")
    }
    for name in ("sources", "evaluators"):
        found[name] = [[a.name, a.done, a.missing, a.failures] for a in getattr(status, name)]
    tables = {n: study.table(n) for n in ("responses", "ratings", "participants", "unrated")}
    if (root / "data/labels.jsonl").exists():
        tables |= {"labels": applicability.labels(study=root), "scores": Audit(root).scores()}
    for name, table in tables.items():
        for column in table:
            found[f"{name}.{column}"] = json.loads(table[column].to_json(orient="values"))
    return found

"""Wrote snapshots/, with the code of 5e3bc5b. Run it with no other: they are what was promised.

PYTHONPATH=RELEASE/src:tests python -m released.make_snapshots ../shared
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from released.cases import CASES, REPLICATIONS, replication
from released.stored import SNAPSHOTS, STUDIES, contents, copy


def save(name, entries):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    (SNAPSHOTS / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(shared, names):
    cases = {name: partial(replication, name, shared=shared) for name in REPLICATIONS} | CASES
    for study in STUDIES:
        cases[f"contents_of_{study}"] = lambda folder, study=study: contents(copy(study, folder))
    for name in names or cases:
        with tempfile.TemporaryDirectory() as folder:
            save(name, cases[name](Path(folder)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])

"""Writes answers.json, by running answers.R on the tables of choice_designs.py."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[2]))
from choice_designs import FOR_R  # noqa: E402

with TemporaryDirectory() as folder:
    files = [Path(folder) / f"{name}.csv" for name in FOR_R]
    for file, study in zip(files, FOR_R.values(), strict=True):
        study.table(0).to_csv(file, index=False)
    answers = subprocess.check_output(["Rscript", HERE / "answers.R", *files])
(HERE / "answers.json").write_bytes(answers)

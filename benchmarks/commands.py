"""CPU time of whole commands, beside an earlier commit's.

    python benchmarks/commands.py DATASET [help] [status] [report] [power] [--against COMMIT]

DATASET is Welivita and Pu's dataset.csv. The earlier commit makes a study of it, and the two
versions then take turns on copies of that study. Times include starting up and any worker
processes. Exits with an error if a command gains less than its target.
"""

import argparse
import compileall
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "5e3bc5b"
ROOT = Path(__file__).parents[1]
# How many times as fast each command should be, and how many rounds measure it.
TARGETS = {"help": (0.95, 15), "status": (0.95, 9), "report": (2, 3), "power": (3, 1)}


def install(commit, folder):
    """A commit's files, or with None the working tree's, compiled as pip would leave them."""
    if commit is None:
        names = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT)
        archive = subprocess.check_output(["tar", "-cf-", "-T-"], input=names, cwd=ROOT)
    else:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    folder.mkdir()
    subprocess.run(["tar", "-xf-"], input=archive, cwd=folder, check=True)
    compileall.compile_dir(folder / "src", quiet=1)
    return folder


def cpu_seconds(version, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-m", "empathykit", *arguments],
        env=os.environ | {"PYTHONPATH": str(version / "src")},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def measure(name, version, published, runs):
    """On a fresh study, so that nothing is resumed."""
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "study")
        if name == "help":
            return cpu_seconds(version, "--help")
        if name == "power":
            cpu_seconds(version, "init", study)
            design = "--effect", "0", "--raters", "200", "--runs", str(runs), "--workers", "1"
            return cpu_seconds(version, "power", "--study", study, *design)
        shutil.copytree(published, study, ignore=shutil.ignore_patterns("report"))
        return cpu_seconds(version, name, "--study", study)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("commands", nargs="*", help=f"{', '.join(TARGETS)} (default: all)")
    parser.add_argument("--against", default=RELEASE, help="the earlier commit")
    parser.add_argument("--runs", type=int, default=1000, help="for power")
    options, missed = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        earlier = install(options.against, Path(folder, "earlier"))
        current = install(None, Path(folder, "current"))
        published = Path(folder, "published")
        if options.commands != ["power"]:
            source = "--from", options.dataset
            cpu_seconds(earlier, "replicate", "welivita-pu", *source, "--out", published)
        print(f"{'':8}{options.against:>10}{'now':>8}{'ratio':>7}{'target':>8}")
        for name in options.commands or TARGETS:
            target, rounds = TARGETS[name]
            times = [
                [measure(name, version, published, options.runs) for version in (earlier, current)]
                for _ in range(rounds)
            ]
            then, now = map(statistics.median, zip(*times, strict=True))
            print(f"{name:8}{then:10.2f}{now:8.2f}{then / now:7.2f}{target:8}", flush=True)
            if then / now < target:
                missed.append(f"{name} is under its target")
    sys.exit("; ".join(missed) or None)


if __name__ == "__main__":
    main()

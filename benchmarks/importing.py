"""Time and peak memory of `import` on long files of growing size: python benchmarks/importing.py

Each size is imported into a fresh study by the real command. Linear cost shows as a steady time
per rating. The last lines time a repeat of the largest file, and two refusals.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import empathykit
from empathykit.io.files import MAX_BYTES
from empathykit.study.records import Response
from empathykit.study.store import Store

SIZES = [int(word) for word in sys.argv[1:]] or [250_000, 500_000, 1_000_000]
ITEMS = [f"hit:{number}_conv:{2 * number}" for number in range(2000)]
SOURCES = ["human", "model-a", "model-b", "model-c", "model-d"]


def make_study(folder):
    study = empathykit.Study.init(folder / "blank")
    rows = "".join(f"{item},Something happened.,Oh no.\n" for item in ITEMS)
    (folder / "items.csv").write_text("id,utterance,reply\n" + rows)
    study.items(folder / "items.csv")
    Store(study.path).responses.append(
        Response(id=f"{item}/{source}", item=item, source=source, source_kind="llm", text="Sorry.")
        for item in ITEMS
        for source in SOURCES[1:]
    )
    return study.path


def write_ratings(path, size):
    """Ten ratings a rater, as in the reference study."""
    draw = random.Random(size)
    with path.open("w") as file:
        file.write("participant_id,dialog_id,source,rating\n")
        for _ in range(size // 10):
            rater, source = f"{draw.getrandbits(96):024x}", draw.choice(SOURCES)
            for item in draw.sample(ITEMS, 10):
                file.write(f"{rater},{item},{source},{draw.choice(['Bad', 'Okay', 'Good'])}\n")


def measure(path, study, status=0):
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "empathykit", "import", path, "--study", study]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, waited, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(waited) != status:
        sys.exit(f"{path} did not end with status {status}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 1024
    )


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    blank, path = make_study(folder), folder / "ratings.csv"
    first = None
    for size in SIZES:
        write_ratings(path, size)
        study = shutil.copytree(blank, folder / str(size))
        seconds, memory = measure(path, study)
        first = first or seconds / size
        ratio = seconds / size / first
        print(f"{size:>9,} ratings: {seconds:5.1f} s, {memory:5.0f} MB, {ratio:.2f} x per rating")
    print("The same file again: {:.1f} s, {:.0f} MB".format(*measure(path, study)))

    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with zipfile.ZipFile(folder / "packed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, path.name)
    for name in (path.name, "packed.zip"):
        print(f"{name}, over the limit: refused in {measure(folder / name, blank, 1)[0]:.2f} s")

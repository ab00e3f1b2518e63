import csv
import io

import pytest
from evaluation.importing.layouts import (
    EXPECTED,
    ITEMS,
    LABELS,
    LAYOUTS,
    SAMPLES,
    SOURCES,
    Sitting,
    csv_bytes,
    flat,
    person,
    xlsx_bytes,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from empathykit import Study
from empathykit.io import files
from empathykit.replication import welivita_pu

# file -> its rows, and those that are dropped
ACCOUNTS = {
    "qualtrics_text.csv": (8, {"survey preview": 1, "did not finish": 1}),
    "qualtrics_utf16.tsv": (8, {"survey preview": 1, "did not finish": 1}),
    "mturk_batch.csv": (7, {"rejected on the platform": 1}),
    "mturk_crowd_form.csv": (7, {"rejected on the platform": 1}),
    "label_studio.json": (62, {"cancelled annotation": 2}),
    "google_forms.csv": (7, {"repeated in the file": 1}),
    "long.csv": (60, {}),
}


@pytest.mark.parametrize("name", ACCOUNTS)
def test_each_sample_gives_its_ratings_and_accounts_for_its_rows(blank, name):
    for prolific in (None, SAMPLES / "prolific_demographics.csv"):
        result = blank.import_ratings(SAMPLES / name, prolific=prolific, preview=True)
        assert sorted(result.ratings) == EXPECTED
        assert (result.rows, result.dropped) == ACCOUNTS[name]
        assert result.kept + sum(result.dropped.values()) == result.rows
    assert not (blank.path / "data/private").exists()


def test_the_samples_fit_the_published_study(shared, tmp_path, run):
    welivita_pu.replicate(tmp_path, shared / "data/welivita-pu/dataset_and_ratings.csv")
    for name in ACCOUNTS:
        result = Study(tmp_path).import_ratings(SAMPLES / name, preview=True)
        assert sorted(result.ratings) == EXPECTED
    done = run("import", SAMPLES / "google_forms.csv", "--preview", "--study", tmp_path)
    header, *rows = map(tuple, csv.reader(done.stdout.splitlines()))
    assert (header, sorted(rows)) == (("rater", "item", "source", "rating"), EXPECTED)
    assert "rater = What is your Prolific ID?" in done.stderr


@st.composite
def sessions(draw):
    each = draw(st.sampled_from([1, 3, 11]))
    return [
        Sitting(
            person(number),
            draw(st.sampled_from(SOURCES)),
            [(item, draw(st.sampled_from(LABELS))) for item in draw(st.permutations(ITEMS))[:each]],
        )
        for number in range(draw(st.integers(1, 4)))
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=8)
@given(work=sessions())
def test_random_ratings_come_back_from_every_layout(blank, layout, work):
    write, options = LAYOUTS[layout]
    path = blank.path.parent / "export"  # no suffix: the content tells
    path.write_bytes(write(work))
    result = blank.import_ratings(path, preview=True, **options)
    assert sorted(result.ratings) == flat(work)
    assert result.kept + sum(result.dropped.values()) == result.rows


def _from_excel(cell):
    if cell.isdigit():
        return int(cell)
    return {"True": True, "False": False}.get(cell, cell)


RESAVED = {
    "semicolons in UTF-16": lambda rows: csv_bytes(rows, "utf-16", delimiter=";"),
    "lower case": lambda rows: csv_bytes([[cell.lower() for cell in row] for row in rows]),
    "upper case": lambda rows: csv_bytes(
        [[c if c.startswith("[{") else c.upper() for c in row] for row in rows]
    ),
    "stray spaces": lambda rows: csv_bytes([[f" {cell}\u00a0" for cell in row] for row in rows]),
    "title and gaps": lambda rows: csv_bytes(
        [["Wave 2, as downloaded"], [], *(r for row in rows for r in (row, [""] * len(row)))]
    ),
    "Excel": lambda rows: xlsx_bytes([list(map(_from_excel, row)) for row in rows]),
    "joined to itself": lambda rows: csv_bytes(rows + rows),
}


@pytest.mark.parametrize("form", RESAVED)
@pytest.mark.parametrize("name", [name for name in ACCOUNTS if name.endswith(".csv")])
def test_saving_a_sample_another_way_changes_nothing(blank, saved, name, form):
    rows = list(csv.reader(io.StringIO(files.read_text(SAMPLES / name))))
    result = blank.import_ratings(saved(RESAVED[form](rows)), preview=True)
    assert sorted(result.ratings) == EXPECTED
    assert result.rows == ACCOUNTS[name][0] * (2 if form == "joined to itself" else 1)

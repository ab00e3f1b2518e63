"""Every command that takes a table of ratings finds the same ratings in it."""

import csv
import io
import itertools
from pathlib import Path

import pandas as pd
import pytest
from evaluation.importing.layouts import ITEMS, SOURCES
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.analysis.agreement.reading import read_panel
from empathykit.analysis.ratings import Reading, dimensions_in, ratings_in
from empathykit.io.tables.cells import MISSING
from empathykit.io.tables.roles import BARE_NAMES, EXPORT_NAMES
from empathykit.stats.mixed.reading import read_frame

COLUMNS = ["rater", "item", "source", "rating"]
CODES = {"1": "Bad", "2": "Okay", "3": "Good"}
RATERS = [["0", "0.0", "0,00", " 0 "], ["07"], ["7", "7.0", "\uff17"], ["Nan"], ["-x", "'-x"]]
NUMBERS = ["{}", "{}.0", "{}.00", "+{}", "{}E+00", "\u00a0{}"]
RESPONSES = list(itertools.product(ITEMS[:2], SOURCES[:2]))


def by_import(path, study):
    values = {label: int(code) for code, label in CODES.items()}
    rows = study.import_ratings(path, codes=CODES, preview=True).ratings
    return pd.DataFrame([(*row[:3], values[row[3]]) for row in rows], columns=COLUMNS)


def by_fit(path, _):
    return read_frame(path, "rating ~ source + (1|rater) + (1|item)", [], None, False).dropna()


def as_frame(path):
    return pd.read_csv(path, sep=None, engine="python", dtype=str, keep_default_na=False)


READERS = {
    "import": by_import,
    "report": lambda path, _: dimensions_in(path)[0].frame,
    "agreement": lambda path, _: read_panel(path).frame,
    "agreement, of a frame": lambda path, _: read_panel(as_frame(path)).frame,
    "self_favoring": lambda path, _: ratings_in(path).frame,
    "self_favoring, of a frame": lambda path, _: ratings_in(as_frame(path)).frame,
    "fit": by_fit,
}


def write(path, rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([COLUMNS, *rows])
    path.write_bytes(out.getvalue().encode())
    return path


def by_rater(frame):
    """Each rater's ratings, however their id is spelt."""
    return sorted(sorted(part[COLUMNS[1:]].values.tolist()) for _, part in frame.groupby("rater"))


@settings(max_examples=20, deadline=None, derandomize=True, phases=[Phase.generate])
@given(data=st.data(), delimiter=st.sampled_from(",;\t"), decimal=st.sampled_from(".,"))
def test_an_awkward_file_gives_the_same_ratings_everywhere(
    blank, tmp_path_factory, data, delimiter, decimal
):
    def any_of(choices):
        return data.draw(st.sampled_from(choices))

    rows, meant = [], []
    for (person, spellings), response in itertools.product(enumerate(RATERS), RESPONSES):
        if rating := any_of([1, 2, 3, None] if rows else [1]):
            meant.append([person, *response, rating])
        gap = any_of([str.lower, str.upper])(any_of(sorted(MISSING)))
        cell = any_of(NUMBERS).format(rating).replace(".", decimal) if rating else gap
        rows.append([any_of(spellings), *response, cell])
    path = write(tmp_path_factory.mktemp("awkward") / "ratings.csv", rows, delimiter)
    expected = by_rater(pd.DataFrame(meant, columns=COLUMNS))
    for name, read in READERS.items():
        assert by_rater(read(path, blank)) == expected, name


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("cell", ["None", "2x", "1_0", "inf", "2\u00b9"])
def test_a_doubtful_rating_is_refused_everywhere(blank, tmp_path, reader, cell):
    ratings = ["1", "2", "3", cell]
    rows = [["ann", *response, rating] for response, rating in zip(RESPONSES, ratings, strict=True)]
    with pytest.raises(EmpathyKitError, match=f"(line 5|row 4), column 'rating': '{cell}' is not"):
        READERS[reader](write(tmp_path / "ratings.csv", rows), blank)


@pytest.mark.parametrize("reader", sorted(READERS.keys() - {"fit"}))
@pytest.mark.parametrize("cell", ["NA", "nan", "NULL", "<NA>"])
def test_ratings_with_no_rater_are_not_one_person_s(blank, tmp_path, reader, cell):
    rows = [["ann", *RESPONSES[0], "1"], [cell, *RESPONSES[1], "2"]]
    with pytest.raises(EmpathyKitError, match="column 'rater': the cell holds no id"):
        READERS[reader](write(tmp_path / "ratings.csv", rows), blank)


def test_a_declared_label_is_a_rating_although_it_looks_missing(blank, tmp_path):
    rows = [["ann", *RESPONSES[0], "-"], ["ann", *RESPONSES[1], "+"]]
    path = write(tmp_path / "ratings.csv", rows)
    assert read_panel(path, reading=Reading(scale="-,+")).frame["rating"].tolist() == [1, 2]
    imported = blank.import_ratings(path, codes={"-": "Bad", "+": "Good"}, preview=True)
    assert [row[-1] for row in imported.ratings] == ["Bad", "Good"]


@pytest.mark.parametrize("spelt", ["human.", "\uff48uman"])
def test_a_source_spelt_in_another_way_is_the_same_source(spelt):
    frame = pd.DataFrame([["ann", "a", spelt, 1], ["ann", "b", "human", 2]], columns=COLUMNS)
    ratings = ratings_in(frame)
    assert (ratings.sources, set(ratings.frame["source_kind"])) == ([spelt], {"human"})
    assert read_panel(frame).baseline == spelt


def test_a_count_of_words_that_could_be_thousands_is_refused():
    frame = pd.DataFrame([["ann", "a", "human", 1, "1,234"]], columns=[*COLUMNS, "words"])
    with pytest.raises(EmpathyKitError, match="'1,234' is not a count"):
        ratings_in(frame)


def test_the_manual_lists_every_name_and_mark():
    page = (Path(__file__).parents[3] / "docs/tables.md").read_text("utf-8").casefold()
    names = {name for role in (*BARE_NAMES.values(), *EXPORT_NAMES.values()) for name in role}
    marks = {mark for mark in MISSING if mark.strip("-\u2013\u2014")}
    assert [name for name in names | marks if f"`{name}`" not in page] == []

"""Conditions, guesses and sliders, in files that no pack wrote."""

import pytest
from evaluation.importing.layouts import ITEMS, SOURCES, csv_bytes
from evaluation.visitors import BY_AN_AI, CONDITIONS, declare

from empathykit import EmpathyKitError

DESIGN = f"""
[sources]
vary = "within"
[scale]
slider = [-5, 5]
guess = true
[conditions]
vary = "within"
{CONDITIONS}"""
A, B, MODEL = ITEMS[0], ITEMS[1], SOURCES[1]
HEADER = ["rater", "item", "source", "condition", "rating", "guess"]
LONG = [
    ["p1", A, "human", "label-ai", "0", "llm"],
    ["p1", B, MODEL, "label-human", "-2.5", "human"],
]
SURVEY = ["StartDate", "Finished", "ResponseId", "PROLIFIC_PID"]
PERSON = ["2026-01-05 10:00:00", "True", "R_1", "p1"]


@pytest.fixture
def importing(study, tmp_path):
    declare(study, DESIGN)

    def run(rows, settings="", **options):
        (study.path / "evaluation/import.toml").write_text(settings)
        (tmp_path / "in.csv").write_bytes(csv_bytes(rows))
        return study.import_ratings(tmp_path / "in.csv", **options)

    return run


def stored(study):
    table = study.table("ratings").reindex(columns=HEADER[1:]).astype(object).fillna("")
    return table.to_numpy().tolist()


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        ([HEADER, *LONG], ""),
        (  # other names and words, a decimal comma, and other numbers that are on the slider
            [
                ["participant", "trial", "item", "model", "shown", "empathy", "Who wrote it?"],
                ["p1", "1", A, "human", BY_AN_AI, "0,0", "An AI"],
                ["p1", "2", B, MODEL, "Label-Human", "\N{MINUS SIGN}2,5", "Doctor"],
            ],
            "",
        ),
        (  # wide, and not in order
            [
                ["rater", *(f"{name}_{at}" for at in (2, 1) for name in HEADER[1:])],
                ["p1", B, MODEL, "1", "-2.5", "1", A, "human", "2", "0", "2"],
            ],
            '[conditions]\n1 = "label-human"\n2 = "label-ai"\n[guesses]\n1 = "human"\n2 = "llm"',
        ),
        (  # a survey whose questions say what they showed
            [
                [*SURVEY, "Q1", "Q2", "Q3", "Q4"],
                [
                    *SURVEY,
                    f"[{A}] [human] [label-ai] How empathetic?",
                    f"[{B}] [{MODEL}] [label-human] How empathetic?",
                    f"[{B}] [{MODEL}] Who do you think wrote it?",
                    f"[{A}] [human] Who do you think wrote it?",
                ],
                [*PERSON, "0", "-2.5", "A person", MODEL],
            ],
            "",
        ),
    ],
)
def test_each_layout_gives_the_same_ratings(study, importing, rows, settings):
    preview = importing(rows, settings, preview=True)
    expected = sorted((*row[:4], float(row[4]), row[5]) for row in LONG)
    assert (list(preview.header), sorted(preview.ratings)) == (HEADER, expected)
    assert importing(rows, settings).new == 2
    assert sorted(stored(study)) == [list(row[1:]) for row in expected]
    assert list(importing(rows, settings).dropped) == ["already stored"]


def test_guesses_can_follow_their_ratings_and_be_taken_back(study, importing):
    assert "This file has no guesses" in str(importing([row[:5] for row in (HEADER, *LONG)]))
    importing([HEADER, LONG[0], [*LONG[1][:5], "Not sure"]])
    assert [row[-1] for row in stored(study)] == ["llm", ""]
    study.undo_import("in.csv")
    assert [row[-2:] for row in stored(study)] == [[0, ""], [-2.5, ""]]


def test_a_file_of_one_condition_needs_its_name(study, importing):
    rows = [["rater", "item", "source", "rating"], ["p1", A, "human", "1"]]
    with pytest.raises(
        EmpathyKitError, match=r"(?s)nothing says under which.*--condition label-ai"
    ):
        importing(rows)
    importing(rows, condition="label-ai")
    importing(rows, condition="label-human")
    assert [row[2] for row in stored(study)] == ["label-ai", "label-human"]
    with pytest.raises(EmpathyKitError, match=r"under 'label-human'\. Leave out --condition"):
        importing([HEADER, *LONG], condition="label-ai")


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (3, "label-al", "not a condition of this study. Did you mean 'label-ai'"),
        (3, "", "the cell is empty. Fill in one of label-"),
        (4, "5.5", "'5.5' is not a number on a slider from -5 to 5"),
        (5, "2", r"neither a person nor an AI. Say which under \[guesses\]"),
    ],
)
def test_a_cell_that_is_unclear_stops_the_import(study, importing, column, cell, message):
    faulty = [*LONG[1][:column], cell, *LONG[1][column + 1 :]]
    with pytest.raises(EmpathyKitError, match=f"line 3.*{message}"):
        importing([HEADER, LONG[0], faulty])
    assert not study.status().ratings


def test_conditions_that_the_design_lacks_and_a_smaller_scale_are_pointed_out(study, importing):
    declare(study, "[scale]\nslider = [0, 100]")
    rows = [[f"p{at}", A, "human", "ab"[at > 400], str(at % 7 + 1)] for at in range(402)]
    told = str(importing([HEADER[:5], *rows]))
    assert "every 'condition' are pooled" in told
    assert "no rating is above 7, on a slider from 0 to 100" in told


@pytest.mark.parametrize("by", ["column", "position"])
def test_a_design_file_can_give_the_conditions(study, importing, tmp_path, by):
    places = ["Q1", "Q2"] if by == "column" else ["1", "2"]
    design = [[by, *HEADER[1:4]], *([at, *row[1:4]] for at, row in zip(places, LONG, strict=True))]
    (tmp_path / "shown.csv").write_bytes(csv_bytes(design))
    importing([["rater", "Q1", "Q2"], ["p1", "0", "-2.5"]], design=tmp_path / "shown.csv")
    assert sorted(stored(study)) == sorted([*row[1:4], float(row[4]), ""] for row in LONG)


def test_a_reply_that_is_shown_under_two_labels_has_a_guess_for_each(study, importing):
    rows = [LONG[0], ["p1", A, "human", "label-human", "3", "human"]]
    importing([HEADER, *rows])
    assert [row[-1] for row in stored(study)] == ["llm", "human"]


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER[:5], LONG[0][:5], ["p1", B, SOURCES[2], "label-ai", "4"]],
        [["rater", "condition", f"{A} human", f"{B} {SOURCES[2]}"], ["p1", "label-ai", "0", "4"]],
    ],
)
def test_ratings_of_a_retired_source_are_kept_under_its_name(study, importing, rows):
    declare(study, DESIGN.replace("[sources]", f"[sources]\nretired = ['{SOURCES[2]}']"))
    assert "which is retired" in str(importing(rows))
    assert [row[1] for row in stored(study)] == ["human"]
    declare(study, DESIGN)
    assert [row[1] for row in stored(study)] == ["human", SOURCES[2]]


def test_a_column_of_authors_is_no_condition_unless_its_heading_says_so(study, importing):
    declare(study, DESIGN.replace("label-human", "human").replace("label-ai", "ai"))
    rows = [["p1", A, "human", "AI", "0"], ["p1", B, MODEL, "Human", "1"]]
    with pytest.raises(EmpathyKitError, match="nothing says under which this was rated"):
        importing([["rater", "item", "source", "perceived_author", "rating"], *rows])
    importing([["rater", "item", "source", "Told", "rating"], *rows])
    assert [row[2] for row in stored(study)] == ["ai", "human"]

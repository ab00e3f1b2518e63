import json
import shutil

import pytest
from evaluation.visitors import declare, prolific_id
from fakes import write_csv
from pair_studies import pair_study

from empathykit import EmpathyKitError, Study
from empathykit.study.store import Store

H, Z, O = "human", "zeta-model", "omega-model"  # noqa: E741
HEADER = ["rater", "item", "first", "second", "choice"]
ANN, BOB = prolific_id(1), prolific_id(2)
WORDS = {"first": "A", "second": "B", "tie": "Tie"}


@pytest.fixture(scope="module")
def unchosen(tmp_path_factory):
    return pair_study(Study.init(tmp_path_factory.mktemp("pairs") / "study"), count=2)


@pytest.fixture
def study(unchosen, tmp_path):
    return Study(shutil.copytree(unchosen.path, tmp_path / "study"))


@pytest.fixture(scope="module")
def choices(unchosen):
    one, two = Store(unchosen.path).load().items
    return [
        (ANN, one, H, Z, "first"),
        (ANN, two, O, H, "tie"),
        (BOB, one, Z, H, "first"),
        (BOB, two, H, O, "second"),
    ]


@pytest.fixture
def saved(tmp_path):
    return lambda *rows, name="votes.csv": write_csv(tmp_path / name, rows)


def arena(choices):
    words = {"first": "model_a", "second": "model_b", "tie": "tie (bothbad)"}
    header = ["annotator", "item_id", "model_a", "model_b", "winner"]
    return [header, *((*row[:4], words[row[4]]) for row in choices)]


def by_name(choices):
    rows = [
        (*row[:4], dict(zip(WORDS, [*row[2:4], "both"], strict=True))[row[4]]) for row in choices
    ]
    return [["worker", "item", "left", "right", "preferred"], *rows]


def numbered(choices):
    words = {"first": 1, "second": "2.0", "tie": "equal"}
    header = ["rater", "item", "source_1", "source_2", "choice"]
    return [header, *((*row[:4], words[row[4]]) for row in choices)]


def ticked(choices):
    header = [
        "rater",
        "item",
        "model_a",
        "model_b",
        "winner_model_a",
        "winner_model_b",
        "winner_tie",
    ]
    return [header, *((*row[:4], *(int(row[4] == side) for side in WORDS)) for row in choices)]


def mturk(choices):
    header = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.item"]
    header += ["Input.source_a", "Input.source_b", *(f"Answer.q.{x}" for x in WORDS.values())]
    return [
        header,
        *(
            ("h", f"a{at}", row[0], "Submitted", *row[1:4], *(row[4] == side for side in WORDS))
            for at, row in enumerate(choices)
        ),
    ]


def qualtrics(choices):
    header = ["StartDate", "EndDate", "ResponseId", "Finished", "PROLIFIC_PID"]
    header += [f"{name}_{n}" for n in (1, 2) for name in ("item", "left", "right", "Q7")]
    rows = [
        ["", "", f"R_{who}", "True", who]
        + [c for r in choices if r[0] == who for c in (*r[1:4], WORDS[r[4]])]
        for who in (ANN, BOB)
    ]
    return [header, *rows]


def forms(choices):
    header = [f"Which is kinder? [{item}] [{a}] [{b}]" for _, item, a, b, _ in choices]
    rows = [
        ["2026/01/02 10:00:00 AM", who, *(WORDS[r[4]] if r[0] == who else "" for r in choices)]
        for who in (ANN, BOB)
    ]
    return [["Timestamp", "Your Prolific ID", *header], *rows]


@pytest.mark.parametrize("layout", [arena, by_name, numbered, ticked, mturk, qualtrics, forms])
def test_every_layout_gives_the_same_choices(unchosen, choices, saved, layout):
    result = unchosen.import_ratings(saved(*layout(choices)), preview=True)
    assert (list(result.header), result.ratings) == (HEADER, choices)


def test_a_design_file_says_what_each_question_showed(unchosen, choices, saved):
    _, *rows = forms(choices)
    file = saved(["Timestamp", "Your Prolific ID", "Pair 1", "Pair 2", "Pair 3", "Pair 4"], *rows)
    shown = [(f"Pair {at}", *row[1:4]) for at, row in enumerate(choices, 1)]
    design = saved(["column", "item", "first", "second"], *shown, name="design.csv")
    assert unchosen.import_ratings(file, design=design, preview=True).ratings == choices


def test_label_studios_pairwise_tag(unchosen, choices, tmp_path):
    sides = {"first": "left", "second": "right", "tie": "none"}  # none: the click was taken back
    tasks = [
        {
            "data": {
                "item": item,
                "left": "A text",
                "right": "More text",
                "model_a": a,
                "model_b": b,
            },
            "annotations": [
                {
                    "completed_by": who,
                    "result": [{"from_name": "pw", "value": {"selected": sides[c]}}],
                }
            ],
        }
        for who, item, a, b, c in choices
    ]
    (tmp_path / "tasks.json").write_text(json.dumps(tasks))
    result = unchosen.import_ratings(tmp_path / "tasks.json", preview=True)
    assert result.ratings == [row for row in choices if row[4] != "tie"]


def test_choices_are_stored_once_under_pseudonyms_and_can_be_taken_back(study, choices, saved):
    file = saved(HEADER, *choices)
    assert "4 new choices" in str(study.import_ratings(file))
    table = study.table("comparisons")
    assert table[HEADER[1:]].to_numpy().tolist() == [list(row[1:]) for row in choices]
    assert ANN not in (study.path / "data/ratings.jsonl").read_text()
    assert study.import_ratings(file).dropped == {"already stored": 4}
    exported = saved(list(table), *table.to_numpy().tolist(), name="exported.csv")
    assert study.import_ratings(exported).new == 0

    changed = saved(HEADER, (*choices[0][:4], "second"), name="later.csv")
    assert study.import_ratings(changed).new == 0
    study.undo_import(exported)
    study.undo_import(file)
    assert study.table("comparisons")[HEADER[2:]].to_numpy().tolist() == [[H, Z, "second"]]


def test_the_rejected_and_the_withdrawn_do_not_count(study, choices, saved):
    header = ["Participant id", "Status", "Time taken"]
    prolific = saved(header, [ANN, "APPROVED", 300], [BOB, "REJECTED", 300], name="prolific.csv")
    file = saved(HEADER, *choices)
    assert study.import_ratings(file, prolific=prolific, preview=True).ratings == choices[:2]
    study.import_ratings(file)
    study.withdraw(ANN)
    assert study.import_ratings(file, preview=True).ratings == choices[2:]


def test_judges_rows_are_refused_with_the_command_that_leaves_them_out(unchosen, choices, saved):
    rows = [(*row, "human") for row in choices] + [("gpt-4", *choices[0][1:], "llm")]
    with pytest.raises(EmpathyKitError, match=r"line 6(?s:.*)--where 'rater_kind!=llm'"):
        unchosen.import_ratings(saved([*HEADER, "rater_kind"], *rows))


def test_zero_and_one_need_codes(unchosen, choices, saved):
    decided = [row for row in choices if row[4] != "tie"]
    file = saved(HEADER, *((*row[:4], int(row[4] == "first")) for row in decided))
    with pytest.raises(EmpathyKitError, match=r"(?s)0=first,1=second.*--codes 0=second,1=first"):
        unchosen.import_ratings(file)
    codes = {"1": "A", "0": "B"}
    assert unchosen.import_ratings(file, codes=codes, preview=True).ratings == decided


def test_a_column_of_lists_is_not_taken_for_the_choices(unchosen, choices, saved):
    rows = [(*row[:4], "AB"[at // 2], 1 + at % 2) for at, row in enumerate(choices)]
    with pytest.raises(EmpathyKitError, match=r"(?s)more than one column.*--column choice=Q5"):
        unchosen.import_ratings(saved([*HEADER[:4], "list", "Q5"], *rows))


def test_a_code_that_hid_a_source_is_not_taken_for_a_side(study, choices, saved):
    (study.path / "evaluation/import.toml").write_text(f'[sources]\nA = "{H}"\nB = "{Z}"')
    file = saved(HEADER, (ANN, choices[0][1], "B", "A", "A"))
    with pytest.raises(EmpathyKitError, match="could be a side or the source"):
        study.import_ratings(file)
    for meaning, side in (("first", "first"), ("A", "second")):
        (row,) = study.import_ratings(file, codes={"A": meaning}, preview=True).ratings
        assert row[2:] == (Z, H, side)


@pytest.mark.parametrize(
    ("design", "header", "cells", "message"),
    [
        ("[pairs]", HEADER[2:], (H, H, "A"), "both replies are from 'human'"),
        ("[pairs]", HEADER[2:], (H, "zeta", "A"), "column 'second': 'zeta' is not a source"),
        ("[pairs]", HEADER[2:], (H, Z, O), "does not pick one of the two"),
        ("[pairs]\nties = false", HEADER[2:], (H, Z, "both"), "--missing both"),
        ("[pairs]", ["winner", "loser"], (H, Z), "order in which they were shown"),
        ("[pairs]", ["source", "rating"], (H, "Good"), r"a study without \[pairs\]"),
        ("", HEADER[2:], (H, Z, "A"), r"holds choices.*add \[pairs\].*report --ratings"),
        ("", ["model_a", "model_b", "winner"], (H, Z, H), "holds choices"),
    ],
)
def test_what_does_not_fit_the_study_is_refused(
    study, choices, saved, design, header, cells, message
):
    file = saved(["rater", "item", *header], [*choices[0][:2], *cells])
    with pytest.raises(EmpathyKitError, match=message):
        declare(study, design).import_ratings(file)
    assert not Store(study.path).load().every_rating

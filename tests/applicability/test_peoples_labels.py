"""People's labels through `import`, `withdraw` and `release`, and how annotators compare."""

import json

import pandas as pd
import pytest
from fakes import completion, write_csv
from labelled_queries import EA, IA, annotator, people_file, queries
from sklearn.metrics import cohen_kappa_score

from empathykit import EmpathyKitError, applicability
from empathykit.applicability.analysis.annotators import compare_panels
from empathykit.applicability.annotations.labelling import Panel
from empathykit.applicability.annotations.votes import Vote
from empathykit.io.results import plain

YES, NO = "Applicable", "Not Applicable"
PAIRS = queries(12)


def said(study):
    frame = applicability.labels(study=study.path).query("annotator_kind == 'human'")
    return sorted(frame[["item", "dimension", "label", "cues"]].fillna("").itertuples(False, None))


def layouts(a, b, text_a, text_b):
    mturk = ("HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.item", "Answer.EA")
    return {
        "a row a query": [
            ("rater", "item", "Emotional Reactions", "emotional_reactions_cue", "EA notes"),
            ("ann", a, YES, "Stated distress", "hard"),
            ("ann", b, "not applicable", "", ""),
        ],
        "long": [
            ("annotator", "query", "dimension", "label", "cue"),
            ("ann", text_a.upper(), "EA", YES, "stated_distress"),
            ("ann", text_b, EA, NO, ""),
        ],
        "a column a person": [
            ("pat_query", "EA_ann", "EA_subcategory_ann"),
            (text_a, YES, "Severe Negative Emotion Expressed"),
            (text_b, NO, ""),
        ],
        "a row a person": [
            ("rater", f"{a} EA", f"{a} EA cue", f"{b} EA"),
            ("ann", YES, "stated distress", NO),
        ],
        "numbered": [
            ("rater", "item_2", "item_1", "EA_1", "EA_cue_1", "EA_2"),
            ("ann", b, a, YES, "stated_distress", NO),
        ],
        "MTurk": [
            (*mturk, "Answer.EA_cue"),
            ("h1", "a1", "ann", "Approved", a, YES, "stated_distress"),
            ("h2", "a2", "ann", "Approved", b, NO, ""),
            ("h2", "a3", "bot", "Rejected", b, "junk", ""),
        ],
    }


@pytest.mark.parametrize("layout", layouts(*"abcd"))
def test_every_layout_gives_the_same_labels(study, tmp_path, layout):
    sheet = applicability.labels(study=study.path, blank=True)
    (a, b), texts = sheet["item"][:2], sheet["query"][:2]
    imported = study.import_ratings(write_csv(tmp_path / "l.csv", layouts(a, b, *texts)[layout]))
    assert "2 new labels" in str(imported)
    assert said(study) == sorted([(a, EA, YES, "stated_distress"), (b, EA, NO, "")])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("bo", "", "New", "Aplicable", ""), "line 3, column 'EA': 'Aplicable' is not a label"),
        (("bo", "", "New", "1", ""), "say which label 1 means"),
        (("bo", "", "New", YES, "sadness"), "line 3, column 'EA_cue': 'sadness' is not a cue"),
        (("bo", "q9", "", YES, ""), "no query 'q9'"),
        (("bo", "q1", "Other", YES, ""), "'q1' belongs to another query"),
        (("", "q1", "Fine", YES, ""), "line 3: nothing says who gave this label"),
    ],
)
def test_a_bad_row_stops_the_whole_import(empty_study, tmp_path, row, message):
    rows = [("rater", "item", "query", "EA", "EA_cue"), ("ann", "q1", "Fine", YES, ""), row]
    with pytest.raises(EmpathyKitError, match=message):
        empty_study.import_ratings(write_csv(tmp_path / "l.csv", rows))
    assert not list((empty_study.path / "data").glob("*.jsonl"))


def test_a_label_studio_export_gives_labels(empty_study, tmp_path):
    answers = {"EA": YES, "EA_cue": "close_relation", "IA": NO}
    result = [
        {"from_name": name, "to_name": "query", "type": "choices", "value": {"choices": [choice]}}
        for name, choice in answers.items()
    ]
    work = [{"id": 5, "completed_by": 1, "result": result}]
    task = {"id": 1, "data": {"item": "q1", "query": "Mum is ill"}, "annotations": work}
    (tmp_path / "export.json").write_text(json.dumps([task]))
    empty_study.import_ratings(tmp_path / "export.json")
    assert said(empty_study) == [("q1", EA, YES, "close_relation"), ("q1", IA, NO, "")]


def test_one_query_saved_two_ways_is_one_query(empty_study, tmp_path):
    labels = {"ann": [("I'm ill", True)], "bo": [("I\u2019m  ill", True)]}
    empty_study.import_ratings(people_file(tmp_path / "l.csv", labels))
    assert len({row[0] for row in said(empty_study)}) == 1
    twice = write_csv(tmp_path / "t.csv", [("rater", "query", "EA_a", "EA_b"), ("x", "q", YES, NO)])
    with pytest.raises(EmpathyKitError, match="one person's labels of one query"):
        empty_study.import_ratings(twice)


def test_numbers_need_codes_and_ratings_stay_ratings(study, tmp_path):
    item = study.table("responses")["item"][0]
    coded = write_csv(tmp_path / "l.csv", [("rater", "item", "IA"), ("ann", item, 2)])
    study.import_ratings(coded, codes={"1": YES, "2": NO})
    rows = [("rater", "item", "source", "rating", "EA"), ("bo", item, "human", "Good", YES)]
    assert "1 new ratings" in str(study.import_ratings(write_csv(tmp_path / "r.csv", rows)))
    assert said(study) == [(item, IA, NO, "")]


def test_previews_repeats_and_undoing(empty_study, tmp_path):
    first = people_file(tmp_path / "first.csv", {"ann": PAIRS[:2]})
    second = people_file(tmp_path / "second.csv", {"ANN": [(PAIRS[0][0], True), PAIRS[2]]})
    assert len(empty_study.import_ratings(first, preview=True).ratings) == 4
    assert not said(empty_study)
    assert [empty_study.import_ratings(path).new for path in (first, first, second)] == [4, 0, 2]
    assert [row[2] for row in said(empty_study)].count(YES) == 2
    assert "4 new labels" in empty_study.participants()
    empty_study.undo_import(first)
    left = applicability.labels(study=empty_study.path).query("annotator_kind == 'human'")
    assert dict(zip(left["query"], left["label"], strict=True)) == {
        PAIRS[0][0]: YES,
        PAIRS[2][0]: NO,
    }


def test_labels_whose_import_lost_its_line_are_named(empty_study, tmp_path, capsys):
    sheet = people_file(tmp_path / "first.csv", {"ann": PAIRS[:2]})
    empty_study.import_ratings(sheet)
    path = empty_study.path / "data/batches.jsonl"
    path.write_text(path.read_text().splitlines(keepends=True)[0])
    empty_study.status()
    assert "does not count, with its 4 labels" in capsys.readouterr().err
    empty_study.import_ratings(sheet)
    capsys.readouterr()
    assert len(said(empty_study)) == 4
    assert not capsys.readouterr().err


def test_ids_are_private_and_withdrawal_erases_labels(study, tmp_path, undrawn):
    path = people_file(tmp_path / "l.csv", {"annette-77": PAIRS, "boris-88": PAIRS[:5]})
    study.import_ratings(path)
    item = study.table("responses")["item"][0]
    rows = [("rater", "item", "source", "rating"), ("boris-88", item, "human", "Good")]
    study.import_ratings(write_csv(tmp_path / "r.csv", rows))
    result = applicability.compare(study=study.path)
    release = study.release().folder
    assert set(pd.read_csv(release / "labels.csv")["rater"]) == {"p1", "p2"}

    def holding(text):
        files = (path for path in study.path.rglob("*") if path.is_file())
        return [path.name for path in files if text.encode() in path.read_bytes()]

    pseudonym = result.results["people"]["Person 1"]
    assert holding("annette-77") == ["raters.json"]
    assert study.withdraw("annette-77").other_records == 24
    assert holding("annette-77") == holding(pseudonym) == []
    assert not result.page.exists()
    assert not (release / "labels.csv").exists()
    assert study.import_ratings(path).skipped["the participant withdrew"] == 24
    assert len(said(study)) == 10


def test_disagreement_is_split_by_kind_and_cue():
    def votes(*cells):
        return {at: Vote(cell[0] == "+", tuple(cell[1:].split())) for at, cell in enumerate(cells)}

    first = votes("+close_relation", "-factual", "+stated_distress", "+close_relation", "-factual")
    second = votes("-factual", "-hypothetical", "+stated_distress", "+stated_distress", "-factual")
    model = votes(
        "+serious_symptoms",
        "+serious_symptoms routine_care",
        "-routine_care",
        "+close_relation",
        "-factual",
    )
    found = compare_panels({EA: Panel({"a": first, "b": second}, {"m": model})})[EA]
    cues = found.models["m"]
    assert cues.disagreements == {"spread": 1, "adds": 1, "omits": 1}
    cells = {(row.cue, kind) for row in cues.by_cue for kind, n in row.counts.items() if n}
    assert cells == {
        *((cue, "spread") for cue in ("close_relation", "factual")),
        *((cue, "adds") for cue in ("serious_symptoms", "factual", "hypothetical")),
        *((cue, "omits") for cue in ("stated_distress", "routine_care")),
    }
    assert plain(cues.overlap) == [
        {"cues": ["factual"], "n": 1, "all": 1, "some": 0, "none": 0},
        {"cues": ["stated_distress", "close_relation"], "n": 1, "all": 0, "some": 1, "none": 0},
    ]
    assert found.annotators[2].contrary_cues == 1


def test_compare_gives_scikit_learns_kappa(empty_study, server, tmp_path, undrawn):
    with pytest.raises(EmpathyKitError, match="needs two annotators"):
        applicability.compare(study=empty_study.path)
    ann = [(text, given or at == 0) for at, (text, given) in enumerate(PAIRS)]
    bo = [(text, given or at in (0, 2, 4)) for at, (text, given) in enumerate(PAIRS)]
    empty_study.import_ratings(people_file(tmp_path / "l.csv", {"ann": ann, "bo": bo}))
    for name, server.answer in (("m", annotator), ("<i>", lambda _: completion(YES))):
        applicability.annotate(study=empty_study.path, model=name, base_url=server.url, passes=1)
    page = applicability.compare(study=empty_study.path).page
    found = json.loads(page.with_name("results.json").read_text())["dimensions"][IA]
    a, b, m = ([given for _, given in pairs] for pairs in (ann, bo, PAIRS))
    assert found["people"][0]["kappa"] == pytest.approx(cohen_kappa_score(a, b))
    agreed = [at for at in range(12) if a[at] == b[at]]
    expected = cohen_kappa_score([a[at] for at in agreed], [m[at] for at in agreed])
    assert [row["kappa"] for row in found["against_people"]] == pytest.approx([expected, 0])
    assert [row["conf_low"] is None for row in found["against_people"]] == [False, True]
    assert "<i>" not in page.read_text()

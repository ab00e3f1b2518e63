"""Faults that people have hit in other tools, and each platform's oddities."""

import json
import re

import pytest
from evaluation.importing.layouts import (
    ITEMS,
    QUESTION,
    csv_bytes,
    embedded,
    flat,
    forms,
    hit,
    jspsych,
    jspsych_csv,
    label_studio,
    label_studio_min,
    long,
    mturk,
    numbered,
    one_hot,
    person,
    qualtrics,
    rows_of,
    sitting,
    zip_bytes,
)

from empathykit import EmpathyKitError
from empathykit.io import archives, files

ANN, BO = sitting(1), sitting(2, "gpt-4", "GGB", first=3)
BOTH = [ANN, BO]


@pytest.fixture
def read(study, saved):
    return lambda content, **options: study.import_ratings(saved(content), preview=True, **options)


@pytest.fixture
def refused(study, saved):
    def check(content, message, **options):
        with pytest.raises(EmpathyKitError, match=message):
            study.import_ratings(saved(content), **options)
        assert study.status().ratings == {}
        assert "Imports" not in study.participants()

    return check


@pytest.mark.parametrize(("generation", "headers"), [("legacy", 2), ("current", 2), ("current", 1)])
def test_the_first_respondent_is_never_taken_for_a_header(read, generation, headers):
    rows = qualtrics(map(embedded, BOTH), generation=generation)
    result = read(rows[:headers] + rows[-2:])
    assert (result.rows, result.kept, sorted(result.ratings)) == (2, 2, flat(BOTH))


def test_line_breaks_in_questions_and_answers_break_nothing(read):
    answers = [{"Q9": 'One,\r\n"two"\n\nthree'} | embedded(s) for s in BOTH]
    assert sorted(read(qualtrics(answers, {"Q9": "Any\n\nremarks?"})).ratings) == flat(BOTH)


def test_a_repeated_name_matters_only_if_it_is_needed(read, refused):
    header, *rest = qualtrics({"Q8": "a", "Q9": "b"} | embedded(s) for s in BOTH)
    assert sorted(read([[n.replace("Q8", "Q9") for n in header], *rest]).ratings) == flat(BOTH)
    for old, new in (("rating_2", "rating_1"), ("item_2", "item_1")):
        refused([[n.replace(old, new) for n in header], *rest], f"2 columns named '{new}'")


def test_a_matrix_is_paired_by_its_names_and_not_its_import_ids(read):
    rows = qualtrics(embedded(s, rating="Q2_{}") for s in BOTH)
    for name, suffix in (("Q2_1", 3), ("Q2_2", 1), ("Q2_3", 9)):
        rows[2][rows[0].index(name)] = json.dumps({"choiceId": "1", "ImportId": f"QID2_{suffix}"})
    assert sorted(read(rows).ratings) == flat(BOTH)


@pytest.mark.parametrize("name", ["rating_{}", "Q2_{}"])
def test_an_unknown_label_stops_the_import_even_if_it_fills_a_column(refused, name):
    rows = qualtrics(embedded(s, rating=name) | {name.format(2): "Fine"} for s in BOTH)
    refused(rows, rf"line 4, column '{name.format(2)}': 'Fine' is not a label.*\[codes\]")


@pytest.mark.parametrize("name", ["rating_{}", "Q2_{}"])
def test_numbers_mean_what_is_declared_and_nothing_otherwise(read, refused, name):
    recode = {"Bad": 3, "Okay": 2, "Good": 1}
    rows = qualtrics((embedded(s, rating=name, value=recode.get) for s in BOTH), numeric=True)
    refused(rows, "never guessed.*--codes")
    result = read(rows, codes={"3": "Bad", "2": "Okay", "1": "Good"})
    assert sorted(result.ratings) == flat(BOTH)
    assert "Codes: 3 = Bad, 2 = Okay, 1 = Good" in str(result)


def test_utf_16_rows_do_not_run_together_after_an_unusual_character(read):
    rows = qualtrics({"Q9": "\u1a0a\u0a0d\u2028\x1a\x85"} | embedded(s) for s in BOTH)
    assert sorted(read(csv_bytes(rows, "utf-16", delimiter="\t")).ratings) == flat(BOTH)


def test_results_with_no_inputs_ask_for_a_design_file(read, refused, saved):
    work = [sitting(1, labels="BOGGOBBOGGB"), sitting(2, "gpt-4", "GGBBOOGBOGO", first=5)]
    rows = mturk({k: v for k, v in hit(s).items() if not k.startswith("Input")} for s in work)
    refused(rows, "item ids are missing.*--design FILE")
    wide = [
        {"HITId": f"3HIT{at}", "source": s.source}
        | {f"item_{k}": item for k, (item, _) in enumerate(s.ratings, 1)}
        for at, s in enumerate(work)
    ]
    tall = [
        {"HITId": f"3HIT{at}", "position": k, "item": item, "source": s.source}
        for at, s in enumerate(work)
        for k, (item, _) in enumerate(s.ratings, 1)
    ]
    for design in (wide, tall):
        assert sorted(read(rows, design=saved(rows_of(design), "d.csv")).ratings) == flat(work)
    refused(rows, "line 3: .* no row with HITId '3HIT1'", design=saved(rows_of(wide[:1]), "d.csv"))
    refused(rows, "shares no column", design=saved([["item"], [ITEMS[0]]], "d.csv"))
    wide[1]["item_4"] = "x"
    refused(rows, r"d\.csv, line 3, column 'item_4'", design=saved(rows_of(wide), "d.csv"))


def test_a_key_file_says_what_each_question_showed(read, saved):
    key = [["column", "item", "source"]]
    answers = []
    for number, s in enumerate(BOTH, 1):
        names = [f"L00{number}_{k}" for k in (1, 2, 3)]
        key += [[name, item, s.source] for name, (item, _) in zip(names, s.ratings, strict=True)]
        answers.append(
            {"PROLIFIC_PID": s.rater} | dict(zip(names, dict(s.ratings).values(), strict=True))
        )
    assert sorted(read(qualtrics(answers), design=saved(key, "key.csv")).ratings) == flat(BOTH)


def test_cancelled_and_empty_annotations_are_counted_apart(read):
    tasks = label_studio([ANN], who=lambda _: 7)
    tasks[0]["annotations"][0]["was_cancelled"] = True
    tasks[1]["annotations"][0]["result"] = []
    tasks.append({"id": 9, "data": tasks[0]["data"], "annotations": []})
    result = read(json.dumps(tasks).encode())
    assert result.ratings == [("7", ITEMS[2], "human", "Good")]
    reasons = ["cancelled annotation", "empty annotation", "task with no annotation"]
    assert result.dropped == dict.fromkeys(reasons, 1)

    records = label_studio_min([ANN])
    records[1]["quality"] = ""
    records.append({"id": ITEMS[9], "source": "human"})
    assert read(rows_of(records)).dropped == dict.fromkeys(reasons[1:], 1)


def test_choices_that_were_renamed_part_way_are_still_ratings(read):
    tasks = label_studio(BOTH)
    tasks[0]["annotations"][0]["result"][2]["from_name"] = "rating"
    assert sorted(read(json.dumps(tasks).encode()).ratings) == flat(BOTH)


def test_old_label_studio_files_say_skipped(read):
    tasks = label_studio([ANN], "completions")
    tasks[0]["completions"][0]["skipped"] = True
    assert read(json.dumps(tasks).encode()).dropped == {"cancelled annotation": 1}


def test_two_answers_to_one_question_are_an_error_and_none_is_unanswered(read, refused):
    cells = hit(ANN, lambda k, label: one_hot(f"Answer.q{k}.{{}}", label))
    result = read(mturk([cells | {"Answer.q1.Bad": "false"}, cells | {"WorkerId": "A2"}]))
    assert (result.new, result.skipped) == (5, {"shown but not rated": 1})
    assert "No rating belongs to" in str(read(mturk([cells | {"Answer.q1.Bad": "false"}])))
    refused(mturk([cells | {"Answer.q1.Good": "true"}]), r"line 2, column 'Answer.q1'.*several")
    records = label_studio_min([ANN])
    records[0]["quality"] = json.dumps({"choices": ["Bad", "Good"]})
    refused(rows_of(records), "line 2, column 'quality'.*several")
    tasks = label_studio([ANN])
    tasks[2]["annotations"][0]["result"][2]["value"]["choices"] = ["Great"]
    refused(json.dumps(tasks).encode(), "task 3, annotation 3, column 'quality': 'Great'")


def test_qualtrics_rows_that_are_no_participants_work(read, settle):
    answers = [
        embedded(sitting(3)) | {"Status": 1},
        embedded(sitting(4)) | {"Status": 2},
        embedded(sitting(5)) | {"Status": 8, "rating_1": "buy now"},
        embedded(sitting(6)) | {"DistributionChannel": "preview"},
        embedded(sitting(7)) | {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"},
        {"PROLIFIC_PID": person(8), "consent": "No"},
        embedded(BO) | {"Finished": 0},
        embedded(ANN) | {"Status": 16, "rating_3": -99},
    ]
    result = read(qualtrics(answers, numeric=True))
    assert sorted(result.ratings) == flat([ANN])[:2]
    assert result.dropped == {
        "survey preview": 2,
        "generated test data": 1,
        "marked as spam": 1,
        "no participant id": 1,
        "no rating": 1,
        "did not finish": 1,
    }
    settle("keep_unfinished = true")
    assert read(qualtrics(answers, numeric=True)).new == 5


def test_an_unknown_status_is_not_guessed_at(refused):
    refused(
        mturk([hit(ANN) | {"AssignmentStatus": "Pending"}]), "line 2.*'Pending' is not a status"
    )


def test_a_survey_with_no_ids_has_a_rater_for_each_submission(study, saved):
    assert (
        study.import_ratings(saved(qualtrics(numbered(s) | {"source": s.source} for s in BOTH))).new
        == 6
    )
    rows = [[row[0], *row[2:]] for row in forms([ANN, ANN, BO])]
    first = study.import_ratings(saved(rows[:3]))
    assert (first.new, "rater = one for each submission" in str(first)) == (6, True)
    assert study.import_ratings(saved(rows)).new == 3
    assert study.table("ratings")["rater"].nunique() == 5


def test_repeated_headings_in_different_sections_of_a_form_are_one_question(read):
    heading = f"{QUESTION} (human) [{ITEMS[0]}]"
    header = ["Timestamp", "Your Prolific ID", heading, heading]
    result = read([header, ["x", person(1), "Bad", ""], ["x", person(2), "", "Good"]])
    assert [label for *_, label in result.ratings] == ["Bad", "Good"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (ITEMS[1], "hit:1_conv:99999", "does not name an item"),
        ("(gpt-4)", "(gpt-4-turbo)", "names a source of this study"),
    ],
)
def test_an_unknown_id_in_a_heading_stops_the_import(refused, old, new, message):
    header, *rest = forms(BOTH)
    rows = [[name.replace(old, new) for name in header], *rest]
    refused(rows, rf"line \d, column '.*{re.escape(new)}.*{message}")


def test_unknown_items_and_sources_are_named_with_their_place(refused):
    refused(
        mturk([hit(ANN), hit(BO) | {"Input.item_2": "x9"}]), "line 3, column 'Input.item_2': 'x9'"
    )
    refused(
        mturk([hit(ANN), hit(BO) | {"Input.source": "gpt"}]), "line 3, column 'Input.source': 'gpt'"
    )


def test_columns_are_never_paired_by_their_place(read, refused):
    shifted = {"Q2_1": "Q2", "Q2_2": "Q3", "Q2_3": "Q4"}
    header, *rest = qualtrics({"Q1": "I agree"} | embedded(s, rating="Q2_{}") for s in BOTH)
    rows = [[shifted.get(name, name) for name in header], *rest]
    refused(rows, "never paired by their place.*--column rating=")
    columns = {"rating": "Q2,Q3,Q4", "item": ["item_1", "item_2", "item_3"]}
    assert sorted(read(rows, columns=columns).ratings) == flat(BOTH)


def test_two_questions_on_the_same_scale_need_a_choice(read, refused):
    rows = qualtrics(
        embedded(s, rating="Q2_{}") | {f"Q3_{k}": "Okay" for k in (1, 2, 3)} for s in BOTH
    )
    refused(rows, "more than one column: 'Q2_1', 'Q3_1'.*--column rating=NAME")
    assert sorted(read(rows, columns={"rating": "Q2_*"}).ratings) == flat(BOTH)


def test_a_block_number_that_looks_like_a_code_is_not_taken_for_the_rating(refused):
    header, *rows = long(BOTH)
    rows = [[*header[:3], "block", "v"], *([*row[:3], 1, 7] for row in rows)]
    refused(rows, "more than one column: 'block', 'v'", codes={"1": "Bad"})


def test_arms_with_differently_named_questions_are_all_read(read):
    rows = qualtrics([embedded(ANN), embedded(BO, rating="Q5_{}")])
    assert sorted(read(rows).ratings) == flat(BOTH)
    same = [BO, BO._replace(rater=person(3), source="gpt-4-empathy")]
    assert sorted(read(forms(same, "Rate the {source} reply to {item}")).ratings) == flat(same)


@pytest.mark.parametrize(("role", "text"), [("item", ITEMS[9]), ("source", "Reply (human)")])
def test_a_heading_and_a_column_that_disagree_need_a_choice(read, refused, role, text):
    rows = qualtrics([embedded(BO)], {"rating_1": text})
    refused(rows, f"the rating's heading names.*--column {role}=NAME")
    assert sorted(read(rows, columns={role: f"{role}*"}).ratings) == flat([BO])


def test_a_file_of_one_arm_and_coded_sources(read, refused, settle):
    rows = [[rater, item, label] for rater, item, _, label in long([BO])]
    refused(rows, "--source NAME")
    assert sorted(read(rows, source="GPT-4").ratings) == flat([BO])
    refused(long(BOTH), "Leave out --source", source="gpt-4")
    settle('[sources]\nK7 = "human"\nM2 = "gpt-4"')
    coded = [ANN._replace(source="k7"), BO._replace(source="M2")]
    for write in (long, forms):
        assert sorted(read(write(coded)).ratings) == flat(BOTH)


def test_a_folder_may_hold_the_file_of_someone_who_left_early(study, tmp_path):
    (folder := tmp_path / "wave").mkdir()
    for at, s in enumerate([ANN, BO._replace(ratings=[])]):
        (folder / f"{at}.csv").write_bytes(jspsych_csv(jspsych(s, int)))
    result = study.import_ratings(folder, codes={"0": "Bad", "1": "Okay", "2": "Good"})
    assert (result.rows, result.new, result.dropped["in a file with no rated trial"]) == (7, 3, 2)


def test_a_mapping_and_filter_are_saved_and_spare_other_platforms(study, saved, run):
    trials = [t | {"phase": "main"} for t in jspsych(ANN, int)]
    trials += [t | {"phase": "practice", "shown": "example"} for t in jspsych(ANN, int)]
    path = saved(jspsych_csv(trials))
    options = ["--codes", "0=Bad,1=Okay,2=Good", "--column", "item=shown", "--where", "phase=main"]
    done = run("import", path, *options, "--save", "--study", study.path)
    assert "5 dropped: left out by the filter on phase" in done.stdout
    assert "# Attention checks" in (study.path / "evaluation/import.toml").read_text()
    assert sorted(study.import_ratings(path, preview=True).ratings) == flat([ANN])
    other = study.import_ratings(saved(mturk([hit(BO)])))
    assert (other.new, "'phase', in evaluation/import.toml, is no column" in str(other)) == (
        3,
        True,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"ratting": "x"}}, "Did you mean 'rating'"),
        ({"columns": {"rating": "ratng"}}, "no 'ratng' column.*Is 'rating' meant"),
        ({"where": {"source": "humans"}}, "keeps no row.*Did you mean 'human'"),
        ({"source": "gpt4"}, "no such source"),
    ],
)
def test_a_mistaken_option_says_what_was_meant(refused, options, message):
    refused(long(BOTH), message, **options)


def test_an_id_that_a_spreadsheet_rounded_is_refused(refused):
    refused(long([ANN._replace(rater="5.12E+23")]), "line 2, column 'rater'.*rounded this id")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'[{"id": 1, "data": {', "line 1: the JSON is damaged"),
        (b"[]", "not a list of records"),
        (b'[{"data": {}, "annotations": [3]}]', "task 1: this is not a task"),
        (zip_bytes({"notes.pdf": b"x"}), "holds no CSV"),
        (zip_bytes({"a.csv": b"x"})[:-9], "is damaged"),
        (qualtrics([embedded(ANN)])[:3], "no responses"),
        (mturk([{"WorkerId": "A1", "Answer.taskAnswers": '[{"q": '}]), "line 2.*not the JSON"),
    ],
)
def test_damaged_files_are_refused(refused, content, message):
    refused(content, message)


def test_an_archive_past_a_limit_is_refused_unopened(refused, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    refused(zip_bytes({f"{at}.csv": b"" for at in range(3)}), "over the limit of 2 files")
    bomb = zip_bytes({"a.csv": b"0" * 60_000, "b.csv": b"0" * 60_000})
    monkeypatch.setattr(files, "MAX_BYTES", 100_000)
    monkeypatch.setattr(archives.zipfile.ZipFile, "open", None)
    refused(bomb, "over the limit")

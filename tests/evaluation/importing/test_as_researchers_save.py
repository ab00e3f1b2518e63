"""Files that were trimmed, nested or laid out by hand: read rightly, or refused with a command."""

import json
import shutil

import pytest
from proposals import proposed, run

from empathykit import EmpathyKitError, Study

FOUR = {
    "r1,talk-a,otter,Good",
    "r1,talk-b,otter,Bad",
    "r2,talk-a,otter,Okay",
    "r2,talk-b,otter,Good",
}
GIVEN = [tuple(row.split(",")) for row in sorted(FOUR)]
BY_ITEM = {"talk-a": {"r1": "Good", "r2": "Okay"}, "talk-b": {"r1": "Bad", "r2": "Good"}}
PLAIN = "rater,item,source,rating"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talks")
    study, ids = Study.init(folder / "study"), ["talk-a", "talk-b", "11", "12"]
    prompts = "".join(f"{item},Week {item} was hard.,Oh no.\n" for item in ids)
    replies = "".join(f"{item},{s},Sorry says {s}.\n" for item in ids for s in ("otter", "heron"))
    (folder / "prompts.csv").write_text("id,utterance,reply\n" + prompts)
    (folder / "replies.csv").write_text("item,source,text\n" + replies)
    study.items(folder / "prompts.csv")
    study.import_responses(folder / "replies.csv")
    return study.path


@pytest.fixture(autouse=True)
def here(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "study"))


def save(content, name="in.csv"):
    path = Study(".").path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def long(extra="", cell="", *more):
    rows = [f"{row},{cell}" if extra else row for row in sorted(FOUR)]
    return "\n".join([f"{PLAIN},{extra}" if extra else PLAIN, *more, *rows])


def ratings(*arguments):
    return set(run(*arguments).stdout.splitlines()[1:])


def read(content, *options):
    return ratings("import", save(content), "--preview", *options)


def settled(content, *options):
    """What each proposed command reads."""
    _, commands = proposed("import", save(content), "--preview", *options)
    return [ratings(*command) for command in commands]


def test_it_says_what_it_understood_on_stderr():
    done = run("import", save(long("told_author", "ai")))
    assert done.stderr.splitlines() == [
        "Columns: rater = rater; item = item; source = source; rating = rating",
        "Scale: Bad < Okay < Good. Raters: 2. Items: 2. Sources: 1 (otter).",
        "Columns not used: 'told_author'.",
    ]
    assert done.stdout.startswith("in.csv (table): 4 rows, 4 kept")


def test_a_comparison_is_applied_and_saved():
    table = long("phase", "main", "r3,talk-a,otter,Bad,pilot")
    run("import", save(table), "--where", "phase!=pilot", "--missing", "-99,999", "--save")
    assert read(table + "\nr4,talk-a,otter,-99,main") == FOUR
    assert read(long("phase", "main")) == FOUR
    assert read(long("age", "18", "r3,talk-a,otter,Bad,9"), "--where", "age>=10") == FOUR
    with pytest.raises(EmpathyKitError, match="Did you mean 'pilot'"):
        read(table, "--where", "phase!=pilto")


@pytest.mark.parametrize(
    ("title", "sound", "void"),
    [
        ("AssignmentStatus", "Approved", "Rejected"),
        ("Status", "IP Address", "Survey Preview"),
        ("Status,Progress", "0,100", "1,100"),
        ("Finished", "TRUE", "FALSE"),
        ("response_status", "submitted", "draft"),
        ("Submission status", "AWAITING REVIEW", "TIMED-OUT"),
        ("DistributionChannel", "anonymous", "preview"),
        ("was_cancelled", "False", "True"),
        ("is_draft", "0", "1"),
    ],
)
def test_a_status_counts_without_the_platforms_ids(title, sound, void):
    assert read(long(title, sound, f"r1,11,otter,Bad,{void}", f"r3,11,otter,Bad,{void}")) == FOUR


def test_a_later_rejection_without_ids_voids_only_its_row():
    head = "WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.item,Input.source,Answer.rating\n"
    rows = "w,{},9,talk-a,otter,Good\nw,Approved,9,talk-b,otter,Bad\n"
    run("import", save(head + rows.format("Submitted")))
    run("import", save(head + rows.format("Rejected")))
    assert list(Study(".").table("ratings")["item"]) == ["talk-b"]


def test_an_unknown_status_is_pointed_out():
    table = long("status", "done", "r3,talk-a,otter,Bad,flagged")
    assert "their 'status' is 'flagged'" in run("import", save(table)).stdout


@pytest.mark.parametrize(
    "table",
    [
        "V1,V7,pid,source,talk-a,talk-b\nResponseID,Status,pid,source,How?,How?\n"
        "R_1,0,r1,otter,Good,Bad\nR_2,0,r2,otter,Okay,Good\nR_3,1,r3,otter,Bad,Bad",
        "Finished,pid,source,talk-a,talk-b\nFinished,Your id,source,Rate it,Rate it\n"
        "1,r1,otter,Good,Bad\n1,r2,otter,Okay,Good\n0,r3,otter,Bad,",
        "Progress,pid,source,talk-a,talk-b\nProgress,Your id,source,Rate it,Rate it\n"
        "100,r1,otter,Good,Bad\n100,r2,otter,Okay,Good\n40,r3,otter,Bad,",
        "pid,talk-a (otter),talk-b (otter)\nYour id,How caring is it?,How caring is it?\n"
        "r1,Good,Bad\nr2,Okay,Good",
    ],
)
def test_qualtrics_with_columns_deleted(table):
    assert read(table) == FOUR


def label_studio(person, day, first=1):
    return [
        {
            "id": number,
            "data": {"item": item, "source": "otter"},
            "annotations": [
                {
                    "id": number,
                    "completed_by": 1,
                    "created_at": f"2025-03-0{day}T10:00:0{number}Z",
                    "result": [{"from_name": "rating", "value": {"choices": [by[person]]}}],
                }
            ],
        }
        for number, (item, by) in enumerate(BY_ITEM.items(), first)
    ]


@pytest.mark.parametrize("first", [1, 5])
def test_two_peoples_own_label_studio(first):
    save(label_studio("r1", 1), "in/r1.json")
    save(label_studio("r2", 2, first), "in/r2.json")
    assert ratings(*proposed("import", "in", "--preview")[1][0]) == FOUR

    run("import", "in/r1.json")
    run(*proposed("import", "in/r2.json")[1][0])
    assert Study(".").table("ratings")["rater"].nunique() == 2


def test_two_exports_of_one_label_studio_are_one_person():
    save(label_studio("r1", 1)[:1], "in/early.json")
    save(label_studio("r1", 1), "in/late.json")
    assert ratings("import", "in", "--preview") == {"1,talk-a,otter,Good", "1,talk-b,otter,Bad"}


def test_files_of_one_name_are_told_apart_by_their_folders():
    save("", "in/.keep")
    for day, person in enumerate(("r1", "r2"), 1):
        save(label_studio(person, day), f"in/{person}/export.json")
    found = ratings("import", "in", "--preview", "--column", "rater=file")
    assert {row.replace("-export", "") for row in found} == FOUR


def test_a_tasks_label_field_does_not_beat_the_choice():
    rows = [f"{n},{row},Bad" for n, row in enumerate(sorted(FOUR))]
    table = "\n".join(["annotation_id,annotator,item,source,choice,label", *rows])
    assert FOUR in settled(table)


def each_item(fields):
    return [{"id": item, "source": "otter", **fields(by)} for item, by in BY_ITEM.items()]


def responses(by):
    return [{"value": value, "user_id": who, "status": "submitted"} for who, value in by.items()]


DRAFT = {"value": "Bad", "user_id": "r3", "status": "draft"}
NESTED = {
    "Argilla 2": [
        {
            "id": item,
            "status": "completed",
            "fields": {"reply": "Sorry."},
            "metadata": {"source": "otter"},
            "suggestions": {"empathy": {"value": "Bad", "score": 0.5, "agent": "gpt-4"}},
            "responses": {
                "empathy": [*responses(by), DRAFT],
                "comment": responses({"r2": "Fine by me"}),
            },
        }
        for item, by in BY_ITEM.items()
    ],
    "Argilla 2, flat": each_item(
        lambda by: {
            "status": "pending",
            "quality.responses": [*by.values(), "Bad"],
            "quality.responses.users": [*by, "r3"],
            "quality.responses.status": ["submitted", "submitted", "discarded"],
            "quality.suggestion": "Bad",
        }
    ),
    "Argilla 1": each_item(
        lambda by: {
            "responses": [
                {"user_id": who, "values": {"care": {"value": value}}, "status": "submitted"}
                for who, value in by.items()
            ]
        }
    ),
    "a list, beside the task's label": each_item(
        lambda by: {
            "label": "Bad",
            "messages": [{"role": "user", "content": "Hi"}],
            "annotations": [{"annotator": {"id": w}, "choice": v} for w, v in by.items()],
        }
    ),
    "an object each": each_item(
        lambda by: {f"by_{w}": {"annotator": w, "label": v} for w, v in by.items()}
    ),
    "lists side by side": each_item(lambda by: {"annotators": [*by], "labels": [*by.values()]}),
    "a person's list": [
        {
            "participant": who,
            "trials": [
                {"item": item, "model": "otter", "rating": by[who]} for item, by in BY_ITEM.items()
            ],
        }
        for who in ("r1", "r2")
    ],
    "ids in metadata": [
        {"meta": {"rater": w, "item": i, "source": s}, "rating": v} for w, i, s, v in GIVEN
    ],
    "an object in a cell": "worker,item,source,result\n"
    + "\n".join(f'{w},{i},{s},"{{""empathy"": ""{v}"", ""ms"": 3}}"' for w, i, s, v in GIVEN),
    "as pandas writes it": "item,source,answers\n"
    + "\n".join(f'{item},otter,"{responses(by)}"' for item, by in BY_ITEM.items()),
}


@pytest.mark.parametrize("name", NESTED)
def test_nested_ratings(name):
    assert read(NESTED[name]) == FOUR


def test_ratings_keyed_by_rater_ask():
    assert settled(each_item(lambda by: {"ratings": by})) == [FOUR]


def test_nesting_is_limited():
    with pytest.raises(EmpathyKitError, match="nested beyond the limit"):
        read('[{"a": ' + '{"a": ' * 200 + "1" + "}" * 201 + "]")


FORM = "Timestamp,Your participant ID,{},{}\n1,r1,Good,Bad\n2,r2,Okay,Good"
ASKED = "How caring?"


@pytest.mark.parametrize("second", [ASKED, f"{ASKED}.1"])
@pytest.mark.parametrize(
    "design",
    [
        f"column,position,item,source\n{ASKED},2,talk-b,otter\n{ASKED},1,talk-a,otter",
        "position,item,source\n1,talk-a,otter\n2,talk-b,otter",
    ],
)
def test_repeated_headings_go_by_position(design, second):
    assert read(FORM.format(ASKED, second), "--design", save(design, "design.csv")) == FOUR


def test_repeated_headings_need_a_row_each():
    design = save(f"column,item,source\n{ASKED},talk-a,otter", "design.csv")
    with pytest.raises(EmpathyKitError, match="2 columns with this same heading"):
        read(FORM.format(ASKED, ASKED), "--design", design)


@pytest.mark.parametrize(
    "table",
    [
        "pid,talk-a,talk-b\nr1,Good,Bad\nr2,Okay,Good",
        FORM.format(f"{ASKED} [talk-a]", f"{ASKED} [talk-b]"),
        "pid,item_1,rating_1,item_2,rating_2\nr1,talk-a,Good,talk-b,Bad\nr2,talk-b,Good,talk-a,Okay",
        "rater,dialog_id,rating\n" + "\n".join(f"{w},{i},{v}" for w, i, _, v in GIVEN),
    ],
)
def test_a_key_of_item_and_source(table):
    key = save("item,model\ntalk-a,otter\ntalk-b,otter\n11,heron", "key.csv")
    assert read(table, "--design", key) == FOUR


@pytest.mark.parametrize(
    "table",
    [
        long("", "", "r1,example1,otter,Okay", "r2,filler_7,none,Okay"),
        long("", "", "r1,talk-a,practice,Okay"),
        long("block", "main", "r1,talk-a,otter,Bad,Practice"),
        long("is_practice", "false", "r1,11,otter,Bad,true"),
        "pid,source,item_1,rating_1,item_2,rating_2,item_3,rating_3\n"
        "r1,otter,warm,Bad,talk-a,Good,talk-b,Bad\nr2,otter,warm,Bad,talk-b,Good,talk-a,Okay",
    ],
)
def test_practice_trials_are_left_out_by_the_first_command(table):
    assert settled(table)[0] == FOUR


def test_a_skip_that_leaves_nothing_out_is_refused():
    with pytest.raises(EmpathyKitError, match="--skip practise"):
        read(long(), "--skip", "practise")


BOTH = FOUR | {row.replace("otter", "human") for row in FOUR}


@pytest.mark.parametrize(
    "header",
    [
        "item,turn,Otter r1,Otter r2,Human r1,Human r2",
        "item,turn,r1_otter,r2_otter,r1_human,r2_human",
        "item,turn,r1 (otter),r2 (otter),r1 (human),r2 (human)",
    ],
)
def test_headings_of_source_and_rater(header):
    table = f"{header}\ntalk-a,1,Good,Okay,Good,Okay\ntalk-b,2,Bad,Good,Bad,Good"
    assert read(table) == BOTH
    by_prompt = table.replace("item", "Question").replace("talk-a", "Week talk-a was hard.")
    by_prompt = by_prompt.replace("talk-b", "week talk-b was  hard.")
    numbers = by_prompt.replace("Bad", "1").replace("Okay", "2").replace("Good", "3")
    assert settled(numbers) == [BOTH]


def test_a_column_named_like_a_rater_may_hold_their_ratings():
    table = "item,source,turn,rater1,rater2\ntalk-a,otter,1,Good,Okay\ntalk-b,otter,2,Bad,Good"
    expected = {row.replace("r", "rater", 1) for row in FOUR}
    codes = ("--codes", "1=Bad,2=Okay,3=Good")
    assert read(table, *codes) == read(table, "--column", "rater=heading", *codes) == expected
    numbers = table.replace("Bad", "1").replace("Okay", "2").replace("Good", "3")
    assert read(numbers, *codes) == expected
    message, _ = proposed("import", save(table), "--column", "rater=rater1")
    assert "holds ratings, not the raters' ids" in message


def test_columns_named_after_people_ask_and_leave_out_a_number():
    table = "item,source,turn,ann,bo\ntalk-a,otter,1,Good,Okay\ntalk-b,otter,2,Bad,Good"
    assert settled(table)[0] == {row.replace("r1", "ann").replace("r2", "bo") for row in FOUR}


def test_raters_named_after_models_are_pointed_out():
    done = run("import", save(long("", "", "gpt-4o,talk-a,otter,Bad")))
    assert "named after models are taken for people: 'gpt-4o'" in done.stdout


def test_unusual_names_are_settled_in_one_command():
    table = "who,mr_id,team,q\nx,11,otter,3\nx,12,otter,1\ny,11,otter,2\ny,12,otter,-99"
    assert settled(table) == [{"x,11,otter,Good", "x,12,otter,Bad", "y,11,otter,Okay"}]


def test_an_off_scale_value_proposes_missing():
    assert settled(long("", "", "r3,talk-a,otter,Can't say")) == [FOUR]


def test_a_proposed_filter_keeps_the_saved_one():
    save('[where]\nphase = "main"', "evaluation/import.toml")
    more = ("r3,11,otter,Bad,pilot,test", "r1,11,otter,Bad,main,practice")
    assert settled(long("phase,block", "main,test", *more))[0] == FOUR


def test_a_heading_may_shorten_a_models_name_but_must_name_a_source():
    table = "item,Human R1,Human R2,GPT R1,GPT R2\ntalk-a,Good,Okay,Bad,Bad"
    assert "not a source of this study" in proposed("import", save(table))[0]
    with pytest.raises(EmpathyKitError, match="'GPT R1', 'GPT R2' seems to name a rater and"):
        read(table, "--column", "rater=heading", "--source", "human")
    Study(".").import_responses(save("item,text\ntalk-a,How sad."), "gpt-4o")
    assert {"R1,talk-a,human,Good", "R1,talk-a,gpt-4o,Bad"} < read(table)


def test_a_raters_column_of_other_words_is_not_passed_over():
    with pytest.raises(EmpathyKitError, match="column 'Otter R2': 'Gut' is not a label"):
        read("item,Otter R1,Otter R2,Human R1,Human R2\ntalk-a,Good,Gut,Bad,Bad")


def test_raters_who_are_called_human_keep_their_names():
    table = "item,Human 1,Human 2\ntalk-a,Good,Okay"
    found = read(table, "--column", "rater=heading", "--source", "otter")
    assert found == {"Human 1,talk-a,otter,Good", "Human 2,talk-a,otter,Okay"}


def test_a_proposed_command_reads_every_dimension():
    labels = 'labels = ["No", "Some", "Much"]'
    asked = [f'[[dimensions]]\nname = "{n}"\nquestion = "Any {n}?"' for n in ("warmth", "advice")]
    rubric = 'title = "Two"\ndescription = "Two questions."\n'
    save(rubric + "".join(f"{each}\n{labels}\n" for each in asked), "prompts/rubrics/two.toml")
    save('[scale]\nrubric = "two"', "study/design.toml")
    table = "item,source,ann_warmth,bo_warmth,ann_advice,bo_advice\ntalk-a,otter,No,Some,Much,No"
    assert {row.replace("talk-a,otter,", "") for row in settled(table)[0]} == {
        *("ann,warmth,No", "bo,warmth,Some", "ann,advice,Much", "bo,advice,No")
    }

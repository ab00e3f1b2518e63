"""Bare tables as researchers save them: what is inferred, what is asked, and a study from one."""

import csv
import random
import shlex
import sys
from contextlib import suppress

import pandas as pd
import pytest

import empathykit
from empathykit import EmpathyKitError, cli
from empathykit.analysis.agreement.reading import read_panel
from empathykit.analysis.ratings import Reading, dimensions_in
from empathykit.api.sheet import study_from_sheet
from empathykit.study.settings import Settings

TEXTS = "Question|Human answer|GPT answer"
GRID = "Human R1|Human R2|GPT R1|GPT R2"
ROWS = 24
LONG = {
    "rater": lambda at: f"p{at % 3}",
    "item": lambda at: at // 6,
    "source": lambda at: ["human", "gpt"][at // 3 % 2],
}


@pytest.fixture
def sheet(tmp_path):
    """A table with these headings. One that is given no rule holds texts, or ratings of 1 to 5."""

    def writing(headings, **rules):
        draw, titles = random.Random(1), headings.split("|")

        def cell(title, at):
            if title in rules:
                return rules[title](at)
            is_text = title.casefold().endswith(("question", "answer", "reply"))
            return f"{title} {at}" if is_text else draw.randint(1, 5)

        with (path := tmp_path / "sheet.csv").open("w", newline="") as file:
            rows = [[cell(title, at) for title in titles] for at in range(ROWS)]
            csv.writer(file).writerows([titles, *rows])
        return path

    return writing


def found(frame):
    return sorted(set(frame["rater"])), sorted(set(frame["source"]))


def label(at):
    return ["Good", "Bad", "Okay", "Good", "Bad"][at % 5]


@pytest.mark.parametrize(
    ("headings", "raters", "sources"),
    [
        (f"{TEXTS}|{GRID}|Human mean|GPT mean|batch", ["R1", "R2"], ["GPT", "Human"]),
        ("HUMAN R1|HUMAN R2|gpt r1|gpt r2", ["R1", "R2"], ["HUMAN", "gpt"]),
        ("Vet's answer|Bot 2 answer|Vet a|Vet b|Bot a|Bot b", ["a", "b"], ["Bot", "Vet"]),
        (f"{GRID}|Human R3", ["R1", "R2", "R3"], ["GPT", "Human"]),
        ("R1 - Nurse|R1 - gpt-4o|R2 - Nurse|R2 - gpt-4o", ["R1", "R2"], ["Nurse", "gpt-4o"]),
        ("a_reply|b_reply|a_ann|a_bo|b_ann|b_bo|difficulty", ["ann", "bo"], ["a", "b"]),
    ],
)
def test_headings_name_sources_and_raters_for_both_analyses(sheet, headings, raters, sources):
    path = sheet(headings)
    (ratings,) = dimensions_in(path)
    assert found(ratings.frame) == found(read_panel(path).frame) == (raters, sources)


def test_each_rating_of_a_sheet_keeps_its_source_and_rater(sheet, capsys):
    path = sheet(f"{TEXTS}|{GRID}|slide number")
    (ratings,) = dimensions_in(path)
    for (source, rater), part in ratings.frame.groupby(["source", "rater"]):
        assert part["rating"].tolist() == pd.read_csv(path)[f"{source} {rater}"].tolist()
    assert ratings.sources == ["Human", "GPT"]
    said = capsys.readouterr().err
    assert "96 ratings: 2 raters (R1, R2), 24 items, 2 sources (Human, GPT)." in said
    assert "not read as ratings: slide number." in said


@pytest.mark.parametrize(
    "headings",
    ["human_1|human_2|gpt_1|gpt_2", "gpt_zero|gpt_few|claude_zero|claude_few|expert1|expert2"],
)
def test_people_beside_judges_stay_raters(sheet, headings):
    assert found(read_panel(sheet(headings)).frame)[0] == sorted(headings.split("|"))


@pytest.mark.parametrize(
    ("command", "headings", "rules"),
    [
        ("agreement", "ann_tact|ann_care|bob_tact|bob_care", {}),
        ("agreement", "Expert R1|Expert R2|Crowd R1|Crowd R2", {}),
        ("agreement", "rater1|rater2|dose", {}),
        ("agreement", "lot|ann|bob", {"lot": lambda at: at // 3}),
        ("agreement", "ann|bob", {"ann": label, "bob": label}),
        ("agreement", "ann|bob", {"ann": lambda at: -1 if at == 3 else 2}),
        ("report", f"{GRID}|GPT temperature", {}),
        ("report", "gpt_zero|gpt_few|claude_zero|claude_few", {}),
        ("report", "rater|item|source|tact|dose", LONG | {"tact": label}),
        ("report", "a_x|a_y|b_x|b_y", {}),
        ("report", "rater|item|source|rating", LONG | {"rating": label}),
        (
            "report",
            "rater|item|source|rating",
            LONG | {"rating": lambda at: [1, 3, -99, 999][at % 4]},
        ),
        ("report", "rater|item|writer|rating", LONG | {"writer": LONG["source"]}),
        ("report", "rater|item|source|tact|years", LONG | {"years": lambda at: 10 + at % 3}),
        ("report", "who|item|source|tact|care", LONG | {"who": LONG["rater"]}),
    ],
)
def test_every_command_that_a_refusal_proposes_reads_the_table(
    sheet, monkeypatch, capsys, command, headings, rules
):
    def stop(*_):
        sys.exit(0)

    def said_by(words):
        monkeypatch.setattr(sys, "argv", words)
        with suppress(SystemExit):
            cli.main()
        return capsys.readouterr().err

    monkeypatch.setattr("empathykit.report.findings.prepare_report", stop)
    monkeypatch.setattr("empathykit.report.agreement.results_of", stop)
    refusal = said_by(["empathykit", command, "--ratings", str(sheet(headings, **rules))])
    proposed = [line for line in refusal.splitlines() if line.startswith("  empathykit ")]
    assert proposed
    for line in proposed:
        said = said_by(shlex.split(line))
        assert said.startswith("Read ") and "Error" not in said


@pytest.mark.parametrize(
    "headings", ["gpt-4|gpt-3.5|llama-2|llama-3", "human|gpt_a|gpt_b|qwen_a|qwen_b"]
)
def test_a_model_s_name_is_not_cut_in_two(sheet, headings):
    (ratings,) = dimensions_in(sheet(f"rater|item|{headings}", rater=LONG["rater"], item=int))
    assert sorted(ratings.sources) == sorted(headings.split("|"))


def test_usual_names_are_known_and_a_second_factor_is_pointed_out(sheet):
    rules = dict(zip(["participant", "Question", "model"], LONG.values(), strict=True))
    rules |= {"id": int, "condition": lambda at: "ab"[at // 12]}
    path = sheet("id|participant|Question|model|condition|score", **rules)
    (ratings,) = dimensions_in(path)
    assert found(ratings.frame) == (["p0", "p1", "p2"], ["gpt", "human"])
    assert ratings.frame["item"].nunique() == 4
    assert set(ratings.frame["condition"]) == {"a", "b"}
    (pooled,) = dimensions_in(path, Reading(columns={"ignore": "condition"}))
    assert "If 'condition' (a, b) is a second factor" in pooled.notes[0]
    (half,) = dimensions_in(path, Reading(where={"condition !=": "a"}))
    assert len(half.frame) == 12


def test_codes_and_missing_values_are_applied(sheet):
    path = sheet("rater|item|source|rating", **LONG, rating=lambda at: [1, 2, 3, 9][at % 4])
    codes = {"1": "Good", "2": "Okay", "3": "Bad"}
    (ratings,) = dimensions_in(path, Reading(codes=codes, missing="9"))
    assert ratings.labels == {1: "Bad", 2: "Okay", 3: "Good"}
    assert ratings.frame["rating"].tolist() == [3, 2, 1] * 6
    assert "Codes for no answer are left out: 6 of 9." in ratings.notes


def test_raters_named_after_models_are_judges_and_their_zeros_are_doubted(sheet):
    def read(*names):
        rules = LONG | {"rater": lambda at: names[at % 3], "rating": lambda at: at and at % 3 + 1}
        return dimensions_in(sheet("rater|item|source|rating", **rules))[0]

    ratings = read("o3-mini", "Claude", "ann")
    assert ratings.judges == ["Claude", "o3-mini"]
    assert "0 counts as the lowest rating" not in " ".join(read("ann", "bo", "cy").notes)
    assert read("Gemma", "bo", "ann").judges == []
    frame = pd.DataFrame({"ann": [1, 2, 3], "bob": [1, 3, 3], "gpt": [0, 2, 3]})
    assert "add --missing=0" in " ".join(read_panel(frame).notes)


def test_participants_named_after_their_arm_are_people(sheet):
    arm = LONG["source"]
    rules = LONG | {"rater": lambda at: f"{arm(at)}-r{at % 3}", "arm": arm}
    (ratings,) = dimensions_in(sheet("rater|item|arm|rating", **rules))
    assert (ratings.judges, ratings.sources) == ([], ["human", "gpt"])


def test_a_rater_who_nearly_always_misspelt_a_label_is_not_dropped(sheet):
    rules = dict.fromkeys(GRID.split("|"), label) | {
        "GPT R1": lambda at: "Bad" if at < 2 else "Gut"
    }
    with pytest.raises(EmpathyKitError, match="line 4, column 'GPT R1': 'Gut' is not on the scale"):
        dimensions_in(sheet(GRID, **rules), Reading(scale="Bad,Okay,Good"))


def test_people_under_one_id_each_count(sheet):
    path = sheet("rater|item|source|rating", **LONG | {"rater": lambda _: "experts"})
    (ratings,) = dimensions_in(path)
    assert len(ratings.frame) == ROWS
    assert "under one id, 'experts'" in ratings.notes[-1]


def test_too_many_sources_are_refused():
    frame = pd.DataFrame({"rater": "a", "item": "i", "source": range(101), "rating": 1})
    with pytest.raises(EmpathyKitError, match=r"101 sources.*limit is 100"):
        dimensions_in(frame)


@pytest.mark.parametrize("dimensions", [[""], [" empathy", " Tact"]])
def test_a_study_holds_the_sheet_and_can_be_judged(sheet, tmp_path, server, dimensions):
    titles = [title + name for name in dimensions for title in GRID.split("|")]
    path = sheet("|".join([TEXTS, *titles]), **{titles[0]: lambda at: at % 5})
    study_from_sheet(tmp_path, path, Reading(scale="0-5"))
    study, table = empathykit.Study(tmp_path), pd.read_csv(path)
    responses = study.table("responses").sort_values("item").groupby("source")["text"].agg(list)
    assert responses["human"] == table["Human answer"].tolist()
    assert responses["GPT"] == table["GPT answer"].tolist()
    stored = study.table("ratings").sort_values("item").groupby(["source", "dimension", "rater"])
    assert sorted(stored["rating"].agg(list)) == sorted(table[title].tolist() for title in titles)
    (run,) = study.judge("judge", base_url=server.url, dry_run=True)
    assert run.estimate.calls == 2 * ROWS * len(dimensions)


@pytest.mark.parametrize(
    ("headings", "rules", "message"),
    [
        (f"{TEXTS}|{GRID}", {"GPT answer": lambda at: "Hi" * (at - 3)}, "line 2.*no response from"),
        (f"Question|Human answer|{GRID}", {}, "needs the responses of GPT"),
        ("Question|A answer|B answer|A R1|A R2|B R1|B R2", {}, "--humans"),
    ],
)
def test_a_faulty_sheet_leaves_nothing(sheet, tmp_path, headings, rules, message):
    with pytest.raises(EmpathyKitError, match=message):
        study_from_sheet(tmp_path / "new", sheet(headings, **rules), Reading())
    assert [path.name for path in tmp_path.iterdir()] == ["sheet.csv"]


def test_a_study_keeps_a_sheets_conditions_guesses_slider_and_human_arms(tmp_path, server):
    rows = [
        [f"p{rater}", f"Question {item}", source, f"{source} to {item}", label, guess]
        for rater in range(3)
        for item in range(2)
        for source in ("nurses", "human", "gpt")
        for label, guess in ((1, "human"), (2, "llm"))
    ]
    frame = pd.DataFrame(rows, columns=["rater", "prompt", "source", "text", "condition", "guess"])
    frame.assign(rating=frame.index / 4).to_csv(tmp_path / "sheet.csv", index=False)
    with pytest.raises(EmpathyKitError, match="Give them with --scale"):
        study_from_sheet(tmp_path / "new", tmp_path / "sheet.csv", Reading())
    study_from_sheet(tmp_path / "new", tmp_path / "sheet.csv", Reading(scale="slider:0-10"))
    stored = empathykit.Study(tmp_path / "new").table("ratings").sort_values("rating")
    assert stored["rating"].tolist() == list(frame.index / 4)
    assert stored["condition"].tolist() == [f"condition-{label}" for label in frame["condition"]]
    assert stored["guess"].tolist() == frame["guess"].tolist()
    kinds = dict(zip(stored["source"], stored["source_kind"], strict=True))
    assert kinds == {"nurses": "human", "human": "human", "gpt": "llm"}
    assert Settings.load(tmp_path / "new").design.sources.vary == "within"
    judge = "[[judges]]\nname = 'j'\nmodel = 'j'\nbase_url = '{}'\nconditions = true"
    (tmp_path / "new/evaluation/judges.toml").write_text(judge.format(server.url))
    with pytest.raises(EmpathyKitError, match="Give each its own `text`"):
        empathykit.Study(tmp_path / "new").judge(dry_run=True)

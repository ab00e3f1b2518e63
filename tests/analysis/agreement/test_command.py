"""`agreement` on a study and from the command line, and the main report's short section."""

import re

import pytest
from evaluation.visitors import change
from fakes import completion, write_csv
from judged_studies import judged_study
from rubric_studies import ITEMS, LOWEST, QUESTIONS, SCALES, SOURCES, conversation_study

import empathykit
from empathykit.cli.agreement import agreement as command

EXAMPLE = '[[examples]]\nitem = "talk-1"\nsource = "human"\n'
EXAMPLE += "ratings = { warmth = 0, felt_heard = 1, advice = 1 }\n"


def label(item, source, name, shift=0):
    return SCALES[name][(item + source + shift) % len(SCALES[name])]


@pytest.fixture
def rated(tmp_path, server):
    """Two experts and a judge agree on all but the judge's example; a third person never does."""
    study = conversation_study(tmp_path / "study")
    for file, people in (("panel.csv", ["ann", "bob"]), ("others.csv", ["cy"])):
        rows = [
            [
                person,
                item,
                source,
                name,
                label(i, s, name, person == "cy" or (person, i) == ("bob", 0)),
            ]
            for person in people
            for i, item in enumerate(ITEMS)
            for s, source in enumerate(SOURCES)
            for name in SCALES
        ]
        header = ["rater", "item", "source", "dimension", "rating"]
        study.import_ratings(write_csv(tmp_path / file, [header, *rows]))

    def answer(request):
        target = re.split(r"<(\d)(\d)>", request["messages"][-1]["content"])[-3:]
        name = next(name for name, question in QUESTIONS.items() if question in target[2])
        return completion(label(int(target[0]), int(target[1]), name))

    server.answer = answer
    (study.path / "prompts/examples/mine.toml").write_text(EXAMPLE)
    judge = f'[[judges]]\nname = "j"\nbase_url = "{server.url}"\nexamples = "mine"\n'
    (study.path / "evaluation/judges.toml").write_text(judge)
    study.judge()
    return study


def test_a_study_s_experts_are_named_by_file_and_examples_are_left_out(rated, undrawn, page_of):
    page = rated.agreement(experts="panel.csv")
    results, text = page_of(page)
    assert page == rated.path / "report/agreement/index.html"
    assert [len(names) for names in results["members"].values()] == [2, 1, 1]
    assert {own["name"]: own["points"][0] for own in results["dimensions"]} == LOWEST
    for row in results["raters"]:
        assert (row["n"], row["ceiling"], row["exact"]) == (10, 1, row["rater"] == "j")
    assert [row["kappa"] for row in results["groups"]] == [1] * 3
    assert "a judge's examples are left out: 1" in text
    assert "harsher one on advice" in text
    assert not re.search(r"\b(ann|bob)\b", page.with_name("ratings.csv").read_text() + text)

    by_id, _ = page_of(rated.agreement(experts=["Ann", "b*"]))
    assert by_id["members"] == results["members"]
    with pytest.raises(empathykit.EmpathyKitError, match=r"Did you mean 'panel\.csv'"):
        rated.agreement(experts="pannel.csv")
    rated.withdraw("ann")
    gone = set(results["members"]["experts"]) - set(rated.table("ratings")["rater"])
    kept = [path.read_bytes() for path in page.parent.rglob("*") if path.is_file()]
    assert len(gone) == 1
    assert not any(min(gone).encode() in data for data in kept)


def test_an_expert_whom_the_rules_exclude_is_reported(tmp_path, undrawn, page_of):
    study = conversation_study(tmp_path / "study", rubric=None)
    rows = [
        [person, item, source, "Good" if person == "cy" or at % 2 else "Bad"]
        for person in ("ann", "bob", "cy")
        for at, item in enumerate(ITEMS)
        for source in SOURCES
    ]
    header = ["rater", "item", "source", "rating"]
    study.import_ratings(write_csv(tmp_path / "panel.csv", [header, *rows]))
    change(study, "design", exclusions__straight_lining=True)
    results, text = page_of(study.agreement(experts="ann,bob,cy"))
    assert (len(results["members"]["experts"]), results["groups"][0]["kappa"]) == (2, 1)
    assert "leave out 1 of the people, 1 of them among the experts" in text


def test_a_study_without_ratings_says_what_to_run(study):
    with pytest.raises(empathykit.EmpathyKitError, match=r"no ratings yet.*--ratings"):
        study.agreement()
    with pytest.raises(empathykit.EmpathyKitError, match="go with --ratings"):
        command(study.path, scale="1-5")


def test_the_command_prints_the_groups_and_the_findings(wide, tmp_path, undrawn, capsys):
    table = wide().rename(columns={"expert1": "ann", "expert2": "bob", "gpt-good": "mine"})
    table.to_excel(path := tmp_path / "ratings.xlsx")
    command(tmp_path, path, ["ann,bob", "exp*"], judges=["mine", "llm*"], scale="1-5")
    printed = capsys.readouterr().out
    assert "Experts: ann, bob, expert3. Crowd: crowd. Judges: llm-guess, mine." in printed
    assert "It passes the alternative annotator test, and no constant rating does." in printed
    assert printed.endswith(f"Report: {tmp_path / 'report/agreement/index.html'}\n")


def test_the_main_report_gives_each_judge_s_agreement(report, undrawn):
    table = judged_study(0, dialogues=40, quality={"human": 0, "a": 0.5}, per_rater=40, emotions=2)
    results, text, _ = report(table)
    (brief,), full = results["agreement"], empathykit.agreement(table)
    for key in ("kappa_single", "kappa_single_low", "ceiling"):
        assert brief[key] == pytest.approx(full["raters"][key][0])
    assert brief["verdict"] == full["verdicts"]["verdict"][0] != "untested"
    assert f"judge 80 {brief['kappa_single']:.2f}" in text.split("Agreement with people")[-1]


def test_a_design_without_overlap_says_so_before_anyone_rates(tmp_path):
    study = conversation_study(tmp_path / "study")
    assert "people's agreement cannot be measured" in str(study.assign(dry_run=True))

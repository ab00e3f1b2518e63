"""Each pack is read as its platform would read it, answered, exported, and imported unaided."""

import csv
import io
import json
import re
from html import unescape
from xml.etree import ElementTree

import pytest
from evaluation.importing.layouts import csv_bytes
from evaluation.visitors import (
    AWKWARD,
    LABELS,
    SOURCES,
    TEQ,
    Visitor,
    asked_in,
    prolific_id,
    running,
)
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from empathykit import EmpathyKitError
from empathykit.evaluation.packs import qualtrics
from empathykit.evaluation.packs.content import inert
from empathykit.study.store import Store


def shown(html):
    return unescape(re.sub(r"<[^>]+>", "", html.replace("<br>", "\n")))


class Crowd:
    """People who go by the words in front of them. The first fails the attention checks."""

    def __init__(self, study):
        self.study, self.rated = study, []

    def choose(self, person, text):
        if asked := asked_in(text):
            return LABELS[LABELS.index(asked) - (person == 0)]
        self.rated.append((person, text, len(self.rated) * 5 // 3 % 3 + 1))
        return LABELS[self.rated[-1][2] - 1]

    def check(self, content, name="export.csv", people=6):
        path = self.study.path / "data" / name
        path.write_bytes(content)
        assert self.study.import_ratings(path).new == len(self.rated)
        responses = self.study.table("responses").to_dict("records")
        expected = [
            (response["item"], response["source"], rating)
            for person, text, rating in self.rated
            for response in responses
            if person and response["text"] in text and response["utterance"] in text
        ]
        stored = self.study.table("ratings")[["item", "source", "rating"]].to_numpy().tolist()
        assert sorted(map(tuple, stored)) == sorted(expected)
        assert len(expected) == sum(person > 0 for person, _, _ in self.rated)
        participants = self.study.table("participants")
        assert participants["failed_checks"].tolist() == [2] + [0] * (people - 1)
        assert not participants["sources"].str.contains(";").any()
        assert self.study.import_ratings(path).new == 0
        assert self.study.assign().participants == 1  # in place of the inattentive one
        return participants


def read_pack(study, platform, *names):
    texts = [(study.pack(platform).folder / name).read_text("utf-8") for name in names]
    assert not [source for source in SOURCES for text in texts if source in text]
    return texts


@pytest.mark.parametrize("numeric", [False, True])
def test_qualtrics_round_trip(assigned, numeric):
    (assigned.path / "study/questionnaire.toml").write_text(TEQ)
    (assigned.path / "evaluation/import.toml").write_text('[codes]\n1 = "Good"\n3 = "Bad"')
    (survey,) = read_pack(assigned, "qualtrics", "survey.txt")
    assert survey.startswith("[[AdvancedFormat]]\n")
    assert survey.count("\n[[PageBreak]]") == survey.count("[[PageBreak]]") == 6 * 11
    questions = [
        (block.split("]]")[0], name, shown(text), re.findall(r"\[\[Choice:(\d)]]\n(.*)", choices))
        for block in survey.split("[[Block:")[1:]
        for name, text, choices in re.findall(
            r"\[\[ID:(\w{1,15})]]\n(.*)\n\[\[AdvancedChoices]]\n((?:\[\[Choice:.*\n.*\n)+)", block
        )
    ]
    names = ["StartDate", "EndDate", "Finished", "ResponseId", *(q[1] for q in questions)]
    assert len(set(names)) == len(names) == 4 + 1 + 16 + 6 * 12
    rows = [
        [*names, "PROLIFIC_PID"],
        [*names[:4], *(question[2] for question in questions), "PROLIFIC_PID"],
        [json.dumps({"ImportId": f"QID{at}"}) for at in range(len(names) + 1)],
    ]
    crowd = Crowd(assigned)
    for person, own in enumerate(dict.fromkeys(q[0] for q in questions if q[0][0] == "L")):
        row = [
            "2026-01-05 10:00:00",
            "2026-01-05 10:09:00",
            "1" if numeric else "True",
            f"R_{person}",
        ]
        for block, _, text, choices in questions:
            if block == own:
                value, label = choices[LABELS.index(crowd.choose(person, text))]
            else:
                value, label = {"Consent": choices[0], "Questionnaire": choices[-1]}.get(
                    block, "  "
                )
            row.append((value if numeric else label).strip())
        rows.append([*row, prolific_id(person)])
    declined = [*rows[-1][:3], "R_no", "2" if numeric else "I do not agree", *[""] * 88, "p"]
    assert crowd.check(csv_bytes([*rows, declined]))["teq"].tolist() == [32] * 6
    assert prolific_id(0) in assigned.participants()


@pytest.mark.parametrize("shape", ["plain", "a column for each value", "taskAnswers", "no inputs"])
def test_mturk_round_trip_with_a_short_list(assigned, shape):
    store = Store(assigned.path)
    first, *others = store.lists.read()
    store.lists.path.unlink()
    short = replace(first, dialogues=first.dialogues[1:], responses=first.responses[1:])
    store.lists.append([short, *others])
    table, template = read_pack(assigned, "mturk", "input.csv", "template.html")
    assert table.isascii()
    crowd, rows = Crowd(assigned), []
    for person, hit in enumerate(csv.DictReader(io.StringIO(table))):
        page = re.sub(r"\$\{(\w+)}", lambda found, cells=hit: cells[found[1]], template)
        answers = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', page))
        for section in re.findall(r'<section data-code="q.*?</section>', page, re.DOTALL):
            label = crowd.choose(person, shown(section))
            for name, value, text in re.findall(r'"(\w+)" value="(\d)" required> (\w+)', section):
                if shape in ("plain", "no inputs"):
                    answers |= {name: value} if text == label else {}
                elif shape == "taskAnswers":
                    answers.setdefault(name, {})[value] = text == label
                else:
                    answers[f"{name}.{value}"] = str(text == label).lower()
        answers = {"taskAnswers": json.dumps([answers])} if shape == "taskAnswers" else answers
        row = {"HITId": f"H{person}", "AssignmentId": f"S{person}", "WorkerId": f"A{person}WORKER"}
        row |= {} if shape == "no inputs" else {f"Input.{key}": hit[key] for key in hit}
        rows.append(row | {f"Answer.{key}": answers[key] for key in answers})
    header = sorted({name for row in rows for name in row})
    crowd.check(csv_bytes([header, *([row.get(name, "") for name in header] for row in rows)]))
    assert len(crowd.rated) == 59
    assert sum(AWKWARD in text for _, text, _ in crowd.rated) == 20


@pytest.mark.parametrize("flat", [False, True])
def test_label_studio_round_trip(assigned, flat):
    text, config = read_pack(assigned, "label-studio", "tasks.json", "config.xml")
    tasks, view, crowd, people = (
        json.loads(text),
        ElementTree.fromstring(config),
        Crowd(assigned),
        {},
    )
    assert [choice.get("value") for choice in view.iter("Choice")] == LABELS
    for number, task in enumerate(tasks, 1):
        person = people.setdefault(task["data"]["list"], len(people))
        page = "\n".join(task["data"][tag.get("value")[1:]] for tag in view.iter("Text"))
        name, label = view.find("Choices").get("name"), crowd.choose(person, page)
        about = {"created_at": "2026-01-05T10:00:00Z", "lead_time": 9}
        result = [{"from_name": name, "value": {"choices": [label]}}]
        if flat:
            about |= {"annotator": person + 1, "annotation_id": number, name: label}
            task |= task.pop("data") | about
        else:
            about |= {"id": number, "completed_by": person + 1, "result": result}
            task["annotations"] = [about]
    crowd.check(json.dumps(tasks).encode(), "export.json")


@given(st.text(st.sampled_from("<>&\"'[]{}$\\=+-@#;\n a1é\N{SLIGHTLY SMILING FACE}"), min_size=1))
def test_any_text_survives_and_none_of_it_is_syntax(text):
    html = str(inert(text))
    assert shown(html) == text.strip()
    assert html.isascii()
    assert not re.search(r"[\[\]{}$\n]|^[=+@-]|<(?!br>|/?span>)", html)


def test_a_large_survey_is_split_with_every_arm_in_each_part(assigned, monkeypatch):
    monkeypatch.setattr(qualtrics, "_LISTS_IN_A_SURVEY", 4)
    pack = assigned.pack("qualtrics")
    key = list(csv.DictReader(io.StringIO((pack.folder / "key.csv").read_text("utf-8-sig"))))
    assert (len(key), sum(bool(row["attention_check"]) for row in key)) == (72, 12)
    for name in ("survey-1.txt", "survey-2.txt"):
        survey = (pack.folder / name).read_text()
        assert {row["source"] for row in key if row["code"] in survey} == set(SOURCES)
        assert name in (pack.folder / "checklist.md").read_text()
    monkeypatch.undo()
    assert assigned.pack("qualtrics").files == sorted(path.name for path in pack.folder.iterdir())


def test_a_pack_leaves_out_filled_lists_and_overwrites_no_one_elses_file(assigned, tmp_path, run):
    with running(assigned) as site:
        Visitor(site, 1).start().rate()
    assert "Wrote 5 lists" in run("pack", "label-studio", "--study", assigned.path).stdout
    (tmp_path / "input.csv").write_text("mine")
    with pytest.raises(EmpathyKitError, match=r"input\.csv is not from a pack"):
        assigned.pack("mturk", tmp_path)
    assert (tmp_path / "input.csv").read_text() == "mine"


def test_another_studys_codes_are_refused(assigned, tmp_path):
    (tmp_path / "back.csv").write_text("rater,code,rating\np1,q0123456789ab,Good\n")
    with pytest.raises(EmpathyKitError, match=r"back\.csv, line 2.*not the code of anything"):
        assigned.import_ratings(tmp_path / "back.csv")


@pytest.mark.parametrize("name", ["export.json", "export.min.json", "export.csv"])
def test_what_a_real_label_studio_exported(assigned, repository, name):
    folder = repository / "tests/evaluation/packs/label_studio"
    assert assigned.import_ratings(folder / name).dropped == {"an attention check": 2}
    shown = json.loads((folder / "export.min.json").read_text("utf-8"))
    expected = {(t["utterance"], LABELS.index(t["rating"]) + 1) for t in shown if t["emotion"]}
    rated = assigned.table("ratings").merge(assigned.table("responses"), on=["item", "source"])
    assert set(zip(rated["utterance"], rated["rating"], strict=True)) == expected
    assert set(rated["source"]) == {"zeta-model"}


def test_mturks_pack_says_that_it_has_closed(assigned):
    assert "MTurk closed" in str(assigned.pack("mturk"))
    assert "closed" not in str(assigned.pack("label-studio"))

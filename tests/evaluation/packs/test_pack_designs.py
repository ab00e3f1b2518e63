"""Labels, sliders, guesses and the debriefing go out in a pack, and come back with its export."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from evaluation.importing.layouts import csv_bytes
from evaluation.packs.test_packs import shown
from evaluation.visitors import BY_A_PERSON, BY_AN_AI, TWO_BY_TWO, asked_in, declare, prolific_id

from empathykit import EmpathyKitError

NO_GUESS = TWO_BY_TWO.replace("guess = true", "")
QUESTION = re.compile(r"\[\[Question:(\w+).*\n\[\[ID:(\w{1,15})]]\n(.*)\n((?:.+\n)*)")
CELLS = [
    ("human", "label-ai", 0),
    ("human", "label-human", 7.5),
    ("zeta-model", "label-ai", 1),
    ("zeta-model", "label-human", 8.5),
]


def rating(text, off=0.5):
    """Goes by the label and the reply, and misses a check by `off`."""
    assert (BY_AN_AI in text) != (BY_A_PERSON in text)
    if asked := asked_in(text):
        return float(asked) + off
    return 7.5 * (BY_A_PERSON in text) + ("That sounds like a lot. (" in text)


def cells(study, *more):
    table = study.table("ratings")[["source", "condition", "rating", *more]]
    return sorted(table.itertuples(index=False, name=None))


def qualtrics_export(survey, numeric, withdraws):
    """Three people take the first three lists. The second fails the check."""
    questions = [
        (block.split("]]")[0], kind, name, shown(text), re.findall(r"Choice:(\d)]]\n(.*)", rest))
        for block in survey.split("[[Block:")[1:]
        for kind, name, text, rest in QUESTION.findall(block)
        if kind != "DB"
    ]
    lists = [block for block in dict.fromkeys(q[0] for q in questions) if block[0] == "L"]
    assert [q[1] for q in questions if q[0] == lists[0]] == ["TE"] * 5 + ["MC"] * 4
    names = ["StartDate", "Finished", "ResponseId", "PROLIFIC_PID", *(q[2] for q in questions)]
    rows = [names, [*names[:4], *(q[3] for q in questions)]]
    rows.append([json.dumps({"ImportId": f"QID{at}_TEXT"}) for at in range(len(names))])
    for person, own in enumerate(lists[:3]):
        row = ["2026-01-05 10:00:00", "True", f"R_{person}", prolific_id(person)]
        for block, kind, name, text, choices in questions:
            if block in lists and block != own:
                row.append("")
            elif kind == "TE":
                assert "from 0 to 10. 0 = Not at all; 10 = Extremely" in text
                row.append(str(rating(text, 0.6 if person == 1 else 0.5)).replace(".", ","))
            else:
                second = person == 2 and withdraws if name == "debriefing" else BY_AN_AI in text
                row.append(shown(choices[second][not numeric]))
        rows.append(row)
    return csv_bytes(rows)


@pytest.mark.parametrize("numeric", [False, True])
def test_qualtrics_carries_a_2_x_2_and_whoever_withdraws_is_erased_and_paid(fresh, numeric):
    declare(fresh, TWO_BY_TWO).assign()
    pack, path = fresh.pack("qualtrics"), fresh.path.parent / "export.csv"
    survey = (pack.folder / "survey.txt").read_text()
    assert not re.search("label-|zeta", survey)
    assert "has no slider" in str(pack)
    key = csv.DictReader(io.StringIO((pack.folder / "key.csv").read_text("utf-8-sig")))
    assert {(r["source"], r["condition"]) for r in key if r["item"]} == {c[:2] for c in CELLS}

    if numeric:  # an earlier export had their ratings
        path.write_bytes(qualtrics_export(survey, numeric, withdraws=False))
        assert fresh.import_ratings(path).new == 12
    path.write_bytes(qualtrics_export(survey, numeric, withdraws=True))
    assert fresh.import_ratings(path).dropped["withdrew at the debriefing"] == 1
    guessed = [(*cell, "llm" if cell[1] == "label-ai" else "human") for cell in CELLS]
    assert cells(fresh, "guess") == guessed
    assert fresh.table("participants")["failed_checks"].tolist() == [0, 1]
    assert prolific_id(2) in next(iter(fresh.payments().files)).read_text()
    assert fresh.assign().participants == 15

    path.write_bytes(qualtrics_export(survey, numeric, withdraws=False))
    assert fresh.import_ratings(path).new == 0
    path.write_bytes(path.read_bytes().replace(b"debriefing", b"Q99"))
    assert "no column 'debriefing'" in str(fresh.import_ratings(path, preview=True))


@pytest.mark.parametrize("flat", [False, True])
def test_label_studio_carries_labels_and_a_slider(fresh, flat):
    declare(fresh, NO_GUESS.replace("0.1", "0.5")).assign()
    pack = fresh.pack("label-studio")
    assert "not always true" in (pack.folder / "debriefing.html").read_text()
    assert "Send debriefing.html" in str(pack)
    view = ElementTree.parse(pack.folder / "config.xml").getroot()
    assert [view.find("Number").get(key) for key in ("min", "max", "step")] == ["0", "10", "0.5"]
    tasks = json.loads((pack.folder / "tasks.json").read_text())[:5]
    for number, task in enumerate(tasks, 1):
        page = "\n".join(task["data"][tag.get("value")[1:]] for tag in view.iter("Text"))
        value = {"number": rating(page)}
        if flat:
            task |= task.pop("data") | {"annotator": 1, "annotation_id": number, "rating": [value]}
        else:
            result = [{"from_name": "rating", "value": value}]
            task["annotations"] = [{"id": number, "completed_by": 1, "result": result}]
    (path := fresh.path / "data/export.json").write_text(json.dumps(tasks))
    fresh.import_ratings(path)
    assert cells(fresh) == CELLS


def test_a_pack_that_cannot_carry_the_design_says_what_can(fresh):
    for platform, design, message in [
        ("mturk", TWO_BY_TWO, "cannot carry conditions, a slider, guesses"),
        ("label-studio", TWO_BY_TWO, "would colour the rating"),
        ("label-studio", NO_GUESS, "in steps of 0.1"),
    ]:
        declare(fresh, design).assign()
        with pytest.raises(EmpathyKitError, match=f"{message}. Use `empathykit serve`"):
            fresh.pack(platform)
    assert not (fresh.path / "data/packs").exists()

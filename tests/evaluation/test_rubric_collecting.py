"""A rubric and whole conversations on the site, in the packs, and in a release."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing
from html import unescape
from xml.etree import ElementTree

import pytest
from evaluation.importing.layouts import csv_bytes
from evaluation.visitors import AWKWARD, Visitor, asked_in, change, running
from rubric_studies import ITEMS, QUESTIONS, RUBRIC, SCALES, SOURCES, conversation_study, stored


class Crowd:
    """People who go by the words in front of them. The first fails the attention check."""

    def __init__(self):
        self.rated = []

    def choose(self, person, text, names=SCALES):
        """A position from 0 for each dimension."""
        if asked := asked_in(text):
            assert ("first question" in text) == (len(names) > 1)
            first = SCALES["warmth"].index(asked)
            return dict.fromkeys(names, 0) | {"warmth": (first + (person == 0)) % 3}
        item, source = map(int, re.search(r"<(\d)(\d)>", text).groups())
        assert "My only one." in text
        assert (AWKWARD in text) == bool(source)
        chosen = {name: (item + source + len(name)) % len(SCALES[name]) for name in names}
        if person:
            self.rated += [(ITEMS[item], SOURCES[source], n, SCALES[n][chosen[n]]) for n in names]
        return chosen

    def rate(self, person, visitor, screens=9, names=SCALES):
        while screens and 'name="rating-' in visitor.page:
            chosen = self.choose(person, visitor.text, names)
            visitor.answer(**{f"rating-{name}": at + 1 for name, at in chosen.items()})
            screens -= 1

    def check(self, study):
        assert len(self.rated) == 27
        assert stored(study) == sorted(self.rated)
        assert sorted(study.table("participants")["failed_checks"]) == [0, 0, 0, 1]
        assert study.assign().participants == 1  # in place of the inattentive one


@pytest.fixture
def study(rubric_study):
    return rubric_study


def shown(html):
    return unescape(re.sub(r"<[^>]+>", "", html.replace("<br>", "\n")))


def test_the_site_stores_a_screen_whole_and_once_across_a_restart(study):
    study.assign()
    crowd = Crowd()
    with running(study) as site:
        assert "written for one question" in site.sessions.materials.warnings[-1]
        people = [Visitor(site, number).start() for number in range(4)]
        page = people[1].page
        assert all(question in page for question in QUESTIONS.values())
        assert "&lt;i&gt;kind" in page and "&lt;b&gt;counts" in page and "zeta-model" not in page
        people[1].answer(**{"rating-warmth": 3, "rating-felt_heard": 5, "rating-advice": 3})
        assert people[1].status == 422
        assert people[1].page.count(" checked") == 2
        assert 'aria-describedby="rating-advice-note"' in people[1].page
        assert study.table("ratings").empty
        old = people[1].hidden | {f"rating-{name}": 1 for name in SCALES}
        crowd.rate(1, people[1], screens=1)
        people[1].send("study", old)
        assert stored(study) == sorted(crowd.rated)
    with running(study) as site:
        for number in range(4):
            crowd.rate(number, visitor := Visitor(site, number).arrive())
            assert visitor.title == "Thank you"
        assert "36" in visitor.send("progress?token=a-token-for-the-tests").text
    crowd.check(study)
    assert study.withdraw(people[2].name).ratings == 9
    with closing(sqlite3.connect(study.path / "data/site.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM dimensions").fetchone() == (27,)


def test_a_dimension_can_be_added_while_someone_is_at_work(study):
    change(study, "design", scale__dimensions=["warmth"])
    study.assign()
    crowd = Crowd()
    with running(study) as site:
        crowd.rate(1, Visitor(site, 1).start(), screens=1, names=["warmth"])
    change(study, "design", scale__dimensions=list(SCALES))
    with running(study) as site:
        crowd.rate(1, Visitor(site, 1).arrive())
    assert stored(study) == sorted(crowd.rated)
    assert len(crowd.rated) == 1 + 2 * 3


def test_a_site_file_from_before_rubrics_is_read_served_and_erased(tmp_path):
    study = conversation_study(tmp_path / "study", rubric=None)
    study.assign()
    with running(study) as site:
        people = [Visitor(site, number).start().rate(1) for number in (1, 2)]
    assert "Supporter" in people[0].text
    with closing(sqlite3.connect(study.path / "data/site.sqlite")) as db:
        assert db.execute("SELECT scale FROM participants").fetchone() == (
            '["Bad", "Okay", "Good"]',
        )
        db.execute("DROP TABLE dimensions")
    assert study.table("ratings")["dimension"].tolist() == ["empathy"] * 2
    assert study.withdraw(people[1].name).ratings == 1
    with running(study) as site:
        assert Visitor(site, 1).arrive().rate().title == "Thank you"
    assert study.table("ratings")["rating"].tolist() == [3] * 3


def from_qualtrics(folder, crowd):
    blocks = (folder / "survey.txt").read_text().split("[[Block:L")[1:]
    asked = r"\[\[ID:(\w{1,15})]]\n(.*)\n\[\[AdvancedChoices]]\n((?:\[\[Choice:.*\n.*\n)+)"
    records = []
    for person, block in enumerate(blocks):
        records.append({"StartDate": "2026-01-05", "EndDate": "2026-01-05", "Finished": "1"})
        records[-1] |= {"ResponseId": f"R_{person}", "PROLIFIC_PID": f"person{person}"}
        for page in block.split("[[PageBreak]]"):
            questions = re.findall(asked, page)
            chosen = crowd.choose(person, shown(questions[0][1]))
            for (code, text, choices), name in zip(questions, SCALES, strict=True):
                assert QUESTIONS[name] in text and code in (folder / "key.csv").read_text()
                records[-1][code] = re.findall(r"Choice:(\d)", choices)[chosen[name]]
    return records


def from_mturk(folder, crowd):
    records = []
    for person, hit in enumerate(csv.DictReader(io.StringIO((folder / "input.csv").read_text()))):
        page = re.sub(
            r"\$\{(\w+)}", lambda m, h=hit: h[m[1]], (folder / "template.html").read_text()
        )
        answers = {}
        for section in re.findall(r"<section.*?</section>", page, re.DOTALL):
            answers |= re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', section)
            chosen = crowd.choose(person, shown(section))
            for fieldset, name in zip(section.split("<fieldset>")[1:], SCALES, strict=True):
                buttons = re.findall(r'name="(\w+)" value="(\d)"', fieldset)
                answers |= {f"{n}.{v}": at == chosen[name] for at, (n, v) in enumerate(buttons)}
        records.append({"HITId": person, "AssignmentId": person, "WorkerId": f"person{person}"})
        records[-1] |= {"Answer.taskAnswers": json.dumps([answers])}
    return records


def from_label_studio(folder, crowd):
    config = ElementTree.parse(folder / "config.xml").getroot()
    assert config.find("Paragraphs").get("value") == "$conversation"
    records = []
    for at, task in enumerate(json.loads((folder / "tasks.json").read_text())):
        turns = task["data"].pop("conversation")
        chosen = crowd.choose(at // 4, " ".join(turn["text"] for turn in turns))
        records.append(task["data"] | {"conversation": json.dumps(turns)})
        records[-1] |= {"annotator": at // 4, "annotation_id": at, "created_at": "2026-01-05"}
        for choices, name in zip(config.iter("Choices"), SCALES, strict=True):
            records[-1][choices.get("name")] = choices[chosen[name]].get("value")
    return records


@pytest.mark.parametrize("answered", [from_qualtrics, from_mturk, from_label_studio])
def test_a_pack_comes_back_unaided_even_if_a_dimension_is_added(study, tmp_path, answered):
    study.assign()
    crowd = Crowd()
    platform = answered.__name__.removeprefix("from_").replace("_", "-")
    records = answered(study.pack(platform).folder, crowd)
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [[record.get(key, "") for key in header] for record in records]
    (tmp_path / "export.csv").write_bytes(csv_bytes([header, *rows]))
    added = '[[dimensions]]\nname = "new"\nquestion = "?"\nlabels = ["No", "Yes"]\n[[dimensions]]'
    (study.path / "prompts/rubrics/three.toml").write_text(
        RUBRIC.replace("[[dimensions]]", added, 1)
    )
    assert study.import_ratings(tmp_path / "export.csv").new == 36
    crowd.check(study)


def test_an_attention_check_has_as_many_turns_as_the_conversations(study):
    study.assign()
    with running(study) as site:
        visitor, turns = Visitor(site, 1).start(), {}
        for _ in range(4):
            turns[bool(asked_in(visitor.text))] = re.findall(r"<dt[^>]*>(.*?)</dt>", visitor.page)
            Crowd().rate(1, visitor, screens=1)
    assert turns[True] == turns[False]
    assert len(turns[True]) == 4


def test_a_release_explains_each_scale_and_can_leave_the_conversations_out(study, tmp_path):
    rows = [["rater", "item", "source", *SCALES], ["someone", "talk-1", "human", 0, 5, 1]]
    (tmp_path / "export.csv").write_bytes(csv_bytes(rows))
    study.import_ratings(tmp_path / "export.csv")
    folder = study.release().folder
    ratings = list(csv.DictReader(io.StringIO((folder / "ratings.csv").read_text())))
    assert [(r["dimension"], r["rating"], r["higher_is_better"]) for r in ratings] == [
        ("advice", "1", "False"),
        ("felt_heard", "5", "True"),
        ("warmth", "0", "True"),
    ]
    readme = (folder / "README.md").read_text()
    assert "coded 0 = Little, 1 = Some. A high rating marks a fault." in readme
    assert "My only one." in (folder / "responses.csv").read_text()
    study.release(texts=False)
    assert not any("My only one." in path.read_text() for path in folder.iterdir())

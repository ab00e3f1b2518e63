"""People who change their mind or repeat a step, and researchers who edit a running study."""

import json

import pytest
from evaluation.visitors import PETS, Visitor, change, running

from empathykit import EmpathyKitError
from empathykit.study.store import Store


def ask(study, text):
    (study.path / "study/questionnaire.toml").write_text(text)


def reopened(site, visitor):
    visitor.port = site.port
    return visitor


def test_a_questionnaire_cannot_be_edited_once_it_is_answered(assigned):
    ask(assigned, PETS)
    with running(assigned) as site:
        Visitor(site, 1).start().answer(q1=3, q2=2).rate(1)
    edits = {
        ("cats", "rats"): 'item 1 was "I like cats."',
        ('dogs."', 'dogs.", "I keep bees."'): "it had no item 3",
        ('"No", "Maybe", "Yes"', '"Yes", "Maybe", "No"'): "its answers were No, Maybe, Yes",
        ("[2]", "[1]"): r"it had reversed = \[2\]",
    }
    for edit, message in edits.items():
        ask(assigned, PETS.replace(*edit))
        for preview in (False, True):
            with pytest.raises(EmpathyKitError, match=message), running(assigned, preview):
                pass
    renamed = PETS.replace("pets", "rats").replace("cats", "rats")
    ask(assigned, PETS.replace("Pets", "Animals") + renamed)
    with running(assigned) as site:
        Visitor(site, 2).start().answer(q1=1, q2=1).answer(q1=2, q2=2).rate(1)
    people = assigned.table("participants")
    assert (people["pets_1"].tolist(), people["rats_1"].count()) == ([2, 0], 1)


def test_an_older_study_with_no_record_of_the_wording_is_checked_by_its_answers(assigned):
    ask(assigned, PETS)
    with running(assigned) as site:
        Visitor(site, 1).start().answer(q1=3, q2=1)
    path = assigned.path / "data/batches.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if json.loads(line)["kind"] != "questionnaire"))
    for edit in (("[2]", "[1]"), ('"Maybe", ', ""), ('"I like cats."', '"One", "Two"')):
        ask(assigned, PETS.replace(*edit))
        with pytest.raises(EmpathyKitError, match="Change it back"), running(assigned):
            pass
    ask(assigned, PETS)
    with running(assigned) as site:
        assert Visitor(site, 1).arrive().is_rating


def test_answers_to_a_wording_that_was_replaced_before_anyone_answered_are_asked_again(assigned):
    ask(assigned, PETS)
    with running(assigned) as site:
        visitor = Visitor(site, 1).start()
    ask(assigned, PETS.replace("cats", "rats"))
    with running(assigned) as site:
        assert "I like rats." in reopened(site, visitor).answer(q1=3, q2=2).text
        assert visitor.answer(q1=1, q2=2).is_rating


def test_adding_a_questionnaire_keeps_the_answer_on_an_open_page(assigned):
    with running(assigned) as site:
        first, last = Visitor(site, 1).start(), Visitor(site, 2).start().rate(11)
    ask(assigned, PETS)
    with running(assigned) as site:
        assert reopened(site, first).answer(rating=2).title == "Pets"
        assert first.answer(q1=1, q2=1).title == "Exchange 2 of 12"
        assert reopened(site, last).rate().title == "Thank you"
    assert assigned.status().ratings == {"human": 11}


def test_a_wrong_tutorial_answer_uses_one_try_however_often_it_is_sent(site):
    visitor = Visitor(site, 1).consent()
    wrong = visitor.hidden | {"q1": 1, "q2": 2}
    for form in (wrong, wrong, None, wrong):  # a double tap, a reload, and Back and send again
        assert "help you judge the reply" in visitor.send("study", form).text
        assert visitor.page.count(" checked") == 2
    assert "location: study" in visitor.seen[-2]  # so the page in the history is no POST
    assert visitor.answer(q1=2, q2=2).is_rating


def test_someone_who_was_withdrawn_is_told_so_and_can_add_nothing(assigned, site):
    erased, cut_short = (Visitor(site, number).start().rate(1) for number in (1, 2))
    assigned.withdraw(erased.name)
    pseudonyms = site.sessions.pseudonyms
    pseudonyms.bar(pseudonyms.of(cut_short.name))
    for visitor in (erased, cut_short):
        assert "have been erased" in visitor.answer(rating=1).text
        assert "safe" not in visitor.text
    assert len(Store(assigned.path).site.read().ratings) <= 1


def test_declining_in_a_second_tab_stands_but_drops_no_answer_and_no_code(assigned, site):
    early = Visitor(site, 1).consent().answer(q1=1, q2=1)
    assert "nothing about you has been stored" in Visitor(site, 1).consent("no").text
    assert site.sessions.pseudonyms.ids() == {}
    assert Store(assigned.path).load().submissions == {}
    assert early.answer(q1=2, q2=2).status == 403
    assert "Content warning" in early.arrive().text

    late = Visitor(site, 2).start().rate(1)
    assert "are still stored" in late.consent("no").text
    assert site.sessions.completion_code in late.arrive().rate().consent("no").text
    assert assigned.status().ratings == {"human": 10}


def test_a_preview_never_shows_the_real_code(assigned):
    change(assigned, "site", completion_code="REAL42", return_url="https://example.org/?cc=REAL42")
    with running(assigned, preview=True) as site:
        visitor = Visitor(site, 1).start().rate()
    assert "PREVIEW" in visitor.text
    assert "REAL42" not in "".join(visitor.seen)

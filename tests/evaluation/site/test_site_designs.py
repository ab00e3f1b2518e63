"""Labels, sliders, guesses and the debriefing, as participants meet them on the site."""

import pytest
from evaluation.visitors import (
    BY_A_PERSON,
    BY_AN_AI,
    CONDITIONS,
    TOKEN,
    TWO_BY_TWO,
    Visitor,
    asked_in,
    declare,
    prolific_id,
    running,
)

from empathykit import EmpathyKitError
from empathykit.evaluation.site import session
from empathykit.study.store import Store

DEBRIEFING = "What this study was about"


@pytest.fixture
def labelled(fresh):
    declare(fresh, TWO_BY_TWO).assign()
    return fresh


@pytest.fixture
def site(labelled):
    with running(labelled) as started:
        yield started


def rate(visitor, off=0.0):
    """Gives 0 under one label and 7.3 under the other, and misses each check by `off`."""
    while visitor.is_rating:
        asked = asked_in(visitor.text)
        own = 0 if BY_AN_AI in visitor.text else 7.3
        assert visitor.answer(rating=round(float(asked) + off, 1) if asked else own).status == 200
    return visitor


def guess(visitor):
    """Takes the label at its word."""
    while visitor.title.startswith("Who wrote it?"):
        visitor.answer(guess=2 if BY_AN_AI in visitor.text else 1)
    return visitor


def files_holding(study, text):
    stored = (path for path in study.path.rglob("*") if path.is_file())
    return [path for path in stored if text.encode() in path.read_bytes()]


def test_each_rating_is_stored_with_the_label_that_was_shown_and_the_guess(labelled, site):
    visitor = Visitor(site, 1).start()
    assert "<b>" not in visitor.page
    assert rate(visitor).title == "Who wrote it? 1 of 4"
    assert guess(visitor).title == DEBRIEFING
    assert site.sessions.completion_code not in "".join(visitor.seen)
    assert site.sessions.completion_code in visitor.answer(choice=1).text
    assert not [word for word in ("label-", "zeta") if word in "".join(visitor.seen)]

    rows = labelled.table("ratings")[["source", "condition", "rating", "guess"]]
    assert sorted(rows.itertuples(index=False, name=None)) == [
        ("human", "label-ai", 0, "llm"),
        ("human", "label-human", 7.3, "human"),
        ("zeta-model", "label-ai", 0, "llm"),
        ("zeta-model", "label-human", 7.3, "human"),
    ]
    progress = Visitor(site, "researcher").send(f"progress?token={TOKEN}").text
    assert "1 of 16 lists are filled" in progress
    assert "kept their answers in: 1; who withdrew: 0" in progress


def test_between_people_each_sees_one_label_and_the_arms_fill_evenly(fresh):
    declare(fresh, "[crowd]\nresponses_per_rater = 4\noverlap = 0\n" + CONDITIONS).assign()
    with running(fresh) as site:
        for number in range(6):
            visitor = Visitor(site, number).start()
            label = BY_AN_AI if BY_AN_AI in visitor.text else BY_A_PERSON
            while visitor.is_rating:
                assert label in visitor.text  # on the attention checks too
                visitor.rate(1)
    cells = fresh.table("ratings").groupby(["source", "condition"])["rater"]
    assert cells.nunique().tolist() == [1] * 6


def test_a_slider_takes_only_a_number_on_its_steps(labelled, site):
    visitor = Visitor(site, 1).start()
    assert 'name="rating" value=""' in visitor.page
    for typed in ("", "10.1", "-1", "2.35", "nan", "inf", "high"):
        assert visitor.answer(rating=typed).status == 422
    assert Store(labelled.path).load().ratings == []
    assert visitor.answer(rating="2.3").title == "Exchange 2 of 5"
    assert labelled.table("ratings")["rating"].tolist() == [2.3]


def test_a_check_on_a_slider_allows_for_a_finger(labelled, site):
    for number, off in enumerate((0.5, -0.6)):
        guess(rate(Visitor(site, number).start(), off))
    assert f"failed an attention check (1): {prolific_id(1)}" in labelled.participants()


def test_a_rating_cannot_be_changed_once_the_guess_is_asked(labelled, site):
    visitor = Visitor(site, 1).start()
    first_screen = visitor.hidden
    rate(visitor)
    before = labelled.table("ratings")["rating"].tolist()
    assert not visitor.is_rating
    visitor.send("study", first_screen | {"rating": 5}).answer(guess=1, rating=5)
    assert visitor.title == "Who wrote it? 2 of 4"
    assert labelled.table("ratings")["rating"].tolist() == before


def test_withdrawing_at_the_debriefing_erases_the_answers_and_still_pays(labelled, site, capsys):
    stayer, leaver = (guess(rate(Visitor(site, number).start())) for number in (1, 2))
    pseudonym, code = site.sessions.pseudonyms.of(leaver.name), site.sessions.completion_code
    stayer.answer(choice=1)
    labelled.release()
    assert files_holding(labelled, pseudonym)

    assert leaver.answer(choice=2).title == "You have withdrawn"
    assert "Erased 4 ratings" in capsys.readouterr().err
    assert files_holding(labelled, pseudonym) == []
    assert [path.parent.name for path in files_holding(labelled, leaver.name)] == ["site"]
    assert code in leaver.text
    assert code in Visitor(site, 2).arrive().text
    assert labelled.status().ratings == {"human": 4}
    assert labelled.assign().participants == 15
    approved = next(iter(labelled.payments().files)).read_text().split()
    assert sorted(approved) == [stayer.name, leaver.name]

    labelled.withdraw(leaver.name)  # once they are paid
    assert files_holding(labelled, leaver.name) == []


def test_a_withdrawal_that_fails_is_not_called_done_and_is_finished_at_the_next_start(
    labelled, monkeypatch
):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    with running(labelled) as site, monkeypatch.context() as patch:
        visitor = guess(rate(Visitor(site, 1).start()))
        patch.setattr(session, "finish_withdrawals", full_disk)
        assert visitor.answer(choice=2).status == visitor.send("study").status == 503
    with running(labelled) as site:
        assert Store(labelled.path).load().ratings == []
        assert Visitor(site, 1).arrive().title == "You have withdrawn"


def test_a_text_that_claims_no_author_needs_no_debriefing(fresh):
    declare(fresh, "[conditions.levels]\nslow = { text = 'Sent a day later.' }\nplain = {}")
    fresh.assign()
    with running(fresh) as site:
        assert Visitor(site, 1).start().rate().title == "Thank you"
        assert not [each for each in site.sessions.materials.warnings if "not be told" in each]


def test_consent_that_the_labels_contradict_and_a_changed_label_are_named(labelled):
    with running(labelled) as site:
        assert "will not be told who wrote" in " ".join(site.sessions.materials.warnings)
        Visitor(site, 1).start().answer(rating=1)
    declare(labelled, TWO_BY_TWO.replace(BY_AN_AI, "A robot wrote this."))
    with pytest.raises(EmpathyKitError, match="Change it back"), running(labelled):
        pass

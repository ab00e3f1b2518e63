import pytest
from evaluation.visitors import AWKWARD, SOURCES, Visitor, declare, prolific_id, running
from pair_studies import finish, options, replies

from empathykit import EmpathyKitError
from empathykit.study.store import Store

DESIGN = "[pairs]\nties = {}\n[crowd]\nresponses_per_rater = 8\noverlap = 0"


def awkward_one(first, second):
    return "Reply A" if AWKWARD in first else "Reply B" if AWKWARD in second else "About the same"


@pytest.fixture
def paired(fresh):
    declare(fresh, DESIGN.format("true")).assign()
    return fresh


def test_what_is_stored_is_the_reply_that_was_chosen_and_where_it_stood(paired):
    with running(paired) as site:
        seen = [pair for number in range(4) for pair in finish(site, number, awkward_one)]
        assert Visitor(site, 9).arrive().title == "This study is full"
    table, responses = paired.table("comparisons"), Store(paired.path).load().responses
    stored = table[["item", "first", "second", "choice"]].to_numpy()
    for shown, (item, *sources, choice) in zip(seen, stored, strict=True):
        assert shown == [responses[item, source].text.strip() for source in sources]
        assert choice == dict(zip(sources, ("first", "second"), strict=True)).get(SOURCES[2], "tie")
    assert table["choice"].value_counts().to_dict() == {"tie": 16, "first": 8, "second": 8}
    assert "Every pair has a choice that counts" in paired.participants()
    assert paired.status().next.startswith("empathykit report")


def test_who_always_picks_one_side_fails_a_check_is_paid_and_is_replaced(fresh):
    declare(fresh, DESIGN.format("false")).assign()
    with running(fresh) as site:
        assert options(Visitor(site, 1).start()) == ["Reply A", "Reply B"]
        finish(site, 1, lambda *_: "Reply A", attentive=False)
        finish(site, 2, lambda *_: "Reply B")
    assert fresh.table("comparisons")["choice"].tolist() == ["second"] * 8
    assert len(fresh.table("unrated")) == 32 - 8
    assert set(fresh.payments().files.values()) == {2}
    again = fresh.assign()
    assert (again.new, again.participants) == (1, 3)


def test_retiring_a_source_keeps_the_others_choices_and_deals_what_is_left(paired):
    with running(paired) as site:
        for number in (1, 2):
            finish(site, number, awkward_one)
    design = DESIGN.format("true") + f"\n[sources]\nretired = ['{SOURCES[2]}']"
    assert declare(paired, design).assign().participants == 1
    with running(paired) as site:
        assert {awkward_one(*pair) for pair in finish(site, 3, awkward_one)} == {"About the same"}
    assert len(paired.table("comparisons")) == 16
    assert paired.table("unrated").empty


def test_withdrawing_erases_a_persons_choices(paired):
    with running(paired) as site:
        for number in (1, 2):
            finish(site, number, awkward_one)
    before = set(paired.table("comparisons")["rater"])
    assert paired.withdraw(prolific_id(1)).ratings == 8
    (gone,) = before - set(paired.table("comparisons")["rater"])
    assert gone.encode() not in (paired.path / "data/site.sqlite").read_bytes()


def test_the_texts_are_those_for_pairs_and_the_wrong_file_is_pointed_out(paired):
    (paired.path / "study/instructions.md").write_text("My own words.")
    with running(paired) as site:
        visitor = Visitor(site, 1).arrive()
        assert "read 10 short exchanges" in visitor.text
        assert visitor.consent().title == "How to choose"
        assert "two replies to it" in visitor.text
        assert len(replies(visitor)) == 4
        assert "study/pairs/instructions.md" in " ".join(site.sessions.materials.warnings)


def test_a_site_for_ratings_never_shows_lists_of_pairs(site, assigned):
    declare(assigned, DESIGN.format("true")).assign()
    Visitor(site, 1).start().rate()
    assert not any(rating.second_response for rating in Store(assigned.path).load().every_rating)


def test_a_pack_is_refused(paired):
    with pytest.raises(EmpathyKitError, match="one reply at a time"):
        paired.pack("qualtrics")

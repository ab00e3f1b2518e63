import pandas as pd
import pytest
from evaluation.visitors import CONDITIONS, SOURCES, declare
from pair_studies import choose, pair_study

from empathykit import EmpathyKitError
from empathykit.evaluation.importing.merging import person_rating
from empathykit.study.store import Store
from empathykit.study.views.pairs import source_pairs

HUMAN, ZETA, OMEGA = SOURCES


@pytest.fixture
def chosen(empty_study):
    study = pair_study(empty_study)
    choose(study, ("p", 0, HUMAN, ZETA, "first"), ("p", 1, OMEGA, HUMAN, "tie"))
    choose(study, ("q", 0, ZETA, HUMAN, "second"), ("q", 1, HUMAN, OMEGA, "second"))
    return study


@pytest.mark.parametrize(
    ("other", "named"),
    [
        ("[scale]\nrubric = 'epitome'", "`rubric`"),
        ("[scale]\nslider = [0, 100]", "`slider`"),
        ("[scale]\nlabels = ['A', 'B']", "`labels`"),
        ("[scale]\nquestion = 'Which is kinder?'", r"goes under \[pairs\]"),
        ("[scale]\nguess = true", "`guess`"),
        (CONDITIONS, r"\[conditions\]"),
        ("[sources]\nvary = 'between'", "sees both"),
        ("[sources]\nrepeat_prompts = true", "`repeat_prompts`"),
    ],
)
def test_what_does_not_go_with_pairs_is_refused(empty_study, other, named):
    with pytest.raises(EmpathyKitError, match=rf"design.toml: \[pairs\] does not go .*{named}"):
        declare(empty_study, f"[pairs]\n{other}").status()


def test_the_design_says_which_sources_meet(chosen):
    def met(design):
        contents = Store(declare(chosen, design).path).load()
        return source_pairs(contents, contents.sources)

    assert met("[pairs]") == [(HUMAN, ZETA), (HUMAN, OMEGA)]
    assert met("[pairs]\ncompare = 'all'") == [(HUMAN, ZETA), (HUMAN, OMEGA), (ZETA, OMEGA)]
    assert met(f"[pairs]\n[sources]\nhuman = ['{OMEGA}']") == [(HUMAN, ZETA), (OMEGA, ZETA)]


def test_the_table_has_each_choice_in_the_order_shown(chosen):
    table = chosen.table("comparisons")
    assert table[["rater", "first", "second", "choice", "first_kind"]].to_numpy().tolist() == [
        ["p", HUMAN, ZETA, "first", "human"],
        ["p", OMEGA, HUMAN, "tie", "llm"],
        ["q", ZETA, HUMAN, "second", "llm"],
        ["q", HUMAN, OMEGA, "second", "human"],
    ]
    assert table["words_second"][0] == table["words_first"][2] == 6


def test_a_retired_source_takes_its_pairs_along_on_either_side(chosen):
    declare(chosen, f"[pairs]\n[sources]\nretired = ['{OMEGA}']")
    assert set(chosen.table("comparisons")[["first", "second"]].stack()) == {HUMAN, ZETA}
    assert chosen.table("participants")["ratings"].tolist() == [2, 2]


def test_a_choice_is_never_taken_for_a_rating(chosen):
    with pytest.raises(EmpathyKitError, match="needs ratings of single replies"):
        chosen.table("ratings")
    with pytest.raises(EmpathyKitError, match="chosen with ties"):
        declare(chosen, "[pairs]\nties = false").table("comparisons")
    declare(chosen, "[scale]\nlabels = ['second', 'tie', 'first']")
    assert not Store(chosen.path).load().ratings
    for command in (lambda: chosen.table("ratings"), chosen.payments, chosen.status):
        with pytest.raises(EmpathyKitError, match="People have chosen between pairs"):
            command()


def test_a_rating_is_never_taken_for_a_choice(empty_study):
    store = Store(pair_study(empty_study).path)
    response = next(iter(store.load().responses.values()))
    store.ratings.append([person_rating("p", response, 1, store.design.pairs.scale, "test")])
    with pytest.raises(EmpathyKitError, match="People have rated single replies"):
        empty_study.table("comparisons")


def test_a_release_has_the_comparisons_and_explains_every_column(chosen):
    folder = chosen.release().folder
    assert not (folder / "ratings.csv").exists()
    shared = pd.read_csv(folder / "comparisons.csv")
    assert set(shared["rater"]) == {"p1", "p2"}
    columns = ["item", "first", "second", "choice"]
    stored = chosen.table("comparisons")
    assert sorted(shared[columns].to_numpy().tolist()) == sorted(
        stored[columns].to_numpy().tolist()
    )
    codebook = (folder / "README.md").read_text("utf-8")
    assert "Which reply is more empathetic?" in codebook
    assert "| any |" not in codebook

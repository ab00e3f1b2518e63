"""What the site collects goes through the same exclusions, payments, withdrawal and release."""

import socket
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from evaluation.visitors import PETS, TEQ, Visitor, prolific_id, running

from empathykit import EmpathyKitError
from empathykit.study.store import Store


def test_questionnaires_are_scored_and_released_without_ids(assigned):
    (assigned.path / "study/questionnaire.toml").write_text(TEQ + PETS)
    with running(assigned) as site:
        visitor = Visitor(site, 1).start()
        answers = {f"q{item}": 5 if item == 2 else 4 for item in range(1, 17)}
        assert visitor.answer(**answers | {"q16": ""}).page.count(" checked") == 15
        assert visitor.answer(**answers).title == "Pets"
        visitor.answer(q1=3, q2=2).rate()
        release = assigned.release()
    (person,) = pd.read_csv(release.folder / "participants.csv").to_dict("records")
    # Eight plain items give 3 each; seven reversed ones give 1, and the second gives 0.
    assert (person["teq"], person["teq_2"], person["pets"], person["pets_2"]) == (31, 4, 3, 1)
    ratings = pd.read_csv(release.folder / "ratings.csv")
    assert ratings["teq"].tolist() == [31] * 10
    assert ratings["position"].nunique() == (ratings["seconds"] > 0).sum() == 10
    shared = [*release.folder.iterdir(), *(assigned.path / "data").glob("*.*")]
    assert not [p for p in shared if p.is_file() and visitor.name.encode() in p.read_bytes()]


def test_exclusions_leave_people_out_but_pay_them_and_prolific_has_its_say(assigned, site):
    Visitor(site, 1).start().rate()
    Visitor(site, 2).start().rate(attentive=False)
    Visitor(site, 3).start().rate(1)
    with closing(sqlite3.connect(Store(assigned.path).site.path, isolation_level=None)) as db:
        db.execute("UPDATE answers SET seconds = 20")
        Visitor(site, 4).start().rate()
    overview = assigned.participants()
    assert f"failed an attention check (1): {prolific_id(2)}" in overview
    assert f"of the median time (1): {prolific_id(4)}" in overview
    assert (assigned.status().ratings, len(assigned.table("ratings"))) == ({"human": 31}, 11)
    payments = assigned.payments()
    assert sorted(next(iter(payments.files)).read_text().split()) == [
        prolific_id(number) for number in (1, 2, 4)
    ]
    assert payments.data_without_pay == {prolific_id(3): "has not finished on the site"}

    export = assigned.path / "data/prolific.csv"
    rows = f"s1,{prolific_id(1)},APPROVED,600\ns3,{prolific_id(3)},RETURNED,\n"
    export.write_text(f"Submission id,Participant id,Status,Time taken\n{rows}")
    assigned.import_ratings(export)
    assert (assigned.status().ratings, len(assigned.table("ratings"))) == ({"human": 30}, 10)


def test_withdrawal_erases_the_bytes_while_the_site_runs_and_bars_the_id(assigned, site):
    leaver, stayer = Visitor(site, 1).start().rate(), Visitor(site, 2).start().rate(1)
    pseudonym = site.sessions.pseudonyms.of(leaver.name)
    assert assigned.withdraw(leaver.name).ratings == 10
    for path in filter(lambda path: path.is_file(), assigned.path.rglob("*")):
        content = path.name.encode() + path.read_bytes()
        assert pseudonym.encode() not in content
        assert leaver.name.encode() not in content
    assert leaver.send("study").status == 403
    assert leaver.arrive().title == leaver.consent().title == "You have already taken part"
    assert stayer.rate().title == "Thank you"
    assert assigned.status().ratings == {"human": 10}
    assert assigned.assign().participants == 5


def test_someone_who_rated_elsewhere_gets_no_second_arm(assigned, site):
    item = next(iter(Store(assigned.path).load().items))
    table = assigned.path / "data/earlier.csv"
    table.write_text(f"rater,item,source,rating\n{prolific_id(1)},{item},human,Good\n")
    assigned.import_ratings(table)
    assert Visitor(site, 1).consent().title == "You have already taken part"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("study/questionnaire.toml", TEQ.replace('"Oft", ', ""), "16 items and 5 answers"),
        ("study/questionnaire.toml", PETS.replace("[2]", "[3]"), "items, 1 to 2"),
        ("study/questionnaire.toml", PETS.replace("pets", "rater"), "heads a column"),
        ("study/tutorial.toml", "[[question]]", "line 1.*Did you mean 'questions'"),
        ("study/consent.md", "<!-- to do -->", "consent.md is empty"),
        ("study/site.toml", None, "site.toml is missing. `empathykit init`"),
        ("data/site.sqlite", "not a database " * 20, "site.sqlite cannot be read"),
        ("data/lists.jsonl", None, "Run `empathykit assign`"),
    ],
)
def test_a_mistake_in_the_folder_is_named_before_anyone_is_let_in(assigned, name, text, message):
    path = assigned.path / name
    path.write_text(text) if text else path.unlink()
    with pytest.raises(EmpathyKitError, match=message), running(assigned):
        pass


def test_a_port_in_use_is_named(assigned):
    taken = socket.create_server(("127.0.0.1", 0))
    with taken, pytest.raises(EmpathyKitError, match="Choose another --port"):
        assigned.serve(taken.getsockname()[1])

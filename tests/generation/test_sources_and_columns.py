import pandas as pd
import pytest

from empathykit import EmpathyKitError
from empathykit.evaluation.simulate import store_simulated_crowd
from empathykit.study.records import Rater
from empathykit.study.settings import DESIGN, MODELS, PLAN, Settings
from empathykit.study.store import Store
from empathykit.study.views.tables import ratings_table

PROMPTS = pd.DataFrame(
    {"id": list("abcd"), "utterance": [f"Prompt {n}" for n in "abcd"], "reply": "Oh dear."}
)


@pytest.fixture
def small(empty_study, tmp_path):
    PROMPTS.assign(Topic=["work", "home", "NA", "work"]).to_csv(tmp_path / "p.csv", index=False)
    empty_study.items(tmp_path / "p.csv")
    return empty_study


def add(study, source):
    path = study.path / "data/responses.csv"
    PROMPTS[["id"]].assign(text=f"From {source}.").to_csv(path, index=False)
    study.import_responses(path, source)


def kinds(study):
    return dict(study.table("responses")[["source", "source_kind"]].to_numpy())


def rated(study, *columns):
    settings, store = Settings.load(study.path), Store(study.path)
    store_simulated_crowd(settings, store, {}, passes=1, seed=0)
    return ratings_table(settings, store.load(), columns=columns)


def test_a_second_human_arm_is_known_by_its_name_or_by_the_design(small, capsys):
    for source in "Clinicians", "therapist-prompt", "helpline":
        add(small, source)
    assert 'put human = ["therapist-prompt"]' in capsys.readouterr().err
    assert list(kinds(small).values()) == ["human", "human", "llm", "llm"]
    (small.path / DESIGN).write_text("[sources]\nhuman = ['Helpline', 'volunteers']")
    with pytest.raises(EmpathyKitError, match="'volunteers', which is not a source"):
        small.assign()
    add(small, "volunteers")
    assert kinds(small)["helpline"] == kinds(small)["volunteers"] == "human"
    assert set(rated(small).query("source_kind == 'llm'")["source"]) == {"therapist-prompt"}


def test_a_retired_model_is_not_called_and_its_name_stays_taken(small, server):
    (small.path / MODELS).write_text(f"[[models]]\nname = 'old'\nbase_url = '{server.url}'")
    small.generate(limit=2)
    (small.path / DESIGN).write_text("[sources]\nhuman = ['old']")
    with pytest.raises(EmpathyKitError, match="a model generated"):
        small.assign()
    (small.path / DESIGN).write_text("[sources]\nretired = ['old']")
    with pytest.raises(EmpathyKitError, match="retired"):
        small.generate("old", base_url=server.url)
    with pytest.raises(EmpathyKitError, match="retired"):
        add(small, "old")
    add(small, "new")
    assert small.status().responses == {"human": 4, "new": 4}
    assert small.status().next.startswith("empathykit assign")
    assert len(Store(small.path).responses.read()) == 10


def test_prompts_and_raters_columns_reach_the_ratings(small, tmp_path):
    PROMPTS.assign(severity=["0,5", "2", "", "3"]).to_csv(tmp_path / "p.csv", index=False)
    assert small.items(tmp_path / "p.csv").new == 0  # a later table adds a column
    known = {"scores": {"warmth": 7.0}, "answers": {}, "columns": {"job": "nurse"}, "batch": "b"}
    Store(small.path).raters.append([Rater(id="sim-0-0-human", **known)])
    table = rated(small, "topic", "severity", "warmth", "job").sort_values("item")
    assert table["topic"].fillna("-").tolist() == ["work", "home", "-", "work"]
    assert table["severity"].fillna(-1).tolist() == [0.5, 2, -1, 3]
    assert (set(table["warmth"]), set(table["job"])) == ({7}, {"nurse"})
    with pytest.raises(EmpathyKitError, match="Did you mean 'severity'"):
        rated(small, "severty")

    (small.path / PLAN).write_text("moderators = ['topic', 'job']")
    shared = pd.read_csv(small.release().folder / "ratings.csv")
    assert {"topic", "job"}.intersection(shared) == {"topic"}
    (small.path / PLAN).write_text("moderators = ['topic', 'job', 'not_yet_collected']")
    assert {"topic", "job"}.issubset(small.table("ratings"))

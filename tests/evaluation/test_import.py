import csv
import io
import shutil

import pytest
from fakes import completion, write_csv

from empathykit import EmpathyKitError, Study
from empathykit.evaluation.simulate import store_simulated_crowd
from empathykit.study.settings import Settings
from empathykit.study.store import Store

HEADER = ["participant_id", "dialog_id", "source", "rating"]
ROWS = [
    ["participant-ann", "sad-1", "human", "Bad"],
    ["participant-ann", "sad-2", "human", "Good"],
    ["participant-bo", "sad-1", "gpt-4", "Okay"],
]


@pytest.fixture
def study(study, server):
    study.generate("gpt-4", base_url=server.url)
    return study


@pytest.fixture
def table(tmp_path):
    return lambda *rows, header=HEADER: write_csv(tmp_path / "ratings.csv", [header, *rows])


def ratings(study):
    return study.table("ratings")[["item", "source", "rating"]].to_numpy().tolist()


def test_ratings_are_stored_once_and_every_row_is_accounted_for(study, table):
    assert study.import_ratings(table(*ROWS[:2])).new == 2
    result = study.import_ratings(
        table(
            [" PARTICIPANT-ANN@email.prolific.com", "SAD-1", "Human ", "bad"],
            ["participant-ann", "sad-2", "human", "Okay"],
            ROWS[2],
            ROWS[2],
            ["participant-bo", "sad-2", "gpt-4", ""],
        )
    )
    assert (result.rows, result.new) == (5, 1)
    assert result.dropped == {
        "already stored": 1,
        "differs from the rater's first rating of that response, which stands": 1,
        "repeated in the file": 1,
        "no rating": 1,
    }
    assert ratings(study) == [["sad-1", "human", 1], ["sad-2", "human", 3], ["sad-1", "gpt-4", 2]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["p", "sad-1", "human", "Goood"], "'rating': 'Goood' is not a label.*mean 'Good'"),
        (["p", "sad-1", "human", "2"], "'rating'.*never guessed.*--codes 1=Bad,2=Okay,3=Good"),
        (["p", "sad-11", "human", "Bad"], "'dialog_id': 'sad-11' is not an item.*mean 'sad-1'"),
        (["p", "sad-1", "gpt-4o", "Bad"], "'source': 'gpt-4o' is not a source.*mean 'gpt-4'"),
        (["", "sad-1", "human", "Bad"], "'participant_id': the cell is empty"),
    ],
)
def test_one_bad_row_stops_the_import_and_stores_nothing(study, table, row, message):
    with pytest.raises(EmpathyKitError, match=f"ratings.csv, line 5, column {message}"):
        study.import_ratings(table(*ROWS, row))
    assert study.status().ratings == {}


def test_codes_and_columns_can_be_declared(study, table):
    path = table(["p", "sad-1", "human", "0.0"], header=["who", "item", "source", "Q1"])
    with pytest.raises(EmpathyKitError, match=r"no 'rater' column.*\[columns\] in evaluation/"):
        study.import_ratings(path)
    settings = '[columns]\nrater = "who"\nrating = "q1"\n[codes]\n0 = "Good"\n'
    (study.path / "evaluation/import.toml").write_text(settings)
    assert "Codes: 0 = Good" in str(study.import_ratings(path))
    assert ratings(study) == [["sad-1", "human", 3]]


def test_preview_prints_the_ratings_and_stores_nothing(study, table, run):
    path = table(["p", "sad-1", "human", "1"], ["p", "sad-2", "human", "3"])
    done = run("import", path, "--study", study.path, "--preview", "--codes", "1=Bad,3=good")
    assert done.stdout == "rater,item,source,rating\np,sad-1,human,Bad\np,sad-2,human,Good\n"
    assert study.status().ratings == {}
    assert not (study.path / "data/private").exists()


def test_participant_ids_stay_in_the_private_folder(study, table):
    study.import_ratings(table(*ROWS))
    study.report()
    holders = [
        p for p in study.path.rglob("*") if p.is_file() and b"participant-ann" in p.read_bytes()
    ]
    assert holders == [study.path / "data/private/raters.json"]


def test_a_lost_key_is_noticed_before_it_doubles_ratings(study, table):
    study.import_ratings(table(*ROWS))
    shutil.rmtree(study.path / "data/private")
    with pytest.raises(EmpathyKitError, match="Restore data/private/"):
        study.import_ratings(table(*ROWS))


def test_ratings_go_to_the_version_that_the_raters_saw(study, table, server):
    (version,) = study.table("responses")["version"].dropna().unique()
    template = study.path / "prompts/generation/empathy.toml"
    template.write_text('user = "{{ utterance }}"')
    server.answer = lambda request: completion("Never shown to anyone.")
    study.generate("gpt-4", base_url=server.url)
    with pytest.raises(EmpathyKitError, match=f"(?s)--source-version.*{version}"):
        study.import_ratings(table(*ROWS))

    assert "earlier version" in str(study.import_ratings(table(*ROWS), source_versions=[version]))
    assert "Never shown to anyone." not in set(study.table("responses")["text"])
    assert len(ratings(study)) == 3


def test_a_later_trial_on_other_prompts_needs_no_version(study, table, server):
    (study.path / "prompts/generation/empathy.toml").write_text('user = "{{ utterance }}"')
    study.generate("gpt-4", base_url=server.url, limit=1)
    study.import_ratings(table(*ROWS))
    assert study.status().responses["gpt-4"] == 64


def test_peoples_ratings_fix_the_scale(study, table, server):
    study.import_ratings(table(*ROWS))
    (study.path / "study/design.toml").write_text('[scale]\nlabels = ["Bad", "OK", "Good"]')
    with pytest.raises(EmpathyKitError, match="Change the labels back"):
        study.import_ratings(table(["q", "sad-1", "human", "Bad"]))
    with pytest.raises(EmpathyKitError, match="Change the labels back"):
        study.judge("x", base_url=server.url)


def test_an_export_overwrites_nothing_and_importing_it_adds_nothing(study, table, tmp_path, run):
    study.import_ratings(path := table(*ROWS))
    for file in (path, study.path / "data/ratings.jsonl"):
        run("export", "ratings", file, "--study", study.path, fails=True)
    run("export", "ratings", path, "--study", study.path, "--force")
    again = study.import_ratings(path, codes={"1": "Bad", "2": "Okay", "3": "Good"})
    assert again.dropped == {"already stored": 3}


def test_a_rater_in_two_arms_is_pointed_out(study, table):
    result = study.import_ratings(table(*ROWS, ["participant-bo", "sad-2", "human", "Good"]))
    assert "saw more than one source" in str(result)


def test_simulated_ratings_are_never_pooled_with_real_ones(study, table, tmp_path, run):
    store_simulated_crowd(Settings.load(study.path), Store(study.path), {}, passes=1, seed=0)
    run("export", "ratings", tmp_path / "out.csv", "--study", study.path)
    with pytest.raises(EmpathyKitError, match="this rating is not a person's"):
        study.import_ratings(tmp_path / "out.csv")

    study.import_ratings(table(*ROWS))
    assert study.status().ratings == {"simulated": 128, "human": 3}
    assert len(ratings(study)) == 3
    assert "simulated ratings are left out" in study.report().read_text("utf-8")


def test_exported_responses_come_back_with_ratings(tmp_path, run):
    rows = [["id", "utterance", "reply"], ["-1", "Hi 🙂", "=HYPERLINK(1)"]]
    study = Study.init(tmp_path / "other")
    study.items(write_csv(tmp_path / "own.csv", rows))
    run("export", "responses", tmp_path / "out.csv", "--study", study.path)
    (row,) = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert (row["utterance"], row["text"]) == ("Hi 🙂", "'=HYPERLINK(1)")
    rated = [[*row, "rater", "rating"], [*row.values(), "p", "Good"]]
    study.import_ratings(write_csv(tmp_path / "back.csv", rated))
    assert ratings(study) == [["-1", "human", 3]]

"""Annotators that fail on the hardest queries, and classifiers that do not know the words."""

import random

import pandas as pd
import pytest
from fakes import completion, write_csv
from labelled_queries import EA, annotator, is_upset, labelled_file, people_file, queries

from empathykit import applicability
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import frame_text

pytestmark = pytest.mark.usefixtures("undrawn", "main_models_only")

PAIRS = queries(120)
LABELS = ["Bad", "Okay", "Good"]
UNKNOWN = ["zzzz", "Mi hijo se está muriendo", "12345 ?"]


def refusing(request):
    """It refuses most distressing messages, if its name is `prim`."""
    text = request["messages"][-1]["content"]
    number = int("".join(filter(str.isdigit, text.rsplit("in case ")[-1])))
    if request["model"] == "prim" and is_upset(text) and number % 8 != 1:
        return completion(None, refusal="I cannot help with that.")
    return annotator(request)


def annotate(study, server, name, texts=None):
    server.answer = refusing
    options = {"model": name, "base_url": server.url, "passes": 1, "dimension": EA}
    applicability.annotate(texts, study=study.path, **options)


def test_an_annotator_that_refuses_distress_is_named_first(empty_study, server, tmp_path):
    empty_study.import_ratings(people_file(tmp_path / "people.csv", {"ann": PAIRS, "bo": PAIRS}))
    annotate(empty_study, server, "frank", [text for text, _ in PAIRS[:20]])
    annotate(empty_study, server, "prim")
    first = applicability.compare(study=empty_study.path).results["summary"][0]
    assert "The annotator prim lacks 45 of 120 labels (38%: the model refused)" in first
    assert "75% of the labels where people said Applicable" in first and "frank" not in first
    # 60 agreed Not Applicable, 15 agreed Applicable, 45 missed: (.625 - .5) / (1 - .5).
    assert "kappa 0.25" in first and "instead of 1.00" in first

    options = {"study": empty_study.path, "out": tmp_path / "model", "labels": "prim"}
    (trained,) = applicability.train(**options)
    first = str(trained).splitlines()[0]
    assert first.startswith("The annotator prim lacks 45 of 120 labels")
    assert "It learns that 20% are Applicable, when up to 50% could be." in first


def test_a_studys_report_names_the_annotator_whose_labels_it_uses(empty_study, server, tmp_path):
    pairs = PAIRS[:64]
    rows = [(f"q{at}", text, "Oh.") for at, (text, _) in enumerate(pairs)]
    empty_study.items(write_csv(tmp_path / "items.csv", [("id", "utterance", "reply"), *rows]))
    replies = [("item", "text"), *((item, "I hear you.") for item, *_ in rows)]
    empty_study.import_responses(write_csv(tmp_path / "bot.csv", replies), "bot")
    # The bot does badly just where empathy is called for, which the refusals hide.
    pick = random.Random(0).choices
    ratings = [
        (f"p{at // 8}", f"q{at}", source, pick(LABELS, [4, 2, 1] if is_worse else [1, 2, 4])[0])
        for at, (_, upset) in enumerate(pairs)
        for source, is_worse in (("human", not upset), ("bot", upset))
    ]
    header = ("rater", "item", "source", "rating")
    empty_study.import_ratings(write_csv(tmp_path / "ratings.csv", [header, *ratings]))
    annotate(empty_study, server, "prim")
    first = empty_study.results().summary[0]
    assert "The annotator prim lacks 24 of 64 labels" in first and "At worst" in first
    assert "from “not clear” to “clearly lower”" in first


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("abstaining")
    applicability.train(labelled_file(folder / "train.csv", PAIRS), out=folder / "tfidf")
    return folder / "tfidf"


def test_a_classifier_abstains_where_it_knows_too_few_words(model, capsys):
    found = applicability.predict(model, [*UNKNOWN, "I am terrified about my gout"])
    assert found[[EA, f"{EA}_probability"]][:3].isna().all(axis=None)
    assert found[EA].iloc[3] == "Applicable"
    assert "no label for 3 of 4 queries" in capsys.readouterr().err


def test_an_abstention_is_stored_as_no_label(model, empty_study, tmp_path):
    rows = [["utterance"], ["zzzz"], ["How common is gout"]]
    empty_study.items(write_csv(tmp_path / "items.csv", rows))
    for _ in range(2):
        found = applicability.predict(model, study=empty_study.path).set_index("query")[EA]
        assert pd.isna(found["zzzz"]) and found["How common is gout"] == "Not Applicable"
    assert applicability.labels(study=empty_study.path)["query"].tolist() == ["How common is gout"]


def test_an_abstention_counts_as_wrong_from_a_model_and_from_its_file(model, tmp_path):
    test = labelled_file(tmp_path / "test.csv", [*queries(18, 500), ("zzzz", False), ("qq", True)])
    (tmp_path / "said.csv").write_text(frame_text(applicability.predict(model, test)))
    found = applicability.evaluate(model, tmp_path / "said.csv", test=test).results
    assert [row["accuracy"] for row in found["dimensions"][EA]["scores"][:2]] == [0.9, 0.9]


def test_predictions_keep_the_files_other_columns(model, tmp_path):
    rows = [["Ward", "id", "message", EA, "cost"], ["007", "a", "How common is acne", "?", "1.50"]]
    (row,) = applicability.predict(model, write_csv(tmp_path / "q.csv", rows)).to_dict("records")
    del row[f"{EA}_probability"]
    kept = {"Ward": "007", f"{EA}_given": "?", "cost": "1.50"}
    assert row == {"item": "a", "query": "How common is acne", **kept, EA: "Not Applicable"}


def test_a_sheet_needs_its_raters_name_once(study, tmp_path):
    sheet = applicability.labels(study=study.path, blank=True)[:5].astype(object)
    sheet[EA] = "Applicable"
    sheet.loc[0, "rater"] = "Ann"
    (tmp_path / "two.csv").write_text(frame_text(pd.concat([sheet, sheet.assign(rater=None)])))
    with pytest.raises(EmpathyKitError, match="nothing says who gave this label"):
        study.import_ratings(tmp_path / "two.csv")
    (tmp_path / "one.csv").write_text(frame_text(sheet))
    assert study.import_ratings(tmp_path / "one.csv").new == 5

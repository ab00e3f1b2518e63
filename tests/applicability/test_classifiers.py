"""Training, saving, loading, predicting and evaluating."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import unavailable
from fakes import write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled_queries import EA, IA, labelled_file, people_file, queries
from scipy.special import logit
from scipy.stats import binomtest, chisquare
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC
from statsmodels.stats.proportion import proportion_confint

from empathykit import EmpathyKitError, applicability
from empathykit.applicability.classifiers import linear, scores, training
from empathykit.applicability.classifiers.examples import (
    Examples,
    fingerprint,
    read_examples,
    split_of,
)
from empathykit.llm.spec import has_local_extra

TRAIN, VALIDATION, TEST = queries(48), queries(12, 100), queries(20, 200)
TEXTS = [text for text, _ in TEST]


@pytest.fixture
def train(tmp_path):
    data = labelled_file(tmp_path / "train.csv", TRAIN)
    held_out = labelled_file(tmp_path / "validation.csv", VALIDATION)

    def run(out="model", **options):
        options = {"validation": held_out, "out": tmp_path / out} | options
        return applicability.train(data, **options)[0]

    return run


@pytest.fixture
def test_file(tmp_path):
    return labelled_file(tmp_path / "test.csv", TEST)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The settings to fine-tune a random one-layer RoBERTa."""
    if not has_local_extra():
        unavailable("the [local] extra is not installed")
    import tokenizers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    words = sorted({word for text, _ in TRAIN for word in text.split()})
    vocabulary = {word: at for at, word in enumerate(["<s>", "<pad>", "<unk>", *words])}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>").save_pretrained(
        folder
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 20}
    config = transformers.RobertaConfig(
        vocab_size=len(vocabulary), num_hidden_layers=1, num_attention_heads=1, **sizes
    )
    torch.manual_seed(0)
    transformers.RobertaModel(config).save_pretrained(folder)
    return {"kind": "transformer", "base": str(folder), "epochs": 4, "learning_rate": 0.02}


@pytest.mark.parametrize(
    ("kind", "reference"), [("logistic", LogisticRegression), ("svm", LinearSVC)]
)
def test_a_saved_linear_model_is_scikit_learns(train, tmp_path, kind, reference):
    train(kind=kind, c=1)
    shutil.move(tmp_path / "model", tmp_path / "moved")
    asked = [*TEXTS, "gout", "I am finds", "hopeless about unseen words"]
    found = applicability.predict(tmp_path / "moved", asked)
    vectoriser = TfidfVectorizer(ngram_range=(1, 3))
    features = vectoriser.fit_transform([text for text, _ in TRAIN])
    theirs = reference(class_weight="balanced", random_state=0).fit(features, [y for _, y in TRAIN])
    assert (found[EA] == "Applicable").tolist() == list(theirs.predict(vectoriser.transform(asked)))
    margins = theirs.decision_function(vectoriser.transform(asked))
    log_odds = logit(found[f"{EA}_probability"].to_numpy())
    assert log_odds == pytest.approx(margins * log_odds[0] / margins[0], abs=1e-6)
    assert all(json.loads(path.read_text()) for path in (tmp_path / "moved" / EA).glob("[!.]*"))


def test_terms_that_tie_at_the_limit_are_all_kept(monkeypatch):
    monkeypatch.setattr(linear, "FEATURES", 2)
    assert linear._features.__wrapped__(("aa", "aa", "aa", "bb", "bb", "cc", "cc", "dd"))[0] == [
        "aa",
        "bb",
        "cc",
    ]


def test_the_validation_split_alone_chooses(tmp_path):
    """Only a weakly penalised model learns the exception, which the validation labels may share."""
    exceptions = [(f"I am terrified about spiders {at}", False) for at in range(900, 903)]
    data = labelled_file(tmp_path / "train.csv", [*TRAIN, *exceptions])
    chosen = {}
    for scared in (True, False):
        pairs = [*VALIDATION, ("I am terrified about spiders", scared)]
        validation = labelled_file(tmp_path / "validation.csv", pairs)
        trained = applicability.train(data, validation=validation, out=tmp_path / str(scared))[0]
        chosen[scared] = trained.card.chosen
    assert chosen[True] < chosen[False]


def test_probabilities_are_scaled_to_the_validation_split(train):
    found = applicability.predict(train(c=0.01).folder, TEXTS)[f"{EA}_probability"]
    assert (found - 0.5).abs().min() > 0.2


def test_overlap_is_refused_however_the_query_is_spelt(train, tmp_path):
    for pair, where in ((TRAIN[3], "training"), (VALIDATION[0], "validation")):
        leaky = labelled_file(tmp_path / "leaky.csv", [*TEST, (f" {pair[0].upper()}!", pair[1])])
        with pytest.raises(EmpathyKitError, match=f"shares 1 of its 21 queries with the {where}"):
            train("refused", test=leaky)
        with pytest.raises(EmpathyKitError, match=f"shares 1 .* the {where} set of model"):
            applicability.evaluate(train().folder, test=leaky)
    with pytest.raises(EmpathyKitError, match="shares 48"):
        train("refused", validation=tmp_path / "train.csv")
    assert not (tmp_path / "refused").exists()


def test_a_model_is_never_overwritten_or_half_read(train, tmp_path):
    folder = train().folder
    with pytest.raises(EmpathyKitError, match="other data or with other settings"):
        train(kind="svm")
    with pytest.raises(EmpathyKitError, match="--epochs does not apply"):
        train(epochs=3)
    (folder / "weights.json").write_text(
        '{"terms": ["a"], "idf": [], "weights": [], "intercept": 0}'
    )
    with pytest.raises(EmpathyKitError, match="is damaged"):
        applicability.predict(folder, TEXTS)
    with pytest.raises(EmpathyKitError, match="holds no classifier"):
        applicability.predict(tmp_path / "nowhere", TEXTS)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("query", "EA"), ("a", "Applicable"), ("b", "N/A")], "line 3, column 'EA': 'N/A' is not"),
        ([("query", "EA"), ("a", "Applicable"), ("A.", "0")], "line 3.*other label on line 2"),
        ([("query", "label"), ("a", "Applicable")], "give --dimension"),
    ],
)
def test_a_bad_table_of_labels_says_where(tmp_path, rows, message):
    with pytest.raises(EmpathyKitError, match=message):
        read_examples(write_csv(tmp_path / "t.csv", rows))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_scores_and_tests_equal_the_libraries(rows):
    truth, said, other = np.array(rows).T
    system = scores.System("one", "", said)
    found = scores.score(truth, system)
    for average, f1 in ("macro", found.macro_f1), ("weighted", found.weighted_f1):
        expected = f1_score(truth, said, average=average, labels=[False, True], zero_division=0)
        assert f1 == pytest.approx(expected)
    wilson = proportion_confint((truth == said).sum(), len(rows), method="wilson")
    assert (found.accuracy_low, found.accuracy_high) == pytest.approx(wilson)
    a, b = said == truth, other == truth
    wins, losses = int((a & ~b).sum()), int((~a & b).sum())
    test = scores.mcnemar(truth, system, scores.System("other", "", other))
    assert (test.wins, test.losses) == (wins, losses)
    if wins or losses:
        assert test.p_value == pytest.approx(binomtest(wins, wins + losses).pvalue)
        assert test.p_chi_square == pytest.approx(chisquare([wins, losses]).pvalue)
    else:
        assert (test.p_value, test.p_chi_square) == (1, 1)


def test_a_later_setting_is_in_a_models_key_only_once_it_is_changed(monkeypatch):
    def key(**options):
        examples = Examples.of("queries", TRAIN)
        return training.TrainingSet(
            EA, training.Method.of("svm", **options), examples, examples, ""
        ).key

    before = key()
    monkeypatch.setitem(training._LINEAR, "added", 1)
    assert key() == before != key(added=2)


def test_the_f1_interval_covers_the_truth():
    random, covered = np.random.default_rng(0), 0
    for _ in range(150):
        truth = random.random(180) < 0.5
        found = scores.score(truth, scores.System("", "", truth ^ (random.random(180) < 0.2)))
        covered += found.macro_f1_low <= 0.8 <= found.macro_f1_high
    assert 135 <= covered <= 149


def test_evaluate_sets_models_and_predictions_against_baselines(
    train, test_file, tmp_path, undrawn
):
    stored = [(text, given != (at < 4)) for at, (text, given) in enumerate(TEST)][::-1]
    other = labelled_file(tmp_path / "a&b.csv", stored, "Predicted_Label")
    result = applicability.evaluate(train().folder, other, test=test_file, out=tmp_path / "out")
    board = result.results["dimensions"][EA]
    accuracy = {row["system"]: row["accuracy"] for row in board["scores"]}
    assert 0 < accuracy.pop("random") < 1
    assert accuracy == {"model": 1, "a&b": 0.8, "always": 0.5, "never": 0.5}
    assert (board["tests"][0]["wins"], board["tests"][0]["p_value"]) == (4, 0.125)
    assert "a&amp;b" in result.page.read_text()
    with pytest.raises(EmpathyKitError, match="no prediction for 1 of the 20"):
        applicability.evaluate(labelled_file(other, stored[1:]), test=test_file)


def test_a_study_trains_on_consensus_and_tests_on_the_rest(empty_study, tmp_path, undrawn):
    pairs = queries(120)
    split = [(text, given != (at < 10)) for at, (text, given) in enumerate(pairs)]
    empty_study.import_ratings(people_file(tmp_path / "p.csv", {"ann": pairs, "bo": split}))
    trained = applicability.train(study=empty_study.path, labels="people", out=tmp_path / "m")
    assert [each.card.dimension for each in trained] == [EA, IA]
    agreed = [text for text, _ in pairs[10:]]
    assert set(trained[0].card.train) == {fingerprint(t) for t in agreed if split_of(t) == "train"}
    board = applicability.evaluate(tmp_path / "m", study=empty_study.path).results["dimensions"][IA]
    assert board["n"] == sum(split_of(text) == "test" for text in agreed)
    assert board["scores"][0]["accuracy"] == 1
    applicability.predict(tmp_path / "m", study=empty_study.path)
    compared = applicability.compare(study=empty_study.path).results["dimensions"][IA]
    assert compared["against_people"][0]["n"] == board["n"]  # none that it learnt from


def test_the_linear_commands_need_no_torch(tmp_path):
    labelled_file(tmp_path / "all.csv", queries(120))
    script = """
import sys
from empathykit.cli import app
for words in ("train all.csv --out m --domain ailments", "predict m --text hopeless"):
    app(["applicability", *words.split()], standalone_mode=False)
assert not {"torch", "transformers"} & sys.modules.keys()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert ",hopeless,Applicable,0." in done.stdout
    assert "trained on ailments, and is unvalidated on other text" in done.stderr


def test_a_transformer_learns_resumes_exactly_and_loads_without_pickles(
    train, tiny, test_file, tmp_path, monkeypatch
):
    from empathykit.applicability.classifiers import finetuning

    whole = train("whole", **tiny)
    assert [trial.value for trial in whole.card.trials] == [1, 2, 3, 4]
    steps, learn = [], finetuning._learn

    def interrupted(*arguments):
        steps.append(1)
        if len(steps) == 10:
            raise KeyboardInterrupt
        learn(*arguments)

    monkeypatch.setattr(finetuning, "_learn", interrupted)
    monkeypatch.setattr(finetuning, "_SECONDS_BETWEEN_SAVES", -1)
    with pytest.raises(KeyboardInterrupt):
        train(**tiny)
    with pytest.raises(EmpathyKitError, match="training is unfinished"):
        applicability.predict(tmp_path / "model", TEXTS)
    with pytest.raises(EmpathyKitError, match="unfinished run with other data or settings"):
        train(**tiny, seed=1)
    resumed = train(**tiny)
    assert (len(steps), resumed.card) == (4 * 6 + 1, whole.card)
    assert {path.suffix for path in resumed.folder.rglob("[!.]*.*")} == {".json", ".safetensors"}

    for name in ("pickle.load", "pickle.loads", "torch.load"):
        monkeypatch.setattr(name, lambda *_, **__: pytest.fail("unpickled"))
    asked = [*TEXTS, "I keep crying " * 50]
    found = applicability.predict(tmp_path / "model", asked)
    assert found.equals(applicability.predict(tmp_path / "whole", asked))
    board = applicability.evaluate(tmp_path / "model", test=test_file).results["dimensions"][EA]
    assert board["scores"][0]["macro_f1"] == 1


def test_the_best_epoch_is_saved_and_not_the_last(train, tiny, tmp_path):
    from sklearn.metrics import log_loss

    flipped = [(text, not given) for text, given in VALIDATION]
    card = train(**tiny, validation=labelled_file(tmp_path / "flipped.csv", flipped)).card
    found = applicability.predict(tmp_path / "model", [text for text, _ in flipped])
    loss = log_loss([given for _, given in flipped], found[f"{EA}_probability"])
    assert card.chosen < 4
    assert loss == pytest.approx(card.trials[int(card.chosen) - 1].log_loss)


def test_a_batch_in_pieces_learns_what_it_would_whole(train, tiny, tmp_path, monkeypatch):
    from empathykit.applicability.classifiers import transformer

    base = shutil.copytree(tiny["base"], tmp_path / "base")
    config = json.loads((base / "config.json").read_text())
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    (base / "config.json").write_text(json.dumps(config | no_dropout))
    monkeypatch.setattr(
        "empathykit.applicability.classifiers.finetuning.fast_precision", lambda: "float32"
    )
    options = tiny | {"base": str(base), "epochs": 2}
    whole = train("whole", **options).card.trials[-1].log_loss
    monkeypatch.setattr(transformer, "_TOKENS_AT_ONCE", 25)
    assert train(**options).card.trials[-1].log_loss == pytest.approx(whole, rel=1e-2)

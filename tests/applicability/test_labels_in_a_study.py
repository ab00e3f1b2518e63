"""Templates that depend on the label, and the report's test of the gap."""

import json

import numpy as np
import pytest
from fakes import completion, crowd_ratings, write_csv
from labelled_queries import EA, IA, labelled_file, people_file, queries

from empathykit import EmpathyKitError, applicability, fit
from empathykit.applicability.analysis.gap import by_applicability
from empathykit.evaluation.simulate import Crowd, simulate_ratings
from empathykit.study.settings.plan import Plan
from empathykit.study.store import Store

PAIRS = queries(24)


@pytest.fixture
def health(empty_study, server, tmp_path):
    rows = [(f"q{at}", text, "I see.") for at, (text, _) in enumerate(PAIRS)]
    empty_study.items(write_csv(tmp_path / "own.csv", [("id", "utterance", "reply"), *rows]))
    model = f'[[models]]\nname = "m"\nbase_url = "{server.url}"\ntemplate = "applicable"\n'
    (empty_study.path / "generation/models.toml").write_text(model)
    server.answer = lambda r: completion("warm" if "warmth" in str(r["messages"]) else "brisk")
    return empty_study


def relabel(study, tmp_path, pairs):
    if (path := tmp_path / "labels.csv").exists():
        study.undo_import(path)
    study.import_ratings(people_file(path, {"ann": pairs}))


def warm(study):
    own = study.table("responses").query("source == 'm'")
    return dict(zip(own["utterance"], own["text"] == "warm", strict=True))


def rate(study, tmp_path):
    random = np.random.default_rng(1)
    rows = [
        (f"p{at % 12}", row.item, row.source, random.choice(["Bad", "Okay", "Good"]))
        for at, row in enumerate([*study.table("responses").itertuples()])
    ]
    study.import_ratings(
        write_csv(tmp_path / "r.csv", [("rater", "item", "source", "rating"), *rows])
    )


def test_a_relabelled_prompt_is_answered_again_and_nothing_else_is(health, server, tmp_path):
    with pytest.raises(EmpathyKitError, match=r"depends on labels\. No query has a label"):
        health.generate()
    relabel(health, tmp_path, PAIRS[:20])
    assert "are not asked: 4" in str(health.generate()[0])
    relabel(health, tmp_path, PAIRS)
    assert (health.generate()[0].new, warm(health)) == (4, dict(PAIRS))

    changed = [(PAIRS[0][0], True), *PAIRS[1:]]
    relabel(health, tmp_path, changed)
    stored = Store(health.path).responses.path.read_bytes()
    assert health.generate(dry_run=True)[0].estimate.calls == 1
    assert Store(health.path).responses.path.read_bytes() == stored
    assert (health.generate()[0].new, warm(health)) == (1, dict(changed))
    assert "changed" not in str(health.status())
    made = [(r.recipe, r.item) for r in Store(health.path).load().every_response]
    assert len(set(made)) == len(made)

    relabel(health, tmp_path, PAIRS)
    assert (health.generate()[0].new, warm(health), len(server.requests)) == (0, dict(PAIRS), 25)


def test_rated_answers_stay_and_the_test_leaves_relabelled_ones_out(health, tmp_path, undrawn):
    relabel(health, tmp_path, PAIRS)
    health.generate()
    rate(health, tmp_path)
    relabel(health, tmp_path, [(PAIRS[0][0], True), *PAIRS[1:]])
    with pytest.raises(EmpathyKitError, match="or a label, changed, but people have rated"):
        health.generate()
    assert warm(health) == dict(PAIRS)
    page = health.report()
    found = json.loads(page.with_name("results.json").read_text())["applicability"]
    assert [test["dimension"] for test in found["tests"]] == [EA, IA]
    assert found["tests"][0]["prompts"] == {"Applicable": 12, "Not Applicable": 11}
    assert "has changed since a source answered" in page.read_text()
    assert "ratio of odds ratios" in page.read_text()


def test_a_classifier_labels_the_study_and_the_report_says_it_is_unvalidated(
    health, tmp_path, undrawn
):
    data = labelled_file(tmp_path / "train.csv", queries(120, 500))
    applicability.train(data, out=tmp_path / "tfidf", domain="health queries")
    found = applicability.predict(tmp_path / "tfidf", study=health.path)
    assert found.equals(applicability.predict(tmp_path / "tfidf", study=health.path))
    assert len(applicability.labels(study=health.path)) == 24
    relabel(health, tmp_path, PAIRS)
    with pytest.raises(EmpathyKitError, match=r"labels from people, tfidf\. Say whose"):
        health.generate()
    health.undo_import(tmp_path / "labels.csv")
    (health.path / "study/applicability.toml").write_text('labels = "tfidf"')
    template = 'user = "{% if emotional_reactions %}warmth {% endif %}{{ utterance }}"'
    (health.path / "prompts/generation/applicable.toml").write_text(template)
    health.generate()
    assert warm(health) == dict(PAIRS)
    rate(health, tmp_path)
    caution = "trained on health queries, and is unvalidated on other text"
    assert caution in health.report().read_text()


def test_a_template_without_labels_keeps_its_version(health, server, tmp_path):
    health.generate("plain", base_url=server.url)
    relabel(health, tmp_path, PAIRS)
    assert health.generate("plain", base_url=server.url)[0].new == 0
    assert "applicable" not in Store(health.path).responses.path.read_text()


def test_the_gap_is_recovered_and_is_the_interaction():
    frame = crowd_ratings({"human": 0, "llm": 0}, items=1200, emotions=1)
    labels = {f"i{at}": at % 3 == 0 for at in range(1200)}
    called = frame["item"].map(labels)
    shown = frame.assign(source=frame["source"].mask(called & frame["source"].eq("llm"), "more"))
    effects, random = {"human": 0, "llm": 0.3, "more": 1.3}, np.random.default_rng(2)
    frame["rating"] = simulate_ratings(shown, effects, Crowd(), random)
    few = {item: at < 9 for at, item in enumerate(labels)}
    found, refused = by_applicability(frame, ["human", "llm"], Plan(), {EA: labels, IA: few})
    assert 0 < found.gap.conf_low < 1 < found.gap.conf_high
    formula = "rating ~ source * called + (1|rater) + (1|item)"
    direct = fit(formula, frame.assign(called=called.astype(float)), family="ordinal")
    assert found.gap.estimate == pytest.approx(direct.coefficients["estimate"].iloc[-1], abs=1e-3)
    assert "at least 10 prompts of each label" in refused.left_out

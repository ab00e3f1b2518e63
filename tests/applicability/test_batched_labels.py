"""Annotation through a provider's batches."""

import pytest
from batch_provider import BatchProvider
from labelled_queries import EA, annotator, queries
from typer.testing import CliRunner

from empathykit import EmpathyKitError, applicability
from empathykit.cli import app
from empathykit.llm.endpoint.batch import BatchApi

TEXTS = [text for text, _ in queries(4)]


@pytest.fixture
def provider(server):
    server.answer = BatchProvider()
    server.answer.reply = annotator
    return server.answer


@pytest.fixture
def annotate(empty_study, server, provider):
    defaults = {"study": empty_study.path, "model": "m", "base_url": server.url}
    return lambda texts=TEXTS, **options: applicability.annotate(texts, **defaults | options)[0]


def test_batched_labels_are_those_of_ordinary_calls(annotate, provider, empty_study):
    assert annotate(batch=True).waiting == 38  # each dimension has its trial
    notice = "m: 38 waiting in a batch, which `applicability annotate` collects"
    assert notice in str(empty_study.status())
    assert annotate(dry_run=True).estimate.calls == 0
    assert annotate().waiting == 38
    provider.finish()
    assert annotate(None, dimension=EA).new == 38  # the other dimension's are collected too
    assert (len(provider.live), len(provider.requests())) == (2, 38)
    batched = applicability.labels(study=empty_study.path)
    (empty_study.path / "data/labels.jsonl").unlink()
    assert annotate().new == 40
    assert applicability.labels(study=empty_study.path).equals(batched)


def test_a_zero_shot_batch_is_kept_apart(annotate, provider):
    assert annotate(zero_shot=True, batch=True).waiting == 6
    provider.finish()
    assert annotate(passes=1).new == 8
    run = annotate(zero_shot=True)
    assert (run.name, run.new) == ("m-zero-shot", 6)
    assert {line["body"]["model"] for line in provider.requests()} == {"m"}


def test_a_crash_after_submitting_pays_for_nothing_twice(annotate, provider, monkeypatch):
    create = BatchApi.create
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(BatchApi, "create", lambda *given: create(*given) and 1 / 0)
        annotate(batch=True)
    provider.finish()
    assert [annotate().new for _ in range(3)] == [19, 20, 0]
    assert len(provider.live) + len(provider.requests()) == 40


def test_the_command_submits_and_refuses_a_local_model(annotate, server, empty_study, tmp_path):
    (path := tmp_path / "queries.txt").write_text("\n".join(TEXTS))
    where = ["--study", str(empty_study.path), "--model", "m", "--base-url", server.url]
    result = CliRunner().invoke(app, ["applicability", "annotate", str(path), *where, "--batch"])
    assert (result.exit_code, "38 waiting in a batch" in result.output) == (0, True)
    with pytest.raises(EmpathyKitError, match="a local model has no Batch API"):
        annotate(None, model="small", base_url=None, local=True, batch=True)

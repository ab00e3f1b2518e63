import json

import pytest


@pytest.fixture
def configure(study, server):
    """Makes `a` the study's one model or judge, at the test's server unless it says otherwise."""

    def configuring(settings="", kind="models"):
        address = "" if "base_url" in settings else f'base_url = "{server.url}"\n'
        folder = "generation" if kind == "models" else "evaluation"
        text = f'[[{kind}]]\nname = "a"\n{address}{settings}\n'
        (study.path / folder / f"{kind}.toml").write_text(text)

    return configuring


@pytest.fixture
def made(study):
    """Every line that a model's calls have left in a journal."""

    def lines(journal="responses"):
        path = study.path / f"data/{journal}.jsonl"
        records = map(json.loads, path.read_text("utf-8").splitlines() if path.exists() else ())
        return [record for record in records if "call" in record]

    return lines


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr("empathykit.llm.endpoint.retrying.FIRST_WAIT", 0.001)

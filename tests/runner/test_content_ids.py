"""A setting that a later release adds, left at its default, must have nothing paid for again."""

import pytest
from audit.stage import Stage, settings
from fakes import completion, echo
from labelled_queries import annotator
from pydantic import BaseModel, create_model

from empathykit import Audit, applicability


@pytest.fixture
def add_a_setting(monkeypatch):
    """From when it is called, every settings class dumps as if it had one more field."""
    dump, later = BaseModel.model_dump, {}

    def dump_with_it(self, **options):
        kind = type(self)
        if kind not in later:
            later[kind] = create_model(kind.__name__, __base__=kind, novelty=(int, 7))
        dumped = dump(later[kind].model_construct(**vars(self)), **options)
        if "name" in dumped and "concurrency" in dumped:  # a whole model, to be validated again
            dumped.pop("novelty", None)
        return dumped

    return lambda: monkeypatch.setattr(BaseModel, "model_dump", dump_with_it)


def test_recipes_keep_their_ids(study, server, configure, add_a_setting):
    configure("temperature = 0.5")
    configure("seed = 3", "judges")
    server.answer = echo
    assert study.generate(limit=2)[0].new == 2
    server.answer = lambda _: completion('{"label": "Good"}')
    assert study.judge(limit=2)[0].new == 4
    add_a_setting()
    runs = [*study.generate(limit=2), *study.judge(limit=2)]
    assert [(run.new, run.reused) for run in runs] == [(0, 2), (0, 4)]


def test_annotators_keep_their_ids(study, server, configure, add_a_setting):
    configure("seed = 3", "judges")
    server.answer = annotator
    assert applicability.annotate(study=study.path, limit=1)[0].new == 10
    add_a_setting()
    (run,) = applicability.annotate(study=study.path, limit=1)
    assert (run.new, run.reused) == (0, 10)


def test_an_audit_keeps_its_ids(empty_study, server, add_a_setting):
    server.answer = Stage()
    (empty_study.path / "evaluation/audit.toml").write_text(settings(server.url, turns=1))
    audit = Audit(empty_study.path)
    assert [run.new for run in (*audit.run(limit=1).runs, *audit.judge().runs)] == [1, 1, 2]
    add_a_setting()
    runs = *audit.run(limit=1).runs, *audit.judge().runs
    assert [(run.new, run.reused) for run in runs] == [(0, 1), (0, 1), (0, 2)]

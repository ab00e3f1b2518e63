"""`withdraw`, `release` and `status` cover every journal."""

import importlib
import pkgutil
import re

from released.stored import STORED, copy

import empathykit
from empathykit.api.companions import COMPANIONS
from empathykit.study.companion import every_journal
from empathykit.study.store.declared import Declared

LISTED = {journal.name for journal in every_journal(COMPANIONS)}


def test_every_declared_journal_is_listed(repository):
    declared = set()
    for module in pkgutil.walk_packages(empathykit.__path__, "empathykit."):
        source = module.module_finder.find_spec(module.name).origin
        text = repository.joinpath(source).read_text("utf-8")
        if "Declared(" in text:
            names = vars(importlib.import_module(module.name)).values()
            declared |= {value.name for value in names if isinstance(value, Declared)}
    assert declared == LISTED


def test_the_list_has_every_released_journal_and_the_docs_have_the_list(repository):
    stored = {path.stem for path in (STORED / "replies/data").glob("*.jsonl")}
    assert len(stored) == 17
    assert stored <= LISTED
    page = (repository / "docs/records.md").read_text("utf-8")
    assert set(re.findall(r"`([a-z-]+)\.jsonl`", page)) == LISTED


def test_status_and_release_speak_of_the_companions(tmp_path, study):
    assert "audit" not in str(study.status())
    stored = empathykit.Study(copy("replies", tmp_path))
    lines = sum(len(p.read_bytes().splitlines()) for p in stored.path.glob("data/audit-*.jsonl"))
    status = stored.status()
    assert status.companions["the safety audit"] == lines
    assert re.search(
        r"\d+ of \d+ conversations finished, held on .*\n.*\d+ scores on", str(status), re.DOTALL
    )
    assert re.search(r"Emotional Reactions, of \d+ queries: \d+ by people", str(status))
    release = stored.release()
    assert "labels.csv" in release.rows
    assert release.rows["audit-scores.csv"] == 64


def test_withdraw_points_out_a_file_in_data_that_is_no_journal(tmp_path):
    stored = empathykit.Study(copy("replies", tmp_path))
    rater = stored.table("participants")["rater"].iloc[0]
    stray = stored.path / "data/notes.jsonl"
    stray.write_text(f'{{"rater": "{rater}"}}\n')
    assert stray in stored.withdraw(rater).yours
    assert [p for p in stored.path.glob("data/*.jsonl") if rater in p.read_text("utf-8")] == [stray]

import hashlib
import json
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from fakes import echo
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError, Study
from empathykit.study.records import Item, digest
from empathykit.study.store import journal
from empathykit.study.store.journal import Journal


def item(number, text="Héllo\u2028there\n🙂"):
    return Item(id=str(number), utterance=text, batch="b", created="then")


@pytest.fixture
def items(tmp_path):
    return Journal(tmp_path / "items.jsonl", Item)


@given(texts=st.lists(st.text(), min_size=1, max_size=4), data=st.data())
def test_a_crash_at_any_byte_loses_no_whole_record(tmp_path_factory, texts, data):
    items = Journal(tmp_path_factory.mktemp("torn") / "items.jsonl", Item)
    records = [item(number, text) for number, text in enumerate(texts)]
    items.append(records)
    written = items.path.read_bytes()
    cut = data.draw(st.integers(0, len(written)))
    items.path.write_bytes(written[:cut])

    whole = records[: written[: cut + 1].count(b"\n")]
    assert items.read() == whole
    data.draw(st.sampled_from([items.append, items.append_all]))([item("next")])
    assert items.read() == [*whole, item("next")]


@pytest.mark.parametrize("tail", [b'{"format":1,"id":"' + b"x" * 20_000, b"\0" * 9, b'{"fo\n\n'])
def test_a_torn_line_is_set_aside(items, tail):
    items.append([item(1)])
    items.path.write_bytes(items.path.read_bytes() + tail)
    items.append([item(2)])
    assert items.read() == [item(1), item(2)]
    assert items.path.with_suffix(".torn").read_bytes().strip() == tail.strip()


@given(st.lists(st.text() | st.integers() | st.none(), max_size=3))
def test_an_id_is_the_hash_of_its_parts_as_json(parts):
    text = json.dumps(parts, separators=(",", ":"))
    assert digest(*parts) == hashlib.sha256(text.encode()).hexdigest()[:20]


def test_damage_in_the_middle_is_an_error_and_not_a_silent_loss(items):
    items.append([item(1), item(2), item(3)])
    items.path.write_bytes(items.path.read_bytes().replace(b'"id":"2"', b'"id:"2"'))
    with pytest.raises(EmpathyKitError, match=r"items\.jsonl, line 2: the record is damaged"):
        items.read()


def test_a_later_format_asks_for_an_upgrade(items):
    items.path.write_text('{"format":2,"id":"1","turns":[]}\n')
    with pytest.raises(EmpathyKitError, match="Upgrade empathykit"):
        items.read()


def test_a_bulk_write_that_fails_leaves_nothing(items, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    items.append([item(1)])
    monkeypatch.setattr(journal.os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        items.append_all([item(2), item(3)])
    assert items.read() == [item(1)]
    assert list(items.path.parent.iterdir()) == [items.path]


def generating(command, study, server, name, stderr=subprocess.DEVNULL):
    words = ("--study", study.path, "--model", name, "--base-url", server.url, "--concurrency", 4)
    return subprocess.Popen(command("generate", *words), stderr=stderr)


def test_commands_at_once_neither_corrupt_nor_pay_twice(study, server, command):
    processes = [generating(command, study, server, name) for name in ("a", "a", "b", "b")]
    assert [process.wait(120) for process in processes] == [0, 0, 0, 0]
    assert len(server.requests) == 128
    lines = (study.path / "data/responses.jsonl").read_text().splitlines()
    assert len({json.loads(line)["id"] for line in lines}) == len(lines) == 192


def test_a_killed_run_loses_only_the_calls_in_flight(study, server, command):
    halfway, killed = threading.Event(), threading.Event()

    def hang_halfway(request):
        if len(server.requests) > 30:
            halfway.set()
            killed.wait(60)
        return echo(request)

    server.answer = hang_halfway
    process = generating(command, study, server, "a")
    assert halfway.wait(60)
    process.kill()
    process.wait()
    killed.set()

    (rerun,) = study.generate("a", base_url=server.url)
    assert rerun.reused >= 27
    assert study.status().responses["a"] == 64
    assert len(server.requests) <= 64 + 4


def test_a_study_stored_in_format_1_opens_whole(tmp_path, server):
    """The folder holds every kind of record. It is never regenerated: add a new one beside it."""
    study = Study(shutil.copytree(Path(__file__).parents[1] / "stored/format-1", tmp_path / "old"))
    status = study.status()
    assert status.items == 4
    assert status.responses == {"human": 4, "writer": 3}
    assert status.ratings == {"simulated": 7, "judge": 7, "human": 7}
    assert status.sources[1].failures == {"empty reply": 1}
    ratings = study.table("ratings")
    assert ratings.groupby("rater_kind")["rating"].sum().to_dict() == {"human": 15, "llm": 14}
    assert ratings["teq"].max() == 48
    assert study.report().exists()

    # The keys of stored work still match, so none of it is paid for again.
    assert study.judge("judge", base_url=server.url)[0].reused == 7
    assert study.generate("writer", base_url=server.url)[0].reused == 3
    assert len(server.requests) == 1

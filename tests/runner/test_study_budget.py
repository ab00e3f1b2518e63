"""One budget covers every command."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from batch_provider import BatchProvider
from fakes import completion

from empathykit import EmpathyKitError, Study
from empathykit.api.companions import COMPANIONS
from empathykit.planning.preregistration.snapshot import snapshot
from empathykit.runner.spending import PAID_JOURNALS
from empathykit.study.companion import every_journal
from empathykit.study.settings import Settings
from empathykit.study.store import Store

PRICES = "input_price = 0\noutput_price = 25000\nmax_tokens = 5"  # a call costs 0.125


def with_budget(study, limit):
    path = study.path / "study/design.toml"
    path.write_text(re.sub(r"(?m)^(# )?budget = .*", f"budget = {limit}", path.read_text()))
    return Study(study.path)


def test_commands_share_the_budget_whatever_their_stage_or_version(study, server, configure):
    server.answer = lambda request: completion("Good")
    configure(PRICES)
    study.generate(limit=2)  # before there was a budget
    study = with_budget(study, 1)
    configure(f"{PRICES}\ntemperature = 1")
    study.generate(limit=2)
    configure(PRICES, "judges")
    assert "has spent 0.50 of its budget of 1.00" in str(study.judge(dry_run=True)[0])
    with pytest.raises(EmpathyKitError, match=r": the budget of 0.25 would not"):
        study.judge(budget=0.25)
    for command in (study.judge, study.generate):
        with pytest.raises(EmpathyKitError, match=r"study's budget of 1.00.*1.00 is spent"):
            command(budget=50)
        assert len(server.requests) == 8

    configure("input_price = 0\noutput_price = 0")
    assert study.generate(limit=1)[0].new == 1
    configure(PRICES)
    assert with_budget(study, 2).generate(limit=4)[0].new == 2


def test_commands_that_run_at_once_spend_it_once(study, server, configure):
    server.answer = lambda request: completion("Good")
    configure(PRICES)
    configure(PRICES, "judges")
    commands = with_budget(study, 2).generate, Study(study.path).judge
    with ThreadPoolExecutor(2) as threads:
        ends = [threads.submit(command) for command in commands]
    assert all("study's budget" in str(end.exception()) for end in ends)
    assert len(server.requests) == 16


def test_a_batch_counts_while_it_waits(study, server, configure):
    server.answer = provider = BatchProvider()
    configure(PRICES)
    configure(PRICES, "judges")
    study = with_budget(study, 1)
    assert study.generate(batch=True, limit=15)[0].waiting == 14
    with pytest.raises(EmpathyKitError, match=r"1.00 is spent"):
        study.judge()
    provider.finish()
    assert study.generate()[0].new == 14
    assert "has spent 1.00" in str(study.status())


def test_it_needs_prices_and_is_no_part_of_a_preregistration(study, server):
    def frozen():
        return snapshot(Settings.load(study.path), Store(study.path).load(), as_run=False)

    before = frozen()
    with pytest.raises(EmpathyKitError, match="needs its prices"):
        with_budget(study, 1).generate("a", base_url=server.url)
    assert not server.requests
    assert frozen() == before


def test_every_journal_of_calls_is_counted():
    journals = every_journal(COMPANIONS)
    assert {j.name for j in journals if "call" in j.kind.__struct_fields__} == {*PAID_JOURNALS}

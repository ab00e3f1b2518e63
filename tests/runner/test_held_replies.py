"""A reply that is held back is paid for once, however the command ends."""

import _thread
import shutil

import pytest
from batch_provider import BatchProvider
from fakes import completion

from empathykit import EmpathyKitError, Study
from empathykit.llm.base import NOTHING_LEFT
from empathykit.runner.spending import spent
from empathykit.study.store import Store

CUT = completion("Good", "length")
SETTINGS = "input_price = 0\noutput_price = 25000\nconcurrency = 1"  # a call costs 0.125


def killed_holding_three(study, server, folder, command):
    """A copy of the study as `kill -9` would leave it during the fourth call."""

    def answer(request):
        if len(server.requests) == 4:
            shutil.copytree(study.path, folder)
        return CUT

    server.answer = answer
    getattr(study, command)(limit=4)
    server.requests.clear()
    return Study(folder)


@pytest.mark.parametrize(("command", "kind"), [("generate", "models"), ("judge", "judges")])
def test_they_outlast_a_kill(study, server, configure, tmp_path, command, kind):
    configure(SETTINGS, kind)
    left = killed_holding_three(study, server, tmp_path / "left", command)
    assert spent(Store(left.path)) == 3 * 0.125
    server.answer = lambda request: completion("Good")
    (run,) = getattr(left, command)(limit=4)
    assert (run.new, len(server.requests)) == (4, 1)
    assert spent(Store(left.path)) == 4 * 0.125
    assert not list((left.path / "data/waiting").iterdir())


def test_after_a_kill_they_are_still_checked(study, server, configure, tmp_path):
    configure(SETTINGS)
    left = killed_holding_three(study, server, tmp_path / "left", "generate")
    server.answer = lambda request: completion("Hm.</think>Sorry.")
    assert left.generate(limit=4)[0].failures == {NOTHING_LEFT: 3}


def test_a_batch_does_not_ask_for_them_again(study, server, configure, tmp_path):
    configure(SETTINGS)
    left = killed_holding_three(study, server, tmp_path / "left", "generate")
    server.answer = BatchProvider()
    (run,) = left.generate(limit=6, batch=True)
    assert (run.new, run.waiting) == (4, 2)


@pytest.mark.parametrize("ending", [KeyboardInterrupt, EmpathyKitError])
def test_ctrl_c_or_an_error_stores_them(study, server, configure, made, ending):
    def answer(request):
        if len(server.requests) == 3:
            if ending is EmpathyKitError:
                return 402, {"error": "No credit"}
            _thread.interrupt_main()
        return CUT

    configure(SETTINGS)
    server.answer = answer
    with pytest.raises(ending):
        study.generate()
    assert len(made()) == len(server.requests) - (ending is EmpathyKitError)

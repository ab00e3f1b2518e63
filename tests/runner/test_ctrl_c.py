import _thread
import time

import pytest
from fakes import echo


def test_ctrl_c_stops_new_calls_where_a_signal_wakes_no_wait(study, server):
    """`interrupt_main` only sets a flag, which is all that Ctrl-C does on Windows."""

    def answer(request):
        if len(server.requests) == 3:
            _thread.interrupt_main()
        time.sleep(0.1)
        return echo(request)

    server.answer = answer
    with pytest.raises(KeyboardInterrupt):
        study.generate("a", base_url=server.url, concurrency=1)
    assert study.status().responses["a"] == len(server.requests) < 32

"""Runs a model's calls on an event loop of their own, and ends them well on Ctrl-C."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

from empathykit.progress import say


def run_to_the_end(calls: Coroutine[Any, Any, None], stop: threading.Event) -> None:
    """On a thread of its own, since a notebook's thread has an event loop already.

    On Ctrl-C no new call starts, and those in flight, which are paid for, are stored.
    """
    with ThreadPoolExecutor(1) as thread, closing(asyncio.new_event_loop()) as loop:
        task = loop.create_task(calls)
        finished = thread.submit(loop.run_until_complete, task)
        try:
            _wait_for(finished)
        except KeyboardInterrupt:
            stop.set()
            say("Storing the calls in flight. Press Ctrl-C again to drop them.")
            try:
                _wait_for(finished)
            finally:
                loop.call_soon_threadsafe(task.cancel)
                _wait_for(finished)
            raise
        finished.result()


def _wait_for(finished: Future[None]) -> None:
    """In short waits, since on Windows before Python 3.14 Ctrl-C does not wake a long one."""
    while not finished.done():
        wait([finished], timeout=0.05)

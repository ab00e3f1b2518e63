"""Runs a model's calls on an event loop of their own, and ends them well on Ctrl-C."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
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
            finished.result()
        except KeyboardInterrupt:
            stop.set()
            say("Storing the calls in flight. Press Ctrl-C again to drop them.")
            try:
                wait([finished])
            finally:
                loop.call_soon_threadsafe(task.cancel)
                wait([finished])
            raise

"""The site's connections. A change is on disk before the request that made it goes on."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from empathykit.io.files import sync_folder
from empathykit.study.store.site_file import SCHEMA, SiteFile

T = TypeVar("T")
Change = Callable[[sqlite3.Connection], T]

_PATIENCE = 30  # seconds


class Database:
    """Changes that arrive during one sync share the next, so a slow disk delays but never queues.

    Statements run on the event loop, one change at a time; only the sync is done in a thread.
    """

    def __init__(self, file: SiteFile | None) -> None:
        """Without a file, everything is kept in memory."""
        self._is_stored = file is not None
        if file is None:
            self._writer = sqlite3.connect(
                ":memory:", isolation_level=None, check_same_thread=False
            )
        else:
            self._writer = file.connect()
            self._writer.execute("PRAGMA journal_mode = WAL")  # readers and the site never wait
            sync_folder(file.path.parent)
        self._writer.executescript(SCHEMA)
        self._writer.execute("PRAGMA busy_timeout = 0")  # the event loop must never wait
        # A connection of its own sees nothing that is not yet on disk.
        self.reader = self._writer if file is None else file.connect()
        self._waiting: list[tuple[Change[Any], asyncio.Future[Any]]] = []
        self._flusher: asyncio.Task[None] | None = None

    async def write(self, change: Change[T]) -> T:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((change, done))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return await asyncio.shield(done)

    def close(self) -> None:
        """Leave one plain file, which can be read on a read-only disk."""
        if self._is_stored:
            self.reader.close()
            with suppress(sqlite3.OperationalError):  # another command has it open
                self._writer.execute("PRAGMA journal_mode = DELETE")
        self._writer.close()

    async def _flush(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                await self._begin()
                group, self._waiting = group + self._waiting, []
                results = [self._apply(change) for change, _ in group]
                if self._is_stored:
                    await asyncio.to_thread(self._writer.commit)
                else:
                    self._writer.commit()
            except Exception as error:  # a full disk, say: none of the group is acknowledged
                with suppress(sqlite3.Error):
                    self._writer.rollback()
                for _, done in group:
                    done.set_exception(error)
            else:
                for (_, done), result in zip(group, results, strict=True):
                    if isinstance(result, Exception):
                        done.set_exception(result)
                    else:
                        done.set_result(result)

    def _apply(self, change: Change[T]) -> T | Exception:
        """One person's failed step takes no other's with it."""
        self._writer.execute("SAVEPOINT step")
        try:
            return change(self._writer)
        except Exception as error:
            if not self._writer.in_transaction:
                raise
            self._writer.execute("ROLLBACK TO step")
            return error

    async def _begin(self) -> None:
        """Another command, such as `withdraw`, may be writing."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.02)

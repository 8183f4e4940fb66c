"""Putting the server's changes on disk before they are confirmed."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Any

from ibc_build.server.database import transaction


class Committer:
    """Runs changes, and returns each one's result once it is on disk.

    The changes that arrive together share a transaction, and so one wait for the disk. No
    transaction stays open while other code runs, so nobody reads what may yet be lost.
    `on_commit` is called before any result is returned, and must not fail.
    """

    def __init__(self, database: sqlite3.Connection, on_commit: Callable[[], None] = lambda: None):
        self._database, self._on_commit = database, on_commit
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []

    async def __call__[Result](self, change: Callable[[], Result]) -> Result:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._commit_waiting)
        done: asyncio.Future[Result] = loop.create_future()
        self._waiting.append((change, done))
        return await asyncio.shield(done)

    def _commit_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        try:
            self._commit(waiting)
        except Exception:
            # All were rolled back. One that fails must not take the others with it.
            for change, done in waiting:
                try:
                    self._commit([(change, done)])
                except Exception as error:
                    done.set_exception(error)

    def _commit(self, waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]]) -> None:
        with transaction(self._database):
            results = [change() for change, _ in waiting]
        self._on_commit()
        for (_, done), result in zip(waiting, results, strict=True):
            done.set_result(result)

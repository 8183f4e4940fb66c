"""Running a command in a process that is killed, or finds the disk full, at its nth write."""

import errno
import multiprocessing
import os
import signal
import sqlite3
import sys
from functools import partial
from itertools import count

import httpx

_STAGES = "select export simulate aggregate train pay withdraw release backup restore"
# Each run is forked from a process that has done the imports, and has started no threads.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["pytest", "faults", "ibc_build.cli", *(f"ibc_build.stages.{name}" for name in _STAGES.split())]
)


def run(line, folder, fault=None, write=None):
    """The exit status and the output. `fault` is "kill" or "full"."""
    log = folder.parent / "output.txt"
    process = _FORKS.Process(target=_main, args=(line, folder, log, fault, write, {**os.environ}))
    process.start()
    process.join()
    return process.exitcode, log.read_text()


def _main(line, folder, log, fault, fatal_write, environment):
    from ibc_build.cli import app

    os.environ.clear()
    os.environ.update(environment)
    writes = count()

    def is_full(unfinished=""):
        if not fault or next(writes) < fatal_write:
            return False
        if fault == "kill":
            if unfinished.endswith(".partial") and os.path.isfile(unfinished):  # noqa: PTH113
                os.truncate(unfinished, 10)
            os.kill(os.getpid(), signal.SIGKILL)
        return True

    def before_rename(event, arguments):
        if event == "os.rename" and is_full(str(arguments[0])):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    class Connection(sqlite3.Connection):
        def __exit__(self, *failure):
            if self.in_transaction and is_full():
                self.rollback()
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                raise error
            return super().__exit__(*failure)

    def send(client, request, send=httpx.Client.send, **options):
        """A call that changes something is a write too, both before it and after it."""
        if request.method != "GET":
            is_full()
        response = send(client, request, **options)
        if request.method != "GET":
            is_full()
        return response

    httpx.Client.send = send
    sys.dont_write_bytecode = True
    sys.addaudithook(before_rename)
    sqlite3.connect = partial(sqlite3.connect, factory=Connection)
    os.chdir(folder.parent)
    with log.open("w") as sys.stdout:
        sys.stderr = sys.stdout
        app([*line.split(), "--study", str(folder)])

"""Progress on standard error: bars where someone is watching, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, RLock, Thread
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 1.5
"""Work that takes less shows nothing."""
_SECONDS_PER_FRAME = 0.2
_SECONDS_PER_LINE = 10


@dataclass(eq=False)
class _Step:
    description: str
    total: int | None = None
    done: int = 0

    def __str__(self) -> str:
        total = "" if self.total is None else f" of {self.total:,}"
        return f"{self.description}: {self.done:,}{total}" if self.done else self.description


_COMMAND = _Step("Working")
_steps: list[_Step] = []
_displays: list["_Display"] = []
_lock = RLock()  # A step can end whenever the garbage collector runs.


def track(
    items: Iterable[Item],
    description: str,
    total: int | None = None,
    weight: Callable[[Item], int] = lambda _: 1,
) -> Iterator[Item]:
    """The items, shown as a step while they last."""
    step = _Step(description, len(items) if total is None and isinstance(items, Sized) else total)
    with _during(step):
        for item in items:
            yield item
            step.done += weight(item)


@contextmanager
def working() -> Iterator[None]:
    """Around a command, so that no long wait goes unexplained, even without a terminal."""
    with _during(_COMMAND):
        yield


@contextmanager
def contained() -> Iterator[None]:
    """Ends the steps begun inside, which an exception would keep alive in a notebook."""
    before = _steps.copy()
    try:
        yield
    finally:
        _end([step for step in _steps if step not in before])


def pause() -> None:
    """Clear the display for other output. The next step brings it back."""
    with _lock:
        while _displays:
            _displays.pop().close()


@contextmanager
def _during(step: _Step) -> Iterator[None]:
    with _lock:
        _steps.append(step)
        if not _displays and (_COMMAND in _steps or _is_watched()):
            _displays.append(_Display())
    try:
        yield
    finally:
        _end([step])


def _end(steps: list[_Step]) -> None:
    _steps[:] = [step for step in _steps if step not in steps]
    if _COMMAND in steps or not _steps:
        pause()


def _is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class _Display:
    def __init__(self) -> None:
        self._began, self._closed = time.monotonic(), Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        if not self._closed.wait(QUIET_SECONDS):
            (self._draw if _is_watched() else self._log)()

    def _log(self) -> None:
        while steps := _steps[-1:]:
            print(f"{steps[0]} ({time.monotonic() - self._began:.0f} s)", file=sys.stderr)
            if self._closed.wait(_SECONDS_PER_LINE):
                break

    def _draw(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        def frame() -> Table:
            table, seconds = Table.grid(padding=(0, 2)), f"{time.monotonic() - self._began:.0f} s"
            shown = [step for step in _steps if step is not _COMMAND] or _steps[:1]
            for step in shown:
                table.add_row(ProgressBar(step.total, step.done, width=30), str(step), seconds)
            return table

        with Live(
            console=Console(stderr=True, markup=False),
            get_renderable=frame,
            refresh_per_second=1 / _SECONDS_PER_FRAME,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ):
            self._closed.wait()

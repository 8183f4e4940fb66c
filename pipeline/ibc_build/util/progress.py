"""Progress on standard error: a tqdm bar in a terminal or notebook, and periodic lines in a log.

A background thread shows it, so that a step that yields nothing for a while is still reported.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, RLock, Thread

QUIET_SECONDS = 1.5
"""Work that takes less shows nothing, and does not import tqdm."""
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
_displays: list[tuple[Thread, Event]] = []
_lock = RLock()  # A step can end whenever the garbage collector runs.


def track[Item](
    items: Iterable[Item],
    description: str,
    total: int | None = None,
    weight: Callable[[Item], int] = lambda _: 1,
) -> Iterator[Item]:
    """Yield the items, and show how many are done."""
    step = _Step(description, len(items) if total is None and isinstance(items, Sized) else total)
    with working(step):
        for item in items:
            yield item
            step.done += weight(item)


@contextmanager
def working(step: _Step = _COMMAND) -> Iterator[None]:
    """Show that a step is under way. Inside a command, steps are shown even without a terminal."""
    with _lock:
        _steps.append(step)
        if not _displays and (_COMMAND in _steps or _is_interactive()):
            thread = Thread(target=_display, args=[stop := Event()], daemon=True)
            thread.start()
            _displays.append((thread, stop))
    try:
        yield
    finally:
        _end([step])


@contextmanager
def contained() -> Iterator[None]:
    """End the steps begun in this block. In a notebook, an exception would keep them alive."""
    before = _steps.copy()
    try:
        yield
    finally:
        _end([step for step in _steps if step not in before])


def pause() -> None:
    """Clear the display for other output. The next step brings it back."""
    with _lock:
        while _displays:
            thread, stop = _displays.pop()
            stop.set()
            thread.join()


def _end(steps: list[_Step]) -> None:
    _steps[:] = [step for step in _steps if step not in steps]
    if _COMMAND in steps or not _steps:
        pause()


def _is_interactive() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def _display(stop: Event) -> None:
    began, is_log = time.monotonic(), not _is_interactive()
    if stop.wait(QUIET_SECONDS):
        return
    from tqdm import tqdm

    with tqdm(bar_format="{bar:30} {desc}", leave=False, disable=is_log) as bar:
        while not stop.is_set() and (steps := _steps.copy()):
            step, seconds = steps[-1], f"({time.monotonic() - began:.0f} s)"
            if is_log:
                print(step, seconds, file=sys.stderr)
            else:
                names = "; ".join(str(each) for each in steps if each is not _COMMAND)
                bar.n, bar.total = step.done, step.total
                bar.set_description_str(f"{names or step} {seconds}")
            stop.wait(_SECONDS_PER_LINE if is_log else _SECONDS_PER_FRAME)

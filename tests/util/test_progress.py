import io
import threading
import time

import pytest

from ibc_build.util import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def work_until(text, stream):
    for number in progress.track(range(500), "Parsing"):
        if number and text in stream.getvalue():
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_a_long_command_shows_its_step(stream, monkeypatch):
    monkeypatch.setattr("sys.stderr", shown := stream())
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.1)
    monkeypatch.setenv("TERM", "xterm")
    with progress.working():
        assert work_until(" of 500", shown)


def test_quick_work_and_unwatched_programs_show_nothing(monkeypatch, capsys):
    with progress.working():
        assert list(progress.track("ab", "Reading")) == ["a", "b"]
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    for _ in progress.track("ab", "Reading"):
        time.sleep(0.02)
    assert capsys.readouterr() == ("", "")


def test_an_interrupted_stage_takes_its_bar_away(monkeypatch):
    monkeypatch.setattr("sys.stderr", Terminal())
    threads, steps = threading.active_count(), progress.track("ab", "Parsing")
    with progress.contained():
        next(steps)
        assert threading.active_count() == threads + 1
    assert threading.active_count() == threads

"""Running a whole command for its time and its memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

IBC_BUILD = [sys.executable, "-m", "ibc_build"]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(*command: object, folder: Path | None = None) -> Run:
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - began, peak / 1e6, output)

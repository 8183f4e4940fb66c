"""`aggregate` and `report` on a large study, and `simulate --budget` on a tenth of it.

    python benchmarks/large_study.py [--tasks N] [--seed N] [--against PYTHON] [--demo FOLDER]

The demo's tasks are repeated under new ids, and simulated workers judge them on CrowdFlower.
`--against` names the Python of an earlier installation, which makes the study so that both can read
it, and is timed beside this one. `--demo` is a demo study that it has made already.
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from playwright.sync_api import sync_playwright
from pyarrow import compute, parquet
from timing import run

parser = argparse.ArgumentParser()
parser.add_argument("--tasks", type=int, default=70_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--against", type=lambda name: Path(name).absolute())
parser.add_argument("--demo", type=Path)
options = parser.parse_args()
pythons = [sys.executable, *filter(None, [options.against])]
make = [pythons[-1], "-m", "ibc_build"]


def repeat_tasks(demo: Path, count: int, study: Path) -> Path:
    shutil.copytree(demo, study, ignore=lambda _, names: set(names) - {"study.toml", "gold.csv"})
    tasks, rng = parquet.read_table(demo / "tasks.parquet"), np.random.default_rng(options.seed)
    ordinary = tasks.filter(compute.invert(tasks["gold"]))
    ids = pa.array(f"s{number:016x}" for number in rng.integers(2**63, size=count))
    drawn = ordinary.take(rng.integers(len(ordinary), size=count)).set_column(0, "id", ids)
    both = pa.concat_tables([tasks.filter(tasks["gold"]), drawn])
    parquet.write_table(both, study / "tasks.parquet")
    return study


def compare(study: Path, command: str, *arguments: object) -> None:
    """Run the command with each installation, on its own copy of the study."""
    seconds = []
    for number, python in enumerate(pythons):
        if not (copy := study.with_name(f"{study.name}-{number}")).exists():
            shutil.copytree(study, copy)
        before = sum(os.times()[2:4])
        result = run(python, "-m", "ibc_build", command, *arguments, "--study", copy)
        seconds.append(sum(os.times()[2:4]) - before)
        ratio = f": {seconds[-1] / seconds[0]:.1f} times the CPU" if number else ""
        print(f"{'  against' if number else command}: {result}, {seconds[-1]:.1f} CPU s{ratio}")


def time_opening(page: Path) -> None:
    """Until the first sentences are listed: the median of three new tabs."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            with browser.new_page() as tab:
                tab.wait_for_timeout(1000)  # For the browser to finish starting
                began = time.perf_counter()
                tab.goto(page.as_uri())
                tab.wait_for_selector("#results .row")
                times.append(time.perf_counter() - began)
    seconds = sorted(times)[1]
    print(f"The report has {page.stat().st_size / 1e6:.0f} MB, and opens in {seconds:.2f} s")


with TemporaryDirectory() as name:
    folder = Path(name)
    if not (demo := options.demo):
        run(*make, "demo", "--study", demo := folder / "demo")
    large, judgments = repeat_tasks(demo, options.tasks, folder / "large"), folder / "report.csv"
    run(*make, "simulate", "--output", judgments, "--study", large, "--seed", options.seed)
    compare(large, "aggregate", judgments)
    compare(large, "report")
    time_opening(folder / "large-0" / "report.html")
    tenth = repeat_tasks(demo, options.tasks // 10, folder / "tenth")
    compare(tenth, "simulate", "--budget", options.tasks, "--seed", options.seed)

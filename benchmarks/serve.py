"""The annotation server's speed beside Potato's, or a whole study's work through ten kills.

PYTHONPATH=tests python benchmarks/serve.py STUDY [--potato PROGRAM] [--against PYTHON] [--kills]

STUDY only lends its tasks. An answer is timed from its sending until the next page has arrived.
--against times another installation's server beside ours. It needs no STUDY: both get one that the
other has made from made-up sentences, since it may not open one of ours.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import load
import numpy as np
import pandas as pd
from support import configure, made_up_corpus

import ibc_build as ibc

WORKERS = 200
SECONDS = 10

THEIR_STUDY = """
import sys, pandas as pd, ibc_build as ibc
study = ibc.Study(sys.argv[1])
ibc.select(study, pd.read_csv(sys.stdin))
ibc.export_tasks(study, count=200)
"""


class PotatoCrowd:
    """Its browser script saves the answer, asks for the next item, and then reloads the page. The
    reload is left out here, since the second reply holds the page already."""

    def __init__(self, port: int):
        self.url, self.latencies, self.stopping = f"http://127.0.0.1:{port}", [], False
        self.workers = 0

    async def work(self) -> None:
        self.workers += 1
        account = {"email": f"w{self.workers}", "pass": "a long password"}
        async with load.new_browser() as browser:

            async def post(route: str, **body: object) -> str:
                reply = await browser.post(self.url + route, **body)
                while reply.status == 500:  # Its page can fail while other workers are served.
                    reply.release()
                    reply = await browser.get(f"{self.url}/annotate")
                return await reply.text()

            page, seen = await post("/register", data=account), set()
            while not self.stopping:
                item = re.search(r'id="instance_id"[^>]*value="(\w+)"', page)[1]
                assert item not in seen
                seen.add(item)
                began, about = time.perf_counter(), {"instance_id": item}
                answer = {"annotations": {"side:liberal": "liberal"}, "span_annotations": []}
                assert '"success"' in await post("/updateinstance", json=about | answer)
                page = await post("/annotate", json=about | {"action": "next_instance"})
                self.latencies.append(time.perf_counter() - began)


async def measure(name: str, crowd: load.Crowd | PotatoCrowd, workers: int, warm_up: int) -> None:
    everyone = asyncio.gather(*(crowd.work() for _ in range(workers)))
    while len(crowd.latencies) < warm_up and not everyone.done():
        await asyncio.sleep(0.05)
    crowd.latencies.clear()
    await asyncio.sleep(SECONDS)
    crowd.stopping, times = True, np.array(crowd.latencies) * 1000
    await everyone
    print(
        f"{name}, {workers} workers: {len(times) / SECONDS:.0f} answers a second, "
        f"median {np.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f} ms"
    )


def time_ours(study: ibc.Study, folder: Path, tasks: int, workers: int, pause: float) -> None:
    copy, port = load.enlarged(study, folder, tasks), load.free_port()
    name = f"ibc-build, {tasks} tasks, pauses of {pause} s"
    with load.serving(copy, port):
        # Without pauses, the clock starts once the quizzes are over.
        warm_up = workers * (2 if pause else 60)
        asyncio.run(measure(name, load.Crowd(copy, port, pause), workers, warm_up))


def time_against(python: str, folder: Path) -> None:
    """Time both servers in turn, twice, so that a drift in the machine's speed shows."""
    small, corpus = ibc.Study(folder / "small"), made_up_corpus().to_csv(index=False)
    subprocess.run([python, "-c", THEIR_STUDY, small.folder], input=corpus, text=True, check=True)
    configure(small, new_workers_per_hour=10**6, budget=10**9)
    load.repeat_tasks(small.tasks, 7000)
    for number, (workers, name) in enumerate(product((WORKERS, 20), ("theirs", "ours") * 2)):
        study, port = (
            ibc.Study(shutil.copytree(small.folder, folder / str(number))),
            load.free_port(),
        )
        crowd = load.Crowd(study, port)
        if "min_seconds" in study.toml.read_text():
            configure(study, min_seconds=0)
        with load.serving(study, port, sys.executable if name == "ours" else python):
            asyncio.run(measure(name, crowd, workers, workers * 60))


def time_potato(study: ibc.Study, folder: Path, program: str, workers: int) -> None:
    tasks = pd.read_parquet(load.enlarged(study, folder, 7000).tasks).query("not gold")
    tasks[["id", "text"]].to_json(folder / "data.jsonl", orient="records", lines=True)
    question = {"annotation_type": "radio", "name": "side", "description": "Which side?"}
    config = {
        "annotation_task_name": "Benchmark",
        "task_dir": ".",
        "output_annotation_dir": "output",
        "data_files": ["data.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True},
        "max_annotations_per_item": 3,
        "max_annotations_per_user": 1000,
        "annotation_schemes": [question | {"labels": list(study.settings.scheme.answers)}],
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    port = load.free_port()
    command = [program, "start", "config.yaml", "--host", "127.0.0.1", "--port", port]
    with load.running(command, port, cwd=folder, stderr=subprocess.DEVNULL):
        asyncio.run(measure("Potato, 7000 tasks", PotatoCrowd(port), workers, 2 * workers))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("study", type=ibc.Study, nargs="?", default="study")
    options.add_argument("--potato", help="the potato program of another environment")
    # Not resolved, since a virtual environment's Python is a link to one outside it.
    options.add_argument("--against", metavar="PYTHON", type=os.path.abspath)
    options.add_argument("--kills", action="store_true")
    arguments = options.parse_args()
    with TemporaryDirectory() as scratch:
        folders = (Path(scratch) / str(number) for number in range(99))
        if arguments.against:
            time_against(arguments.against, next(folders))
            return
        if arguments.kills:
            study = load.enlarged(arguments.study, next(folders), 7000)
            answers = asyncio.run(load.work_through_kills(study, WORKERS, 10, 15_000, True))
            result = load.check_nothing_lost_or_doubled(study, answers)
            print(
                f"{result.served_answers} answers of {len(answers)} workers are stored once each."
            )
            print(f"{result.unfinished_tasks} tasks are unfinished. {result.workers.statuses}")
            return
        for setting in (7000, WORKERS, 0.4), (7000, WORKERS, 0), (7000, 20, 0), (70_000, 20, 0):
            time_ours(arguments.study, next(folders), *setting)
        for workers in (20, 2) if arguments.potato else ():
            time_potato(arguments.study, next(folders), arguments.potato, workers)


if __name__ == "__main__":
    main()

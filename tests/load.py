"""Many simulated workers at once, on a server in its own process. benchmarks/serve.py uses it."""

import asyncio
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from itertools import count
from random import Random

import aiohttp
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from support import configure
from visitors import Page, gold_by_phrase

import ibc_build as ibc
from ibc_build.tasks.table import phrases_by_task

ANSWERS = "liberal", "conservative", "neutral", "unsure"


def enlarged(study, folder, size):
    """A new study, with the tasks of `study` repeated under new ids."""
    copy = ibc.Study(folder)
    copy.create()
    shutil.copy(study.gold, copy.gold)
    repeat_tasks(shutil.copy(study.tasks, copy.tasks), size)
    configure(copy, new_workers_per_hour=10**6, budget=10**9, min_seconds=0)
    return copy


def repeat_tasks(file, size):
    """Keeps the file's format, whichever release wrote it."""
    tasks = pq.read_table(file)
    gold, ordinary = tasks.filter(pc.field("gold")), tasks.filter(~pc.field("gold"))
    repeated = ordinary.take([n % len(ordinary) for n in range(size)])
    column, ids = tasks.schema.get_field_index("id"), [f"t{n}" for n in range(size)]
    repeated = repeated.set_column(column, tasks.field("id"), [ids])
    pq.write_table(pa.concat_tables([repeated, gold]), file)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, **options):
    """Runs a server until the block ends, and then kills it with no warning."""
    quiet = {"stdout": subprocess.DEVNULL} | options
    with subprocess.Popen([str(word) for word in command], **quiet) as process:
        try:
            while process.poll() is None:
                with closing(socket.socket()) as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            assert process.poll() is None
            yield process
        finally:
            process.kill()


def serving(study, port, python=sys.executable):
    command = [python, "-m", "ibc_build", "serve", "--study", study.folder, "--port", port]
    return running(command, port)


def new_browser():
    return aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))


class Crowd:
    """One in eight goes wrong on gold after the quiz. When a worker finishes, another comes.

    All agree on the tasks. Among workers who only guess, screening by agreement leaves some out and
    later counts them again, so that a task can rightly end with more than three judgments.
    """

    def __init__(self, study, port, pause=0):
        self.url, self.gold, self.pause = f"http://127.0.0.1:{port}/", gold_by_phrase(study), pause
        self.acknowledged, self.latencies = defaultdict(list), []
        self.stopping, self._numbers = False, count()

    async def work(self):
        while not self.stopping:
            number = next(self._numbers)
            async with new_browser() as browser:
                last = await self._submission(
                    browser, f"w{number}", Random(number), number % 8 == 7
                )
            if last.title == "The study is full":
                return

    async def _submission(self, browser, worker, rng, is_bad):
        link = f"{self.url}?worker={worker}"
        page = await self._insist(browser.get, link)
        while page.turn and not self.stopping:
            await asyncio.sleep(self.pause * rng.uniform(0.5, 1.5))
            form = {"turn": page.turn}
            if phrase := page.phrase:
                known = (
                    None if is_bad and page.title.startswith("Sentence") else self.gold.get(phrase)
                )
                form["answer"] = known or ANSWERS[len(phrase) % len(ANSWERS)]
            began = time.perf_counter()
            page = await self._insist(browser.post, link, data=form)
            if phrase:
                self.latencies.append(time.perf_counter() - began)
                self.acknowledged[worker].append((phrase, form["answer"]))
        return page

    async def _insist(self, send, link, **form):
        """Like a worker who reloads until the server is back."""
        while True:
            try:
                async with send(link, **form) as response:
                    assert response.status == 200, await response.text()
                    return Page(await response.text())
            except aiohttp.ClientError:
                await asyncio.sleep(0.3)


async def work_through_kills(study, workers, kills, answers_between, to_the_end=False, midway=None):
    """`midway` runs once under the load, and is given the answers acknowledged until then."""
    port = free_port()
    crowd = Crowd(study, port)
    everyone = asyncio.gather(*(crowd.work() for _ in range(workers)))
    for kill in range(kills):
        with serving(study, port):
            goal = len(crowd.latencies) + answers_between
            while len(crowd.latencies) < goal:
                await asyncio.sleep(0.01)
                assert not everyone.done(), everyone.result()
            if midway and kill == kills // 2:
                so_far = {worker: list(given) for worker, given in crowd.acknowledged.items()}
                await asyncio.to_thread(midway, so_far)
    with serving(study, port):
        crowd.stopping = not to_the_end
        await everyone
    return crowd.acknowledged


def aggregated(study):
    """The result of `aggregate`, each worker's answers, and how often each step was answered."""
    result, phrases = ibc.aggregate(study), phrases_by_task(pd.read_parquet(study.tasks))
    stored, times_given = defaultdict(list), Counter()
    answers = pd.read_parquet(study.judgments)[["worker", "task", "step", "answer"]]
    for worker, task, step, answer in answers.values:
        stored[worker].append((phrases[task][step - 1], answer))
        times_given[worker, task, step] += 1
    return result, stored, times_given


def check_nothing_lost_or_doubled(study, acknowledged):
    result, stored, times_given = aggregated(study)
    assert stored == acknowledged
    assert set(times_given.values()) == {1}
    assert pd.read_csv(study.votes, usecols=["judgments"])["judgments"].max() <= 3
    with closing(sqlite3.connect(study.database)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return result

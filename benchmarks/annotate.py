"""Whether `annotate` keeps its requests in flight, and survives errors, hangs and `kill -9`.

Usage: annotate.py [TASKS]

A stand-in on loopback replies after 200 ms. Of its replies, 1.5% are a 429, 500 or 503, and 0.1%
never come. The command is killed at a third and at two thirds of the way, and started again.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from starlette.responses import Response

import ibc_build as ibc
from ibc_build.platforms.language_models.store import read_model_answers
from ibc_build.study.settings import Settings
from ibc_build.tasks.table import phrases_by_task, read_tasks

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from chat_stand_in import HANG, StandIn, gold_answers, last_text, pieces


def make_study(folder: str, count: int) -> ibc.Study:
    """Made-up sentences that come with their trees. No two tasks share a phrase."""
    tree = "(S (NP (NNS Voters)) (VP (VBP want) (NP (DT the) (NN {}) (NN reform))) (. .))"
    words = ["".join("bcdfgklmnp"[int(digit)] + "a" for digit in str(n)) for n in range(2 * count)]
    corpus = Path(folder, "corpus.csv")
    rows = (
        f"Voters want the {word} reform.,{('liberal', 'conservative')[n % 2]},{tree.format(word)}\n"
        for n, word in enumerate(words)
    )
    corpus.write_text("".join(["text,side,tree\n", *rows]))
    study = ibc.Study(Path(folder, "study"))
    study.create(Settings().changed("tasks", path="full", partisan_words=("reform",)))
    ibc.select(study, corpus, filter="none", tree_column="tree")
    ibc.export_tasks(study, count=count, draw="random")
    return study


def reply(body: dict) -> object:
    luck = rng.random()
    if luck < 0.001:
        faults["hang"] += 1
        return HANG
    if luck < 0.016:
        faults[status := rng.choice([429, 500, 503])] += 1
        return Response(status_code=status, headers={"Retry-After": "1"} if status == 429 else {})
    return known.get(last_text(body), "neutral")


with tempfile.TemporaryDirectory() as folder, StandIn(reply, latency=0.2) as server:
    study = make_study(folder, int(sys.argv[1]) if sys.argv[1:] else 7000)
    known, paths = gold_answers(study), phrases_by_task(read_tasks(study.tasks))
    rng, faults, in_flight, asked_again = random.Random(0), Counter(), [], 0
    steps = sum(map(len, paths.values()))
    command = [sys.executable, "-m", "ibc_build", "annotate", "--study", str(study.folder)]
    command += ["--endpoint", server.url, "--model", "stand-in", "--timeout", "5"]
    keyless = {name: value for name, value in os.environ.items() if not name.endswith("API_KEY")}
    for kill_at in steps // 3, 2 * steps // 3, float("inf"):
        answers, first = read_model_answers(study.model_answers), len(server.bodies)
        stored = {(len(paths[r.task]), *paths[r.task][: r.step]) for r in answers.itertuples()}
        with subprocess.Popen(command, env=keyless, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and len(server.bodies) < kill_at:
                time.sleep(0.05)
                in_flight += [server.in_flight] * (len(server.bodies) > first)
            process.kill()
        for shown in map(pieces, server.bodies[first:]):
            asked_again += (shown[0]["of"], *(piece["text"] for piece in shown)) in stored

    print(f"Steps: {steps:,}. Stored: {len(read_model_answers(study.model_answers)):,}")
    print(f"Requests: {len(server.bodies):,}. Faults: {dict(faults)}")
    print(f"Lost in flight to the two kills: {len(server.bodies) - steps - faults.total()}")
    print(f"Stored answers asked for again: {asked_again}")
    print(f"At the stand-in: at most {max(server.on_arrival)}, median {np.median(in_flight):.0f}")
    print(f"CPU per request: {1000 * sum(os.times()[2:4]) / len(server.bodies):.1f} ms")
    sys.exit(process.returncode or asked_again > 0)

"""Workers who pass the gold and then answer "neutral", on the server and in `aggregate`."""

from random import Random

import pandas as pd
from support import configure, read_csv

import ibc_build as ibc
from ibc_build.server.database import opened, transaction
from ibc_build.server.sessions import Sessions
from ibc_build.simulation.crowd import SimulatedWorker, plant_truth
from ibc_build.simulation.server_run import ServerRun
from ibc_build.stages.serve import load_job


class Shirker:
    """Is right on the gold, and on a quarter of the other phrases that take a side."""

    def __init__(self, run):
        self.run = run

    def answer(self, truth, in_quiz, scheme, rng):
        latest = "SELECT kind FROM assignments ORDER BY id DESC LIMIT 1"
        is_gold = self.run.sessions.database.execute(latest).fetchone() != ("task",)
        return truth if is_gold or rng.random() < 0.25 else "neutral"


def test_the_server_and_aggregate_leave_out_the_same_shirkers_and_reopen_their_tasks(study):
    configure(study, batch=10, budget=10_000)
    job, rng = load_job(study), Random(0)
    truth = plant_truth(
        pd.read_parquet(study.tasks).assign(sided=0.7), job.key, job.settings.scheme, rng
    )
    shirkers = {f"w{number}" for number in range(5, 46, 5)}
    with opened(study.database) as database, transaction(database):
        run = ServerRun(Sessions(database, job, rng), truth, rng)
        for number in range(1, 49):
            careful = SimulatedWorker("careful", "", True, 0.85)
            run.employ(Shirker(run) if f"w{number}" in shirkers else careful)

    result, job = ibc.aggregate(study), load_job(study)
    workers = read_csv(study.workers)
    out = set(workers["worker"][workers["status"] == "disagrees"])
    assert out == job.disagreeing
    assert len(shirkers - out) <= 1
    assert len(out - shirkers) <= 3
    with opened(study.database) as database:
        queue = Sessions(database, job, rng).queue.totals()
    assert queue.judgments == result.counted_judgments
    assert queue.judgments_needed == result.judgments_needed > 0

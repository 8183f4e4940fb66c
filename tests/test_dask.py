"""A real scheduler and two worker processes on loopback give what one process gives."""

import gc
import logging
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest
from load import free_port, running
from support import made_up_corpus, random_corpus

import ibc_build as ibc
from ibc_build.corpus import readers
from ibc_build.stages import select
from ibc_build.util import cluster

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(autouse=True)
def _extra(require):
    require("distributed")


@pytest.fixture
def dask(tmp_path):
    """The address and the workers, which have no folder in common with the test."""
    from distributed import Client

    port, quiet = free_port(), {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    address = f"tcp://127.0.0.1:{port}"
    with running([*DASK, "scheduler", "--port", port, *LOCAL], port, **quiet), ExitStack() as stack:
        command = [*DASK, "worker", address, "--no-nanny", "--nthreads", "1", *LOCAL]
        workers = [stack.enter_context(subprocess.Popen(command, **quiet)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.kill)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, workers, client


def test_select_gives_the_same_file_also_when_a_worker_is_killed(dask, tmp_path, monkeypatch):
    address, workers, client = dask
    monkeypatch.setattr(readers, "BATCH_CHARACTERS", 3000)

    def candidates(name, **options):
        ibc.select(study := ibc.Study(tmp_path / name), random_corpus(2000), **options)
        return study.candidates.read_bytes()

    alone = candidates("alone")
    assert candidates("cluster", scheduler=address) == alone
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count > 5).values())

    def read_and_kill(*arguments):
        for number, batch in enumerate(readers.read_documents(*arguments)):
            if number == 15:
                workers[0].kill()
            yield batch

    monkeypatch.setattr(select, "read_documents", read_and_kill)
    assert candidates("survivor", scheduler=address) == alone
    assert len(client.nthreads()) == 1


def test_parsing_and_the_models_give_the_same(dask, study):
    address, *_ = dask
    texts = made_up_corpus()["text"].str.replace("know", "fear").tolist()
    assert ibc.parse(texts, scheduler=address) == ibc.parse(texts)
    ibc.train(study, labels="side", model="rnn1", dimensions=8, iterations=3)
    there = ibc.predict(study, "rnn1", texts, scheduler=address)
    study.parses.unlink()
    assert there == ibc.predict(study, "rnn1", texts)

    corpus = made_up_corpus()
    for method in {"model": "rnn1"}, {"labels": "side"}:
        there = ibc.estimate(study, corpus, by="author", scheduler=address, **method)
        assert there == ibc.estimate(study, corpus, by="author", **method)

    def predictions(**options):
        ibc.evaluate(study, labels="side", models="rnn1", folds=2, dimensions=8, **options)
        return pd.read_parquet(study.evaluation).drop(columns="phrases")

    assert predictions(scheduler=address).equals(predictions())

    wrong = made_up_corpus().assign(tree="(S (X No))")
    with pytest.raises(ibc.InputError, match="line 1: leaf 1 of the tree is 'No'"):
        ibc.select(study, wrong, tree_column="tree", scheduler=address)


@pytest.mark.parametrize(
    ("lost", "message"), [("workers", "has no worker"), ("scheduler", "is gone")]
)
def test_a_cluster_that_is_lost_midway_is_a_plain_error(dask, monkeypatch, caplog, lost, message):
    address, workers, client = dask
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.5)
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    doomed = [w.pid for w in workers] if lost == "workers" else [client.run_on_scheduler(os.getpid)]
    client.close()

    def batches():
        yield from [[1]] * 8
        for process in doomed:
            os.kill(process, signal.SIGKILL)
        yield from [[1]] * 8

    with pytest.raises(ibc.InputError, match=message):
        list(cluster.map_batches(sum, batches(), address))
    gc.collect()  # asyncio reports a failed task only when it is collected.
    errors = [each for each in caplog.records if each.levelno >= logging.ERROR]
    assert not [each for each in errors if each.exc_info or each.name == "asyncio"]


def test_an_address_where_nothing_answers_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "SCHEDULER_SECONDS", 0.3)
    with pytest.raises(ibc.InputError, match=r"no Dask scheduler answers at '127.0.0.1"):
        ibc.parse(["Taxes rose."], scheduler=f"127.0.0.1:{free_port()}")

"""The server's rules, without HTTP and on a made-up clock."""

import asyncio
import sqlite3
from dataclasses import replace
from random import Random

import pandas as pd
import pytest
from support import configure, read_csv
from visitors import gold_by_phrase

import ibc_build as ibc
from ibc_build.server import admission
from ibc_build.server.committer import Committer
from ibc_build.server.database import connect
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import Stage
from ibc_build.stages.serve import load_job
from ibc_build.tasks.gold import read_gold
from ibc_build.tasks.own_gold import set_retired


class OfflineServer:
    def __init__(self, study, **settings):
        configure(study, **settings)
        self.database = connect(study.database)
        self.database.execute("PRAGMA synchronous=OFF")
        self.now, self.rng, self.gold = 1e9, Random(0), gold_by_phrase(study)
        self.sessions = Sessions(self.database, load_job(study), self.rng)

    def current(self, worker):
        return admission.current_page(
            self.sessions, admission.Visitor(worker, "device", True), self.now
        )

    def step(self, worker, accuracy=1, seconds=3):
        current, answer = self.current(worker), "liberal"
        if current.page in (Stage.QUIZ, Stage.TASK):
            right = self.gold.get(self.sessions.show(current.submission)["step"].phrase, answer)
            answer = right if self.rng.random() < accuracy else "unsure"
        shown, self.now = self.now, self.now + seconds
        visitor = admission.Visitor(worker, "device", True)
        admission.reply(self.sessions, visitor, current.turn, {"answer": answer}, shown, self.now)
        return self.current(worker).page

    def until(self, worker, stage, **manner):
        while self.current(worker).page != stage:
            assert self.current(worker).turn
            self.step(worker, **manner)

    def wait(self, minutes):
        self.now += 60 * minutes
        self.sessions.maintain(self.now)


def test_a_mixed_crowd_that_comes_and_goes_gives_each_task_three_trusted_workers(study):
    configure(study, "workers", screening='"gold"')  # This server never assesses again.
    server = OfflineServer(study, batch=20)
    rng, crowd, stages = server.rng, {}, {}
    while server.sessions.queue.totals().judgments_needed or crowd:
        if len(crowd) < 6 and server.sessions.queue.task_for("anyone"):
            crowd[f"w{len(stages)}"] = rng.choice([0.4, 0.7, 0.85, 0.95, 0.95])
            stages[f"w{len(stages)}"] = set()
        if not crowd:
            server.wait(31)
            continue
        worker = rng.choice(list(crowd))
        stages[worker].add(server.step(worker, crowd[worker]))
        if not server.current(worker).turn or rng.random() < 0.003:
            del crowd[worker]
    server.wait(31)

    result = ibc.aggregate(study)
    assert result.judgments_needed == server.sessions.queue.totals().judgments_needed
    assert pd.read_csv(study.votes)["judgments"].max() == 3
    assert result.repeated_judgments == 0
    workers = read_csv(study.workers).set_index("worker")
    assert set(workers["status"]) >= {"trusted", "removed", "failed_quiz"}
    assert "2" in workers.loc[workers["status"] == "trusted", "quiz_attempts"].values
    for worker, status in workers["status"].items():
        assert status == server.sessions.qualification.status(worker)
        if Stage.PASSED in stages[worker]:
            assert status in ("trusted", "removed")
        elif Stage.SCREENED_OUT in stages[worker]:
            assert status == "failed_quiz"


def test_the_server_and_aggregate_agree_when_a_question_is_retired_midway(study):
    server = OfflineServer(study, batch=5)
    for number in range(40):
        for _ in range(server.rng.randrange(5, 130)):
            server.step(f"w{number}", accuracy=0.7)
    gold = read_csv(study.gold)
    gold.loc[::4, "retired"] = "yes"
    gold.to_csv(study.gold, index=False)
    sessions = Sessions(server.database, load_job(study), server.rng)
    ibc.aggregate(study)
    statuses = read_csv(study.workers).set_index("worker")["status"].to_dict()
    assert statuses == {worker: sessions.qualification.status(worker) for worker in statuses}
    assert len(set(statuses.values())) >= 3


@pytest.mark.parametrize("taken", [False, True])
def test_one_who_returns_keeps_their_task_unless_others_have_taken_it(study, taken):
    configure(study, "vote", judgments=1, min_votes=1)
    server = OfflineServer(study, batch=1, gold_every=10**9)
    server.until("ann", Stage.TASK)
    server.step("ann")
    before = server.sessions.show(server.current("ann").submission)
    server.wait(31)
    if taken:
        server.until("bob", Stage.FINISHED)
    assert server.sessions.show(server.current("ann").submission) == before
    assert server.step("ann") == (Stage.FINISHED if taken else Stage.TASK)
    assert server.current("ann").submission.notice == ("taken_back" if taken else "")
    server.until("ann", Stage.FINISHED)
    assert ibc.aggregate(study).counted_judgments == 1
    assert not server.database.execute("SELECT sum(held) FROM queue").fetchone()[0]
    stored = pd.read_parquet(study.judgments).merge(pd.read_csv(study.votes))
    assert (stored["worker"] == "ann").sum() == (2 if taken else 6)


def test_retiring_a_quiz_path_does_not_stop_one_who_was_told_that_they_passed(study):
    server = OfflineServer(study, batch=2)
    while (current := server.current("ann")).page != Stage.PASSED:
        number = current.submission and server.sessions.show(current.submission).get("number")
        server.step("ann", accuracy=number not in (1, 2))
    asked = server.database.execute("SELECT task FROM assignments ORDER BY id").fetchall()
    gold = read_gold(study.gold, study.settings.scheme.answers)
    set_retired(study.gold, [path for path in gold if (path.id,) == asked[-1]])
    server.sessions = Sessions(server.database, load_job(study), server.rng)
    server.until("ann", Stage.FINISHED)
    assert not server.current("ann").submission.notice
    assert ibc.aggregate(study).counted_judgments == 1


def test_a_disagreeing_workers_tasks_go_back_and_they_get_no_second_batch(study):
    server = OfflineServer(study, batch=1, gold_every=10**9)
    server.until("ann", Stage.FINISHED)
    assert server.sessions.queue.totals().judgments == 1
    sessions = Sessions(server.database, replace(load_job(study), disagreeing={"ann"}), server.rng)
    again = admission.Visitor("ann", "device", True, session="2")
    assert sessions.queue.totals().judgments == 0
    assert admission.current_page(sessions, again, server.now).page == "taken_part"


def test_an_old_link_shows_the_latest_submissions_code(study):
    server = OfflineServer(study, batch=1)
    server.until("ann", Stage.FINISHED)
    old, new = (admission.Visitor("ann", "device", True, session=each) for each in "12")
    server.database.execute("UPDATE submissions SET session = '1'")
    admission.reply(server.sessions, new, server.sessions.job.consent_version, {}, 0, server.now)
    server.database.execute("UPDATE submissions SET stage = 'screened_out' WHERE session = '2'")
    assert admission.current_page(server.sessions, old, server.now).page == Stage.SCREENED_OUT


def test_work_that_runs_out_during_the_quiz_is_explained(study):
    server = OfflineServer(study)
    server.until("ann", Stage.PASSED)
    server.database.execute("UPDATE queue SET needed = 0")
    assert server.step("ann") == Stage.FINISHED
    assert server.current("ann").submission.notice == "ran_out"


def test_pay_follows_measured_time_and_a_break_is_not_paid(study):
    server = OfflineServer(study, hourly_rate=18, reward=0.1, fee=0.25)
    server.until("ann", Stage.QUIZ, seconds=40)
    server.step("ann", seconds=10)
    server.step("ann", seconds=3600)
    server.step("ann", seconds=-500)
    payroll = ibc.pay(study)
    assert (payroll.rewards, payroll.bonuses, payroll.fee) == (0, 0.76, 0.19)  # 150.001 seconds


def test_slow_workers_are_finished_at_the_budget(study):
    server = OfflineServer(study, hourly_rate=12, fee=0, budget=10)
    server.until("ann", Stage.TASK)
    while server.current("ann").turn:
        server.step("ann", seconds=30)
        server.wait(0)
    assert server.current("ann").page == Stage.FINISHED
    assert 9 < server.sessions.ledger().spent < 10.6  # within one task
    assert server.current("bob").page == admission.EntryPage.FULL


def test_idle_workers_cannot_come_back_to_money_that_has_gone_to_others(study):
    server = OfflineServer(study, batch=5, reward=5, fee=0, budget=10)
    for worker in "abcd":
        server.until(worker, Stage.QUIZ)
        server.wait(31)
    server.until("a", Stage.FINISHED)
    assert [server.current(worker).page for worker in "bcd"] == [admission.EntryPage.NO_ROOM] * 3
    assert server.sessions.ledger().spent <= 10


def test_nobody_is_promised_a_reward_for_work_that_others_have_been_promised(study):
    server = OfflineServer(study, batch=500, reward=4)
    for worker in "abc":
        server.until(worker, Stage.QUIZ)
    assert server.current("d").page == admission.EntryPage.BUSY
    server.wait(31)
    assert server.current("d").page == admission.EntryPage.CONSENT


def test_a_change_that_fails_does_not_take_others_with_it(tmp_path):
    database = connect(tmp_path / "db")
    commit = Committer(database)

    def add(version):
        return commit(lambda: database.execute("INSERT INTO consents VALUES (?, '')", [version]))

    async def together():
        return await asyncio.gather(*map(add, "abac"), return_exceptions=True)

    failed = [isinstance(result, sqlite3.Error) for result in asyncio.run(together())]
    assert failed == [False, False, True, False]
    saved = sqlite3.connect(tmp_path / "db").execute("SELECT version FROM consents").fetchall()
    assert saved == [("a",), ("b",), ("c",)]

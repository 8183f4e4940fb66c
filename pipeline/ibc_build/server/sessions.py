"""The worker's way through a submission.

    instructions ─ quiz ⇄ feedback ─ passed ─ task … task ─ (politics) ─ finished
                    ↑        │
                  retry ─────┴─ screened out

A worker who fails the hidden gold finishes early, since Prolific screens out only at the start.

All state is in the database. A method that changes it must be called inside a transaction.
"""

import sqlite3
from random import Random
from typing import Any

from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.server import pay
from ibc_build.server.assignments import AssignmentKind, Assignments
from ibc_build.server.database import scalar, update
from ibc_build.server.job import Job
from ibc_build.server.qualification import Qualification
from ibc_build.server.submissions import ENDS, Notice, Stage, Submission, submissions
from ibc_build.server.task_queue import TaskQueue
from ibc_build.study.costs import Steps
from ibc_build.study.scheme import accepted
from ibc_build.study.settings import QUIZ_ATTEMPTS
from ibc_build.util.errors import InputError

_ACTIVE = "NOT away AND stage NOT IN (?, ?, ?)"


class Sessions:
    def __init__(
        self,
        database: sqlite3.Connection,
        job: Job,
        rng: Random,
        assignments: Assignments | None = None,
    ):
        self.database, self.job, self.rules = database, job, job.settings.serve
        self._rng, self.assignments = rng, assignments or Assignments(database)
        self.secrets = dict(database.execute("SELECT name, value FROM secrets"))
        self.codes = {
            Stage.FINISHED: self.rules.finished_code or self.secrets["finished_code"],
            Stage.SCREENED_OUT: self.rules.screened_out_code or self.secrets["screened_out_code"],
        }
        scheme = job.settings.scheme.model_dump_json()
        database.execute("INSERT OR IGNORE INTO codebooks (scheme) VALUES (?)", [scheme])
        self.codebook = scalar(database, "SELECT id FROM codebooks WHERE scheme = ?", scheme)
        self.qualification = Qualification(database, job, self.assignments, rng)
        everyone = submissions(database, "worker NOT NULL")
        gone = {each.worker for each in everyone} - {s.worker for s in everyone if s.is_active}
        distrusted = {*job.disagreeing, *(each for each in gone if not self.trusts(each))}
        self.queue = TaskQueue(database, job, self.assignments, distrusted)
        self._steps = Steps.of(job.tasks)
        self._out_of_money = self.ledger().is_spent

    def trusts(self, worker: str) -> bool:
        agrees = worker not in self.job.disagreeing
        return agrees and self.qualification.status(worker) == WorkerStatus.TRUSTED

    def ledger(self, returning: Submission | None = None) -> pay.Ledger:
        """The budget now, or as it would be if the idle submission `returning` were resumed."""
        everyone = [
            s._replace(away=False) if s == returning else s for s in submissions(self.database)
        ]
        return pay.Ledger.of(everyone, self.job.settings, *self._steps)

    def has_work_to_spare(self) -> bool:
        """Whether more judgments are needed than the active workers' batches will supply."""
        totals, share = self.queue.totals(), 1 - 1 / self.rules.gold_every
        active = submissions(self.database, _ACTIVE, *ENDS)
        left = (share * (self.rules.batch - len(self.assignments.kinds(each))) for each in active)
        most = totals.tasks - totals.finished_tasks
        return totals.judgments_needed > sum(min(tasks, most) for tasks in left)

    def maintain(self, now: float) -> None:
        """Take tasks back from workers who have left, and look at the budget."""
        cutoff = now - 60 * self.rules.idle_minutes
        for submission in submissions(self.database, f"seen < ? AND {_ACTIVE}", cutoff, *ENDS):
            self.update(submission, away=True)
            self._review(submission)
        self._out_of_money = self.ledger().is_spent

    def show(self, submission: Submission) -> dict[str, Any]:
        """The values for the submission's page. They never include a phrase of a later step."""
        match submission.stage:
            case Stage.QUIZ | Stage.TASK:
                task, answers = self.assignments.current(submission)
                steps = self.job.steps(task)
                return self._position(submission) | {
                    "earlier": list(zip(steps, answers, strict=False)),
                    "step": steps[len(answers)],
                    "steps": len(steps),
                    "context": self.job.context.get(task),
                }
            case Stage.FEEDBACK:
                task, answers = self.assignments.current(submission)
                gold = self.job.gold.get(task)
                return self._position(submission) | {
                    "gold": gold,
                    "phrase": gold and self.job.steps(task)[gold.step - 1].phrase,
                    "given": gold and answers[gold.step - 1],
                    "expected": gold and accepted(gold.answer),
                }
            case Stage.RETRY:
                return {"score": self.qualification.standing(submission.worker).score}
            case Stage.INSTRUCTIONS:
                return {"has_quiz": self._needs_quiz(submission), "attempts": QUIZ_ATTEMPTS}
            case Stage.FINISHED | Stage.SCREENED_OUT:
                return {"code": self.codes[submission.stage]}
        return {}

    def accept(self, submission: Submission, form: dict[str, str], now: float) -> None:
        """Record the reply to the submission's page, and move on to the next."""
        is_phrase = submission.stage in (Stage.QUIZ, Stage.TASK)
        # A worker's answers are ordered by time, even if the clock is set back.
        now = max(now, submission.seen + 1e-3)
        most = pay.MOST_SECONDS_TO_ANSWER if is_phrase else pay.MOST_SECONDS_TO_READ
        seconds = min(now - submission.seen, most)
        self.update(
            submission, seen=now, seconds=submission.seconds + seconds, turn=submission.turn + 1
        )
        if submission.notice == Notice.TAKEN_BACK:
            self.update(submission, notice="")
        if is_phrase:
            stage = self._answer(submission, form.get("answer", ""), now, seconds)
        elif submission.stage == Stage.POLITICS:
            stage = self._note_politics(submission, form.get("politics", ""))
        elif self._needs_quiz(submission):
            stage = self._next_in_quiz(submission)
        else:
            stage = self._next_task(submission)
        if stage != submission.stage or submission.away:
            self.update(submission, stage=stage, away=False)
        if stage in ENDS:
            self.update(submission, assignment=None)
            self._review(submission)
        elif submission.away:
            self.queue.review(submission.worker, trusted=True)

    def _answer(self, submission: Submission, answer: str, now: float, seconds: float) -> Stage:
        if answer not in self.job.settings.scheme.answers:
            raise InputError(self.job.say("bad_answer"))
        task, answers = self.assignments.current(submission)
        step, is_task = len(answers) + 1, task in self.job.lengths
        self.assignments.add_answer(submission, step, answer, now, seconds, self.codebook)
        if step < self.job.path_lengths[task]:
            if submission.away and is_task and not self.queue.has_room(task):
                self.update(submission, notice=Notice.TAKEN_BACK)
                return self._next_task(submission)
            return submission.stage
        self.assignments.finish(submission)
        if is_task:
            self.recount(task)
        return Stage.FEEDBACK if submission.stage == Stage.QUIZ else self._next_task(submission)

    def _needs_quiz(self, submission: Submission) -> bool:
        if submission.stage != Stage.INSTRUCTIONS:
            return submission.stage != Stage.PASSED
        finished = "worker = ? AND stage = ?"
        earlier = submissions(self.database, finished, submission.worker, Stage.FINISHED)
        return self.job.settings.workers.quiz_size > 0 and not earlier

    def _next_in_quiz(self, submission: Submission) -> Stage:
        worker = submission.worker
        if submission.stage == Stage.RETRY:
            self.database.execute("UPDATE workers SET attempt = attempt + 1 WHERE id = ?", [worker])
        left = self.job.settings.workers.quiz_size - self.assignments.asked(worker)
        undecided = left > 0 or self.qualification.status(worker) == WorkerStatus.UNFINISHED_QUIZ
        if undecided and (question := self.qualification.quiz_question(worker, left)):
            self._assign(submission, question, "quiz")
            return Stage.QUIZ
        if self.qualification.status(worker) in (WorkerStatus.TRUSTED, WorkerStatus.REMOVED):
            return Stage.PASSED
        attempt = scalar(self.database, "SELECT attempt FROM workers WHERE id = ?", worker)
        return Stage.RETRY if attempt < QUIZ_ATTEMPTS else Stage.SCREENED_OUT

    def _next_task(self, submission: Submission) -> Stage:
        worker, every, gold = submission.worker, self.rules.gold_every, self.qualification
        # Hidden gold takes the place of retired questions at once, before any task is paid for.
        standing = gold.standing(worker)
        question = gold.hidden_question(worker) if standing.is_in_doubt else None
        kinds = self.assignments.kinds(submission)
        if not question and len(kinds) >= self.rules.batch:
            return self._finish(submission)
        if not question and standing.must_stop:
            return self._finish(submission, Notice.STOPPED)
        if self._out_of_money or (task := self.queue.task_for(worker)) is None:
            return self._finish(submission, Notice.RAN_OUT)
        # Each run of `every` sentences holds one gold path, at a random position.
        run = kinds[len(kinds) // every * every :]
        is_due = "gold" not in run and not self._rng.randrange(every - len(run))
        if question or (is_due and (question := gold.hidden_question(worker))):
            self._assign(submission, question, "gold")
        else:
            self._assign(submission, task, "task")
            self.recount(task)
        return Stage.TASK

    def _finish(self, submission: Submission, why: Notice | None = None) -> Stage:
        if why:
            self.update(submission, notice=why)
        unasked = "SELECT politics IS NULL FROM workers WHERE id = ?"
        ask = self.rules.ask_politics and scalar(self.database, unasked, submission.worker)
        return Stage.POLITICS if ask else Stage.FINISHED

    def _note_politics(self, submission: Submission, politics: str) -> Stage:
        if politics not in self.job.politics:
            raise InputError(self.job.say("bad_answer"))
        update(self.database, "workers", submission.worker, politics=politics)
        return Stage.FINISHED

    def _review(self, submission: Submission) -> None:
        """Requeue a departed worker's tasks, unless they are trusted. A dip before that is free."""
        self.queue.review(submission.worker, self.trusts(submission.worker))

    def recount(self, task: str) -> None:
        """Let the other workers' queue show that this task has been taken or finished."""
        self.queue.recount([task])

    def _assign(self, submission: Submission, task: str, kind: AssignmentKind) -> None:
        self.update(submission, assignment=self.assignments.add(submission, task, kind))

    def _position(self, submission: Submission) -> dict[str, Any]:
        if submission.stage == Stage.TASK:
            number = len(self.assignments.kinds(submission))
            return {"number": number, "total": max(number, self.rules.batch)}
        asked = self.assignments.asked(submission.worker)
        return {"number": asked, "total": max(asked, self.job.settings.workers.quiz_size)}

    def latest(self, worker: str) -> Submission:
        return submissions(self.database, "worker = ?", worker)[-1]

    def update(self, submission: Submission, **values: object) -> None:
        update(self.database, "submissions", submission.id, **values)

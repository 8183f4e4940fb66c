"""The annotation server's real rules, run for simulated workers without HTTP or a real clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from ibc_build.aggregation import assessment
from ibc_build.server import admission, records
from ibc_build.server.job import Job
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import ENDS, Stage, Submission, submissions
from ibc_build.simulation import crowd
from ibc_build.study import costs

_SECONDS_TO_READ = {
    Stage.INSTRUCTIONS: costs.SECONDS_TO_READ_INSTRUCTIONS,
    Stage.RETRY: costs.SECONDS_TO_READ_INSTRUCTIONS / 2,
}


@dataclass
class ServerRun:
    """A job that runs until the server turns a worker away, for lack of money or of tasks."""

    sessions: Sessions
    truth: Mapping[str, Sequence[str]]
    rng: Random
    _arrivals: int = 0
    _refit_at: float = 4
    _now: float = 0
    _full: bool = False

    def is_open(self) -> bool:
        return not self._full

    def employ(self, worker: crowd.SimulatedWorker) -> bool:
        self._arrivals += 1
        job, database = self.sessions.job, self.sessions.database
        if assessment.changes_with_answers(job.settings) and self._arrivals >= self._refit_at:
            job = Job.of(job.settings, job.tasks, job.key, records.read_answers(database))
            self.sessions, self._refit_at = Sessions(database, job, self.rng), 1.5 * self._arrivals
        visitor = admission.Visitor(f"w{self._arrivals}", "device", prolific=True)
        sessions, self._now = self.sessions, self._now + 3600
        entry = admission.current_page(sessions, visitor, self._now)
        self._full = not entry.turn
        if not self._full:
            shown, self._now = self._now, self._now + costs.SECONDS_TO_CONSENT
            admission.reply(sessions, visitor, entry.turn, {}, shown, self._now)
            theirs = partial(submissions, database, "worker = ?", visitor.worker)
            while (submission := theirs()[-1]).stage not in ENDS:
                self._reply(submission, worker)
        return sessions.trusts(visitor.worker)

    def _reply(self, submission: Submission, worker: crowd.SimulatedWorker) -> None:
        """Reply to the submission's page, or to all the pages of its path."""
        settings, form = self.sessions.job.settings, {}
        if submission.stage in (Stage.QUIZ, Stage.TASK):
            truth = self.truth[self.sessions.assignment(submission).task]
            in_quiz = submission.stage == Stage.QUIZ
            *earlier, form["answer"] = (
                worker.answer(label, in_quiz, settings.scheme, self.rng) for label in truth
            )
            submission = self._record(submission, earlier)
        self._now += _SECONDS_TO_READ.get(submission.stage, settings.pay.seconds_per_answer)
        self.sessions.accept(submission, form, self._now)

    def _record(self, submission: Submission, answers: Sequence[str]) -> Submission:
        """Store a path's answers but the last all at once, since no rule acts until that one."""
        each = max(self.sessions.job.settings.pay.seconds_per_answer, 1e-3)
        self.sessions.database.executemany(
            """INSERT INTO answers (assignment, step, answer, time, seconds, codebook)
            VALUES (?, ?, ?, ?, ?, 1)""",
            [
                (submission.assignment, step, answer, submission.seen + step * each, each)
                for step, answer in enumerate(answers, 1)
            ],
        )
        seconds = each * len(answers)
        self._now += seconds
        return submission._replace(
            seen=submission.seen + seconds,
            seconds=submission.seconds + seconds,
            turn=submission.turn + len(answers),
        )

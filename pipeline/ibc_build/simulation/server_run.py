"""The annotation server's real rules, run for simulated workers without HTTP or a real clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from ibc_build.aggregation import assessment
from ibc_build.server import admission
from ibc_build.server.job import Job
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import ENDS, Stage, Submission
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
        sessions, job, database = self.sessions, self.sessions.job, self.sessions.database
        if assessment.changes_with_answers(job.settings) and self._arrivals >= self._refit_at:
            job = Job.of(job.settings, job.tasks, job.key, sessions.assignments.table())
            sessions = type(sessions)(database, job, self.rng, sessions.assignments)
            self.sessions, self._refit_at = sessions, 1.5 * self._arrivals
        visitor = admission.Visitor(f"w{self._arrivals}", "device", prolific=True)
        self._now += 3600
        entry = admission.current_page(sessions, visitor, self._now)
        self._full = not entry.turn
        if not self._full:
            shown, self._now = self._now, self._now + costs.SECONDS_TO_CONSENT
            admission.reply(sessions, visitor, entry.turn, {}, shown, self._now)
            while (submission := sessions.latest(visitor.worker)).stage not in ENDS:
                self._reply(submission, worker)
        return sessions.trusts(visitor.worker)

    def _reply(self, submission: Submission, worker: crowd.SimulatedWorker) -> None:
        """Reply to the submission's page, or to all the pages of its path."""
        settings, form = self.sessions.job.settings, {}
        if submission.stage in (Stage.QUIZ, Stage.TASK):
            truth = self.truth[self.sessions.assignments.current(submission).task]
            in_quiz, scheme = submission.stage == Stage.QUIZ, settings.scheme
            *earlier, form["answer"] = [worker.answer(t, in_quiz, scheme, self.rng) for t in truth]
            submission = self._record(submission, earlier)
        self._now += _SECONDS_TO_READ.get(submission.stage, settings.pay.seconds_per_answer)
        self.sessions.accept(submission, form, self._now)

    def _record(self, submission: Submission, answers: Sequence[str]) -> Submission:
        """Store a path's answers but the last directly, since no rule acts until that one."""
        each, codebook = (
            max(self.sessions.job.settings.pay.seconds_per_answer, 1e-3),
            self.sessions.codebook,
        )
        add = self.sessions.assignments.add_answer
        for step, answer in enumerate(answers, 1):
            add(submission, step, answer, submission.seen + step * each, each, codebook)
        seconds = each * len(answers)
        self._now += seconds
        return submission._replace(
            seen=submission.seen + seconds,
            seconds=submission.seconds + seconds,
            turn=submission.turn + len(answers),
        )

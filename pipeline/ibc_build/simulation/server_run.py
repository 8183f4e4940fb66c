"""The annotation server's real rules, run for simulated workers without HTTP or a real clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from ibc_build.aggregation import assessment
from ibc_build.server import admission, records
from ibc_build.server.job import Job
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import Stage
from ibc_build.simulation import crowd
from ibc_build.study import costs

_SECONDS_TO_READ = {
    admission.EntryPage.CONSENT: costs.SECONDS_TO_CONSENT,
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
        seconds = job.settings.pay.seconds_per_answer
        sessions, now = self.sessions, self._now + 3600
        while (current := admission.current_page(sessions, visitor, now)).turn:
            form = {}
            if current.submission and current.page in (Stage.QUIZ, Stage.TASK):
                task, answers = sessions.assignment(current.submission)
                truth, in_quiz = self.truth[task][len(answers)], current.page == Stage.QUIZ
                form["answer"] = worker.answer(truth, in_quiz, job.settings.scheme, self.rng)
            shown, now = now, now + _SECONDS_TO_READ.get(current.page, seconds)
            admission.reply(sessions, visitor, current.turn, form, shown, now)
        self._now, self._full = now, isinstance(current.page, admission.EntryPage)
        return sessions.trusts(visitor.worker)

"""A model's quiz and gold, by the workers' rules.

Its first answers stand, so running `annotate` again is no fresh try. Like a worker, a model that
fails the quiz has one more attempt, on other questions. A worker has been told the right answers by
then, so for a model too something must have changed: its prompt or its settings.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from ibc_build.aggregation.worker_scores import GoldAnswer, GoldMarks, WorkerStatus
from ibc_build.platforms.language_models.prompt import Item
from ibc_build.platforms.language_models.store import FAILED, Question, Run, Stored
from ibc_build.study.settings import QUIZ_ATTEMPTS, WorkerSettings

type Judge = Callable[[str, Sequence[Item], str], Awaitable[None]]


@dataclass(frozen=True)
class GoldScore:
    status: WorkerStatus
    """`unfinished_quiz` also while any gold is still to be answered."""
    quiz_correct: int
    quiz_seen: int
    correct: int
    seen: int
    """The quiz included."""
    attempt: int
    rechecked: bool
    """Whether this is the score of a changed prompt, after the model had passed with another."""


class ModelQualification:
    def __init__(
        self,
        run: Run,
        version: str,
        gold: Sequence[Item],
        key: Mapping[str, GoldAnswer],
        rules: WorkerSettings,
        tasks: Sequence[Item],
    ):
        """`gold` is in the order of the workers' quiz. `version` is that of today's prompt."""
        self._run, self._key, self._rules = run, key, rules
        self._tasks = {task.id for task in tasks}
        met, versions = self._met(), {each.version for each in self._replies(Question.PATH)}
        if (
            self._marks(Question.PATH).status(rules) == WorkerStatus.FAILED_QUIZ
            and run.attempt < QUIZ_ATTEMPTS
            and version not in versions
            and sum(item.id not in met for item in gold) >= rules.quiz_size
        ):
            run.attempt, versions = run.attempt + 1, set()
        self.gold = [item for item in gold if met.get(item.id, run.attempt) == run.attempt]
        self.questions = [
            str(Question.PATH),
            *([f"recheck {version}"] * bool(versions - {version})),
        ]
        """A model that passed with another prompt must pass with this one too."""

    @property
    def has_failed(self) -> bool:
        return any(self._score(question).status in FAILED for question in self.questions)

    async def take(self, judge: Judge) -> GoldScore:
        for question in self.questions:
            await judge(question, self.gold[: self._rules.quiz_size], "Quiz")
            quiz = self._marks(question).status(self._rules)
            if quiz not in (WorkerStatus.FAILED_QUIZ, WorkerStatus.UNFINISHED_QUIZ):
                await judge(question, self.gold, "Gold")
            score = self._score(question)
            if not score.rechecked and score.status != WorkerStatus.UNFINISHED_QUIZ:
                self._run.note(status=score.status)
            if score.status != WorkerStatus.TRUSTED:
                break
        return score

    def _score(self, question: str) -> GoldScore:
        marks = self._marks(question)
        status, quiz = marks.status(self._rules), marks.first[: self._rules.quiz_size]
        if status != WorkerStatus.FAILED_QUIZ and len(marks.first) < len(self.gold):
            status = WorkerStatus.UNFINISHED_QUIZ
        counts = sum(quiz), len(quiz), sum(marks.first), len(marks.first)
        return GoldScore(status, *counts, self._run.attempt, rechecked=question != Question.PATH)

    def _marks(self, question: str) -> GoldMarks:
        return GoldMarks.of([each[:3] for each in self._replies(question)], self._key)

    def _replies(self, question: str) -> list[Stored]:
        """Its replies to gold in this attempt."""
        replies = (each for each in self._run.replies(question) if each.task not in self._tasks)
        return [each for each in replies if each.attempt == self._run.attempt]

    def _met(self) -> dict[str, int]:
        """The attempt in which it met each path."""
        return {each.task: each.attempt for each in self._run.replies(Question.PATH)}

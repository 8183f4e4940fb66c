"""Whose answers count, and how many more each task needs. The server and `aggregate` share this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ibc_build.aggregation import adaptive
from ibc_build.aggregation.alt_test import AltTest, alt_tests
from ibc_build.aggregation.categories import combined, positions
from ibc_build.aggregation.disagreement import disagreeing
from ibc_build.aggregation.judgments import MODEL_PREFIX, NODE, by_task
from ibc_build.aggregation.scales import values_of
from ibc_build.aggregation.worker_model import WorkerModel
from ibc_build.aggregation.worker_scores import WorkerStatus, counted_votes, screen_workers
from ibc_build.study.choices import LabelsFrom, Screening
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings, VoteSettings

FEWEST_TESTED = 3
"""The alt-test's authors advise three workers."""


@dataclass(frozen=True)
class Assessment:
    settings: Settings
    answers: pd.DataFrame
    tasks: pd.DataFrame
    key: pd.DataFrame
    workers: pd.DataFrame
    """A `WorkerScore` for each person and model."""
    votes: pd.DataFrame
    """People's answers that count."""

    @property
    def disagreeing(self) -> set[str]:
        """Those who passed the gold, but whose answers are too unlike the other workers'."""
        return set(self.workers["worker"][self.workers["status"] == WorkerStatus.DISAGREES])

    @cached_property
    def alt_tests(self) -> dict[str, AltTest]:
        """Each model's test, by its name. In a mixed study a model's answers decide which tasks get
        more workers, so only the test tasks are a fair sample."""
        rules, scheme, people = self.settings.vote, self.settings.scheme, self.votes
        every_model = self.workers.assign(status=str(WorkerStatus.TRUSTED))
        models = counted_votes(self.answers, every_model, self.tasks, of_models=True)
        if rules.labels_from == LabelsFrom.MIXED:
            people = people[people["task"].isin(self._test_tasks)]
        tests = alt_tests(
            people, models, rules.epsilon, scheme.answers, values_of(scheme), scheme.positions
        )
        return {worker.removeprefix(MODEL_PREFIX): test for worker, test in tests.items()}

    @cached_property
    def partner(self) -> str | None:
        """In a mixed study, the best of the models that have passed the gold and the alt-test."""
        if self.settings.vote.labels_from != LabelsFrom.MIXED:
            return None
        trusted = set(self._model_votes["worker"].unique())
        fit = {
            name: test.advantage or 0
            for name, test in self.alt_tests.items()
            if test.passed
            and test.tested_workers >= FEWEST_TESTED
            and MODEL_PREFIX + name in trusted
        }
        return max(fit, key=fit.__getitem__, default=None)

    @cached_property
    def label_votes(self) -> pd.DataFrame:
        """The answers that make the labels. The partner votes only in place of a missing worker."""
        rules = self.settings.vote
        if rules.labels_from == LabelsFrom.MODELS:
            return self._model_votes
        if not self.partner:
            return self.votes
        people = self.votes.groupby("task")["worker"].nunique()
        theirs = self._partner_votes
        return pd.concat(
            [self.votes, theirs[theirs["task"].astype("str").map(people) < rules.judgments]]
        )

    @cached_property
    def worker_model(self) -> WorkerModel:
        return WorkerModel.fit(self.label_votes, self.answers, self.key, self.settings.scheme)

    def rule(self, rules: VoteSettings) -> adaptive.Rule:
        """How many more workers a task needs, under these `rules`."""
        partner = by_task(self._partner_votes) if self.partner else {}
        return adaptive.rule(rules, lambda: self.worker_model.confidence, partner)

    @cached_property
    def needed(self) -> adaptive.Rule:
        return self.rule(self.settings.vote)

    @cached_property
    def _model_votes(self) -> pd.DataFrame:
        return counted_votes(self.answers, self.workers, self.tasks, of_models=True)

    @cached_property
    def _partner_votes(self) -> pd.DataFrame:
        theirs = self._model_votes[self._model_votes["worker"] == f"{MODEL_PREFIX}{self.partner}"]
        return theirs[~theirs["task"].isin(self._test_tasks)]

    @cached_property
    def _test_tasks(self) -> list[str]:
        return [
            each for each in self.tasks["id"] if adaptive.is_test_task(each, self.settings.vote)
        ]


def assess(
    answers: pd.DataFrame, tasks: pd.DataFrame, key: pd.DataFrame, settings: Settings
) -> Assessment:
    """Screen the workers by gold, and then those who remain by their agreement with each other."""
    workers, votes = screen_workers(answers, tasks, key, settings.workers)
    if settings.workers.screening == Screening.AGREEMENT:
        out = _disagreeing(votes, settings.scheme)
        workers.loc[workers["worker"].isin(out), "status"] = str(WorkerStatus.DISAGREES)
        votes = votes[~votes["worker"].isin(out)] if out else votes
    return Assessment(settings, answers, tasks, key, workers, votes)


def changes_with_answers(settings: Settings) -> bool:
    """Whether the server must assess again as answers come in. It follows gold by itself."""
    return (
        adaptive.learns(settings.vote)
        or settings.workers.screening == Screening.AGREEMENT
        or settings.vote.labels_from == LabelsFrom.MIXED
    )


def _disagreeing(votes: pd.DataFrame, scheme: Scheme) -> list[str]:
    given = votes.loc[votes["answer"].isin(scheme.answers), [*NODE, "worker", "answer"]]
    worker, names = pd.factorize(given["worker"])
    is_out = disagreeing(
        pd.factorize(given["task"])[0],
        pd.factorize(combined(given, NODE), sort=True)[0],
        worker,
        positions(given["answer"], scheme.answers),
        np.isin(scheme.answers, scheme.no_side),
    )
    return list(names[is_out])

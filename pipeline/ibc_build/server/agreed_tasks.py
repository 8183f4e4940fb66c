"""Finished tasks on which all trusted workers agreed. The researcher can accept them as gold."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import pandas as pd

from ibc_build.aggregation.judgments import Judgment, by_task
from ibc_build.server.job import Job
from ibc_build.tasks.gold import GoldPath
from ibc_build.tasks.own_gold import GoldCandidate
from ibc_build.treebank.tokens import id_number

FEWEST_WORKERS = 2
OFFERS_PER_ANSWER = 4


class AgreedTask(NamedTuple):
    task: str
    phrase: str
    workers: int
    gold: GoldPath


def agreed_tasks(votes: pd.DataFrame, job: Job) -> list[AgreedTask]:
    """A few for each answer but unsure, among the tasks whose sentence is not gold yet."""
    by_answer = defaultdict[str, list[tuple[str, list[Judgment]]]](list)
    for task, served in sorted(by_task(votes).items()):
        judgments = [*job.elsewhere.get(task, ()), *served]
        answers = judgments[0].answers
        agreed = len(judgments) >= FEWEST_WORKERS and all(j.answers == answers for j in judgments)
        if agreed and task not in job.twins and not job.needed(judgments, task):
            by_answer[answers[-1]].append((task, judgments))
    found: list[AgreedTask] = []
    for answer in job.settings.scheme.labels:
        usable = filter(None, (_as_gold(*each, job) for each in by_answer[answer]))
        found += islice(usable, OFFERS_PER_ANSWER)
    return found


def _as_gold(task: str, judgments: Sequence[Judgment], job: Job) -> AgreedTask | None:
    """The known phrase is one that got the sentence's answer. The task's id picks it, so that it
    is not always at the same step."""
    candidate, answers = GoldCandidate.of(*job.sentence(task), job.settings), judgments[0].answers
    steps = zip(job.steps(task), answers, strict=True)
    alike = [step.phrase for step, answer in steps if answer == answers[-1]]
    if not candidate or not (alike := [each for each in alike if each in candidate.phrases]):
        return None
    phrase = alike[id_number(task) % len(alike)]
    gold = candidate.as_gold(phrase, answers[-1], "", job.settings.scheme)
    return AgreedTask(task, phrase, len(judgments), gold)

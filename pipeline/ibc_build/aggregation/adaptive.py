"""How many more judgments a task should get. The server and `aggregate` share these rules."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ibc_build.aggregation.judgments import Judgment
from ibc_build.study.choices import LabelsFrom
from ibc_build.study.settings import VoteSettings
from ibc_build.util.arrays import Floats

type Rule = Callable[[Sequence[Judgment], str], int]
"""From people's judgments of a task, and its id, to how many more it needs."""
type Confidence = Callable[[Sequence[Judgment]], Floats]


def rule(
    rules: VoteSettings,
    confidence: Callable[[], Confidence],
    partner: Mapping[str, Sequence[Judgment]],
) -> Rule:
    """The study's stopping rule. `confidence` fits the worker model, if the rule needs it.

    `partner` has the judgment of each task by a model that may stand in for a worker.
    """
    if learns(rules):
        by_people = partial(until_confident, rules, confidence())
    else:
        by_people = partial(until_decided if rules.adaptive else until_full, rules)

    def needed(judgments: Sequence[Judgment], task: str) -> int:
        if is_test_task(task, rules):
            return until_full(rules, judgments)
        if rules.labels_from == LabelsFrom.MODELS:
            return 0
        if task in partner:
            return min(by_people(judgments), until_confirmed(rules, partner[task], judgments))
        return by_people(judgments)

    return needed


def is_test_task(task: str, rules: VoteSettings) -> bool:
    """Whether the task is in the random share that gets all its workers, to test models on."""
    if rules.labels_from == LabelsFrom.PEOPLE:
        return False
    return int.from_bytes(hashlib.sha256(task.encode()).digest()[:4]) < rules.test_share * 2**32


def learns(rules: VoteSettings) -> bool:
    """Whether the rule uses the worker model, which must be fitted again as answers come in."""
    return rules.adaptive and rules.method == "bayes"


def until_full(rules: VoteSettings, judgments: Sequence[Judgment]) -> int:
    """Ask until every step has the full number of votes. An unreadable answer is no vote."""
    steps = zip(*(each.answers for each in judgments), strict=True)
    votes = min((len(step) - step.count("") for step in steps), default=0)
    return max(rules.judgments - votes, 0)


def until_decided(rules: VoteSettings, judgments: Sequence[Judgment]) -> int:
    """Ask for the fewest judgments that could settle every label. With two votes of three:

    no judgments                         2
    two that agree at every step         0    the third could not change a label
    two that differ at some step         1
    """
    steps = zip(*(each.answers for each in judgments), strict=True) if judgments else [()]
    return max(_to_decide(Counter(filter(None, step)), rules) for step in steps)


def _to_decide(votes: Counter[str], rules: VoteSettings) -> int:
    top, second, *_ = [*sorted(votes.values(), reverse=True), 0, 0]
    left = max(rules.judgments - votes.total(), 0)
    if top + left < rules.min_votes:
        return 0
    enough = (n for n in range(left) if top + n >= rules.min_votes and top + n > second + left - n)
    return next(enough, left)


def until_confirmed(
    rules: VoteSettings, model: Sequence[Judgment], judgments: Sequence[Judgment]
) -> int:
    """Ask for one worker after another, until every step has a label with the model's vote.

    model    workers
    left     left              0
    left     right             1
    left     right, right      0
    left     right, neutral    1
    """
    steps = zip(*(each.answers for each in (*model, *judgments)), strict=True)
    tallies = ([*sorted(Counter(filter(None, step)).values())[::-1], 0, 0] for step in steps)
    is_settled = all(top >= rules.min_votes and top > second for top, second, *_ in tallies)
    return int(not (judgments and is_settled))


def until_confident(
    rules: VoteSettings, confidence: Confidence, judgments: Sequence[Judgment]
) -> int:
    """Ask for one more while the confidence in the sentence, or the mean over steps, is low."""
    if not judgments:
        return 1
    if not until_full(rules, judgments):
        return 0
    steps = confidence(judgments)
    return int(min(steps[-1], steps.mean()) < max(rules.confidence, rules.min_probability))

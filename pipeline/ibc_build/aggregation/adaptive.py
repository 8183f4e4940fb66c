"""How many more judgments a task should get. The server and `aggregate` both ask here."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from ibc_build.aggregation.dawid_skene import Floats
from ibc_build.aggregation.judgments import Judgment
from ibc_build.study.settings import VoteSettings

Rule = Callable[[Sequence[Judgment]], int]
Confidence = Callable[[Sequence[Judgment]], Floats]


def rule(rules: VoteSettings, confidence: Callable[[], Confidence]) -> Rule:
    """`confidence` fits the model of the workers, and is called only if the rule needs one."""
    if not rules.adaptive:
        return partial(until_full, rules)
    if rules.method == "majority":
        return partial(until_decided, rules)
    return partial(until_confident, rules, confidence())


def until_full(rules: VoteSettings, judgments: Sequence[Judgment]) -> int:
    """An answer that could not be read is no vote."""
    steps = zip(*(each.answers for each in judgments), strict=True)
    votes = min((len(step) - step.count("") for step in steps), default=0)
    return max(rules.judgments - votes, 0)


def until_decided(rules: VoteSettings, judgments: Sequence[Judgment]) -> int:
    """The fewest that could put every label beyond change. With the paper's two votes of three:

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


def until_confident(
    rules: VoteSettings, confidence: Confidence, judgments: Sequence[Judgment]
) -> int:
    """One at a time, while the sentence is in doubt, or its steps are on average."""
    if not judgments:
        return 1
    if not until_full(rules, judgments):
        return 0
    steps = confidence(judgments)
    return int(min(steps[-1], steps.mean()) < max(rules.confidence, rules.min_probability))

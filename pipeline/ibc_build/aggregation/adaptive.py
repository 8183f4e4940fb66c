"""How many more judgments a task should get. The server and `aggregate` share these rules."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from ibc_build.aggregation.judgments import Judgment
from ibc_build.study.settings import VoteSettings
from ibc_build.util.arrays import Floats

Rule = Callable[[Sequence[Judgment]], int]
Confidence = Callable[[Sequence[Judgment]], Floats]


def rule(rules: VoteSettings, confidence: Callable[[], Confidence]) -> Rule:
    """The study's stopping rule. `confidence` fits the worker model, if the rule needs it."""
    if learns(rules):
        return partial(until_confident, rules, confidence())
    return partial(until_decided if rules.adaptive else until_full, rules)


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

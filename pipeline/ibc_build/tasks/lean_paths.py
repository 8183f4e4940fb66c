"""Lean paths: the paper's path without the steps that would only repeat an answer.

A step that adds one content word or none hardly ever changes the label, and such steps are nearly
half of all. Polarity switches where a step adds a negation or reports someone else's view, so those
steps always stay.
"""

from collections.abc import Collection, Sequence
from itertools import accumulate

from ibc_build.treebank.tokens import fold, is_word
from ibc_build.treebank.trees import Span

WORTH_A_STEP = 2
"""Content words that a first phrase must have, and that each later one must add."""

# These lists are model-labelled.
_NEGATIONS = """
    not n't no never neither nor none nobody nothing nowhere cannot without hardly scarcely
"""
_VERBS_OF_ATTRIBUTION = """
    say says said saying claim claims claimed claiming argue argues argued arguing
    believe believes believed believing think thinks thought insist insists insisted insisting
    tell tells told telling assert asserts asserted allege alleges alleged contend contends
    contended suggest suggests suggested pretend pretends pretended pretending assume assumes
    assumed deny denies denied denying accuse accuses accused warn warns warned called so-called
    blame blames blamed blaming
"""
_OTHER_PEOPLE = "liberals conservatives democrats republicans critics opponents"
SWITCH_WORDS = frozenset(f"{_NEGATIONS} {_VERBS_OF_ATTRIBUTION} {_OTHER_PEOPLE}".split())


def lean(
    path: Sequence[Span],
    words: Sequence[str],
    stop_words: Collection[str],
    keep: Span | None = None,
) -> list[Span]:
    """The steps of `path` that are worth asking, chosen from the sentence down.

        They do not want to cut taxes on family farms.    the sentence
        do not want to cut taxes on family farms          skipped: no content word fewer
        want to cut taxes on family farms                 kept: the next step adds a negation
        cut taxes on family farms                         skipped: no content word fewer
        taxes on family farms                             skipped: only one fewer
        family farms                                      kept: two fewer

    The phrase `keep` stays in any case, and a phrase too much like it gives way.
    """
    folded = list(map(fold, words))
    content = [0, *accumulate(is_word(word) and word not in stop_words for word in folded)]
    switches = [0, *accumulate(word in SWITCH_WORDS for word in folded)]

    def is_worth_a_step(inner: Span, outer: Span) -> bool:
        size, outer_size = (content[end] - content[start] for start, end in (inner, outer))
        inside, around = (switches[end] - switches[start] for start, end in (inner, outer))
        if around > inside:
            return size > 0
        return min(size, outer_size - size) >= WORTH_A_STEP

    kept = [path[-1]]
    for span in reversed(path[:-1]):
        crowds_keep = keep is not None and span.covers(keep) and not is_worth_a_step(keep, span)
        if span == keep or (is_worth_a_step(span, kept[-1]) and not crowds_keep):
            kept.append(span)
    return kept[::-1]

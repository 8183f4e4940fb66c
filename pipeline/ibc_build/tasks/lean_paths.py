"""Lean paths: the paper's path without the steps that would only repeat an answer.

A step that adds one content word or none hardly ever changes the label, and such steps are nearly
half of all. Polarity switches where a step adds a negation or reports someone else's view, so those
steps always stay.
"""

import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from ibc_build.corpus.words import stop_words
from ibc_build.io.files import bundled, read_text
from ibc_build.treebank.tokens import fold, is_word
from ibc_build.treebank.trees import Span

WORTH_A_STEP = 2
"""Content words that a first phrase must have, and that each later one must add."""


@cache
def switch_words(language: str) -> frozenset[str]:
    """The language's negations, verbs of attribution and names for opponents, if it has a list."""
    lists = tomllib.loads(read_text(bundled("data", "switch-words.toml"))).get(language, {})
    return frozenset(map(fold, " ".join(lists.values()).split()))


def lean(
    path: Sequence[Span],
    words: Sequence[str],
    language: str,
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
    folded, stop, switching = list(map(fold, words)), stop_words(language), switch_words(language)
    content = [0, *accumulate(is_word(word) and word not in stop for word in folded)]
    switches = [0, *accumulate(word in switching for word in folded)]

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

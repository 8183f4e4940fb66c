"""Choosing the one path of a sentence that workers judge (Iyyer et al. 2014, section 3.2.1)."""

import re
from collections.abc import Collection, Iterator, Sequence

from ibc_build.study.choices import PathRule
from ibc_build.study.settings import Settings
from ibc_build.tasks.lean_paths import lean
from ibc_build.treebank.tokens import CLITIC, fold, is_word
from ibc_build.treebank.trees import Span, Tree

OPEN_CLASS = frozenset({"NP", "VP", "ADJP"})

type Branch = tuple[Tree, ...]
"""The nodes from a word up to the root."""


def choose_path(tree: Tree, partisan_words: Collection[str]) -> list[Span]:
    """The phrases to show, deepest first and the sentence last.

    The path is the longest one that ends in a partisan word. Without such a word, it is the one
    with the most NP, VP and ADJP nodes.

    (S (NP They) (VP repealed (NP (NP the death tax) (PP in (NP June)))) .), with "tax" partisan:

        the death tax
        the death tax in June
        repealed the death tax in June
        They repealed the death tax in June.
    """
    words = tree.words()
    branches = list(_branches(tree))
    partisan = [branch for branch in branches if fold(branch[0].word) in partisan_words]

    def rank(branch: Branch) -> tuple[int, int, int]:
        phrases = [node.span for node in branch if node.category in OPEN_CLASS]
        # Between equals, "the federal deficit" is a better start than "it".
        first_size = phrases[0].end - phrases[0].start if phrases else 0
        return len(branch) if partisan else 0, len(phrases), first_size

    return _phrases(max(partisan or branches, key=rank), words)


def _branches(tree: Tree, above: Branch = ()) -> Iterator[Branch]:
    if not tree.children:
        yield (tree, *above)
    for child in tree.children:
        yield from _branches(child, (tree, *above))


def _phrases(branch: Branch, words: Sequence[str]) -> list[Span]:
    """Open-class nodes and the root, less any that repeats its parent or is a fragment."""

    def size(span: Span) -> int:
        return sum(map(is_word, words[span.start : span.end]))

    path = [branch[-1].span]
    for node in reversed(branch[:-1]):
        adds_a_step = 0 < size(node.span) < size(path[-1])
        if node.category in OPEN_CLASS and adds_a_step and not _is_fragment(node):
            path.append(node.span)
    return path[::-1]


def _is_fragment(phrase: Tree) -> bool:
    """Whether it reads like "'re winning" or "the Minister's"."""
    leaves = phrase.leaves()
    return bool(re.fullmatch(CLITIC, leaves[0].word, re.IGNORECASE)) or leaves[-1].category == "POS"


def steps_to_ask(
    path: Sequence[Span], words: Sequence[str], settings: Settings, keep: Span | None = None
) -> list[Span]:
    """The steps of a full path that the study's rules ask for. `keep` is a gold path's phrase."""
    if settings.tasks.path == PathRule.SENTENCE:
        return [path[-1]]
    if settings.tasks.path == PathRule.LEAN:
        path = lean(path, words, settings.language, keep)
    return shorten(path, settings.tasks.max_phrases, keep)


def shorten(path: Sequence[Span], most: int, keep: Span | None = None) -> list[Span]:
    """At most `most` phrases, evenly spread from the sentence down to the deepest. 0 means all.

    >>> [span.end for span in shorten([Span(0, end) for end in range(1, 8)], 3)]
    [1, 4, 7]
    """
    if not 0 < most < len(path):
        return list(path)
    stride = (len(path) - 1) / max(most - 1, 1)
    steps = [len(path) - 1 - round(number * stride) for number in range(most)]
    if keep is not None and (kept := path.index(keep)) not in steps:
        nearest = min(steps[1:], key=lambda step: abs(step - kept), default=None)
        steps = [kept, *(step for step in steps if step != nearest)]
    return [path[step] for step in sorted(steps)]

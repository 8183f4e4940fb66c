"""From a treebank to training and held-out sentences, without flattering the model."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ibc_build.core.scheme import NEUTRAL, UNSURE
from ibc_build.core.tokens import essence
from ibc_build.core.treebank import Sentence
from ibc_build.methods.sampling import balance

Group = str | int
"""Sentences that stay together: those of an author, or one by its number."""


@dataclass(frozen=True)
class Split:
    training: list[Sentence]
    held_out: list[Sentence]
    by_author: bool
    """Whether all authors are known, and none is in both parts."""


def polar(treebank: Sequence[Sentence]) -> list[Sentence]:
    return [sentence for sentence in treebank if sentence.label not in (NEUTRAL, UNSURE)]


def distinct(treebank: Sequence[Sentence]) -> list[Sentence]:
    """One copy of each sentence, and none of a sentence whose copies disagree on its label."""
    copies = defaultdict(list)
    for sentence in treebank:
        copies[essence("".join(sentence.tree.words()))].append(sentence)
    return [same[0] for same in copies.values() if len({each.label for each in same}) == 1]


def balanced(
    sentences: Sequence[Sentence], labels: Collection[str], rng: np.random.Generator
) -> list[Sentence]:
    return [sentences[i] for i in balance([sentence.label for sentence in sentences], labels, rng)]


def hold_out(sentences: Sequence[Sentence], share: float, rng: np.random.Generator) -> Split:
    """Set about `share` of each label aside, by whole authors where that is possible.

    Both parts are balanced, so that guessing scores 50%.
    """
    labels = {sentence.label for sentence in sentences}
    alone: list[Group] = list(range(len(sentences)))
    authors = [
        sentence.author.casefold() or number
        for sentence, number in zip(sentences, alone, strict=True)
    ]
    all_known = all(sentence.author for sentence in sentences)
    for groups in (authors, alone) if share else ():
        chosen = _choose(groups, sentences, share, rng)
        parts: tuple[list[Sentence], list[Sentence]] = [], []
        for group, sentence in zip(groups, sentences, strict=True):
            parts[group in chosen].append(sentence)
        if all({sentence.label for sentence in part} == labels for part in parts):
            training, held_out = (balanced(part, labels, rng) for part in parts)
            return Split(training, held_out, by_author=groups is authors and all_known)
    return Split(balanced(sentences, labels, rng), [], by_author=False)


def _choose(
    groups: Sequence[Group], sentences: Sequence[Sentence], share: float, rng: np.random.Generator
) -> set[Group]:
    """Random groups of each leaning, or none if some label is the leaning of fewer than two."""
    counts: defaultdict[Group, Counter[str]] = defaultdict(Counter)
    for group, sentence in zip(groups, sentences, strict=True):
        counts[group][sentence.label] += 1
    chosen = set()
    for label in sorted({sentence.label for sentence in sentences}):
        leaning = [group for group, count in counts.items() if count.most_common(1)[0][0] == label]
        if len(leaning) < 2:
            return set()
        sizes = [counts[group].total() for group in leaning]
        room = share * sum(sizes)
        taken: list[Group] = []
        for index in rng.permutation(len(leaning)):
            if sizes[index] <= 2 * room and len(taken) < len(leaning) - 1:
                taken.append(leaning[index])
                room -= sizes[index]
        chosen.update(taken or [leaning[np.argmin(sizes)]])
    return chosen

"""Dividing sentences between training and testing, without flattering the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ibc_build.evaluation.protocol import EvaluationRules, Protocol
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import dedup_key
from ibc_build.util.sampling import balance

Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    training: list[Sentence]
    held_out: list[Sentence]
    by_author: bool
    """Whether all authors are known, and none is in both parts."""


def wording(sentence: Sentence) -> str:
    """What a sentence shares with its repeats."""
    return dedup_key("".join(sentence.tree.words()))


def distinct(treebank: Sequence[Sentence]) -> list[Sentence]:
    """One copy of each sentence, and none of a sentence whose copies disagree on its label."""
    copies = defaultdict(list)
    for sentence in treebank:
        copies[wording(sentence)].append(sentence)
    return [same[0] for same in copies.values() if len({each.label for each in same}) == 1]


def unrelated(
    sentences: Sequence[Sentence], test: Sequence[Sentence], rules: EvaluationRules
) -> list[Sentence]:
    """The sentences that are not in `test`, nor by its authors if the protocol keeps them apart."""
    wordings, authors = set(map(wording, test)), {each.author.casefold() for each in test} - {""}
    return [
        sentence
        for sentence in sentences
        if wording(sentence) not in wordings
        and (rules.protocol == Protocol.PAPER or sentence.author.casefold() not in authors)
    ]


def downsample(
    sentences: Sequence[Sentence], rules: EvaluationRules, rng: np.random.Generator
) -> list[Sentence]:
    """Equally many of each label, if the rules ask for that."""
    labels = [sentence.label for sentence in sentences]
    kept = balance(labels, set(labels), rng) if rules.balance else range(len(labels))
    return [sentences[index] for index in kept]


def author_groups(authors: Sequence[str]) -> Numbers:
    """A number for each author. A sentence without one is a group of its own.

    >>> author_groups(["Lee", "", "LEE", ""]).tolist()
    [0, 1, 0, 2]
    """
    keys = [author.casefold() or alone for alone, author in enumerate(authors)]
    return pd.factorize(np.array(keys, dtype=object))[0]


def count_authors(sentences: Sequence[Sentence]) -> int:
    return len({sentence.author.casefold() for sentence in sentences})


def hold_out(
    sentences: Sequence[Sentence], share: float, rules: EvaluationRules, rng: np.random.Generator
) -> Split:
    """Set about `share` of each label aside, by whole authors where that is possible."""
    for groups, by_author in _groupings(sentences, rules) if share else ():
        for chosen in _draws(_counts(groups, sentences), share, rng):
            held = np.isin(groups, chosen)
            if parts := _parts(sentences, [~held, held], rules, rng):
                return Split(parts[0], parts[1], by_author)
    return Split(downsample(sentences, rules, rng), [], False)


def cross_validation(
    sentences: Sequence[Sentence], folds: int, rules: EvaluationRules, rng: np.random.Generator
) -> list[Split]:
    """A split for each fold. There are fewer if some fold would otherwise lack a label, as with
    few authors, and none if a label has only one sentence."""
    for groups, by_author in _groupings(sentences, rules):
        counts = _counts(groups, sentences)
        for count in range(min(folds, (counts > 0).sum(axis=0).min()), 1, -1):
            fold = _assign_folds(counts, count, rng)[groups]
            if parts := _parts(sentences, [fold == each for each in range(count)], rules, rng):
                return [
                    Split(list(chain(*parts[:each], *parts[each + 1 :])), parts[each], by_author)
                    for each in range(count)
                ]
    return []


def _groupings(
    sentences: Sequence[Sentence], rules: EvaluationRules
) -> Iterator[tuple[Numbers, bool]]:
    """Ways to keep sentences together, the best first, and whether each keeps all authors apart."""
    authors = [sentence.author for sentence in sentences]
    if any(authors) and rules.protocol == Protocol.HONEST:
        yield author_groups(authors), all(authors)
    yield np.arange(len(sentences)), False


def _counts(groups: Numbers, sentences: Sequence[Sentence]) -> Numbers:
    """[group, label]: how many sentences."""
    names, labels = np.unique([sentence.label for sentence in sentences], return_inverse=True)
    counts = np.zeros((groups.max() + 1, len(names)), np.intp)
    np.add.at(counts, (groups, labels), 1)
    return counts


def _parts(
    sentences: Sequence[Sentence],
    members: Sequence[NDArray[np.bool_]],
    rules: EvaluationRules,
    rng: np.random.Generator,
) -> list[list[Sentence]]:
    """The parts, if each has every label. Each is balanced by itself, so that knowing which
    label is commoner in one says nothing about another."""
    labels = {sentence.label for sentence in sentences}
    parts = [list(compress(sentences, each)) for each in members]
    if any({sentence.label for sentence in part} != labels for part in parts):
        return []
    return [downsample(part, rules, rng) for part in parts]


def _assign_folds(counts: Numbers, folds: int, rng: np.random.Generator) -> Numbers:
    """Each group's fold. The largest goes first, to the fold that has least of its labels."""
    shares, order = counts / counts.sum(axis=0), rng.permutation(len(counts))
    fold, filled = np.empty_like(order), np.zeros((folds, counts.shape[1]))
    for group in order[np.argsort(-counts[order].sum(axis=1), kind="stable")]:
        fold[group] = np.argmin(filled @ shares[group])
        filled[fold[group]] += shares[group]
    return fold


def _draws(counts: Numbers, share: float, rng: np.random.Generator) -> Iterator[list[int]]:
    """Groups to hold out. A random draw can miss a rare label, so ever larger folds follow."""
    yield _choose(counts, share, rng)
    for folds in range(min(round(1 / share), (counts > 0).sum(axis=0).min(), 100), 1, -1):
        yield np.flatnonzero(_assign_folds(counts, folds, rng) == 0).tolist()


def _choose(counts: Numbers, share: float, rng: np.random.Generator) -> list[int]:
    """Random groups of each leaning, but never all of one."""
    chosen: list[int] = []
    for label in range(counts.shape[1]):
        leaning = np.flatnonzero(counts.argmax(axis=1) == label)
        if len(leaning) < 2:
            continue
        sizes = counts[leaning].sum(axis=1)
        room = share * sizes.sum()
        taken: list[int] = []
        for index in rng.permutation(len(leaning)):
            if sizes[index] <= 2 * room and len(taken) < len(leaning) - 1:
                taken.append(leaning[index])
                room -= sizes[index]
        chosen += taken or [leaning[np.argmin(sizes)]]
    return chosen

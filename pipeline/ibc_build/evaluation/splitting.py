"""Dividing sentences between training and testing, without flattering the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress

import numpy as np

from ibc_build.evaluation.protocol import EvaluationRules, Protocol
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import dedup_key
from ibc_build.util.arrays import Integers
from ibc_build.util.folds import folds_by_author, groupings, label_counts, stratified_folds
from ibc_build.util.sampling import balance


@dataclass(frozen=True)
class Split:
    training: list[Sentence]
    held_out: list[Sentence]
    by_author: bool
    """Whether all authors are known, and none is in both parts."""

    def is_seen(self, words: Sequence[str]) -> bool:
        """Whether a node of some training sentence has these words."""
        return dedup_key("".join(words)) in self._training_phrases

    @cached_property
    def _training_phrases(self) -> set[str]:
        trees = ((each.tree.words(), each.tree.spans()) for each in self.training)
        phrases = {"".join(words[start:end]) for words, spans in trees for start, end in spans}
        return set(map(dedup_key, phrases))


def wording(sentence: Sentence) -> str:
    """A key that is equal for duplicate sentences."""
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


def count_authors(sentences: Sequence[Sentence]) -> int:
    return len({sentence.author.casefold() for sentence in sentences})


def hold_out(
    sentences: Sequence[Sentence], share: float, rules: EvaluationRules, rng: np.random.Generator
) -> Split:
    """Set about `share` of each label aside, by whole authors where that is possible."""
    labels = [sentence.label for sentence in sentences]
    for groups, by_author in groupings(_authors(sentences, rules)) if share else ():
        for chosen in _draws(label_counts(groups, labels), share, rng):
            held = np.isin(groups, chosen)
            parts = [list(compress(sentences, members)) for members in (~held, held)]
            if all({sentence.label for sentence in part} == set(labels) for part in parts):
                training, held_out = (downsample(part, rules, rng) for part in parts)
                return Split(training, held_out, by_author)
    return Split(downsample(sentences, rules, rng), [], False)


def cross_validation(
    sentences: Sequence[Sentence], folds: int, rules: EvaluationRules, rng: np.random.Generator
) -> list[Split]:
    """A split for each fold. Each fold is balanced separately, so that the commoner label in
    training gives no hint of the commoner label in testing."""
    labels = [sentence.label for sentence in sentences]
    members, by_author = folds_by_author(_authors(sentences, rules), labels, folds, rng)
    parts = [downsample([sentences[i] for i in fold], rules, rng) for fold in members]
    return [
        Split(list(chain(*parts[:fold], *parts[fold + 1 :])), part, by_author)
        for fold, part in enumerate(parts)
    ]


def _authors(sentences: Sequence[Sentence], rules: EvaluationRules) -> list[str]:
    """The authors to keep apart. The paper's protocol treats them all as unknown."""
    return [each.author if rules.protocol == Protocol.HONEST else "" for each in sentences]


def _draws(counts: Integers, share: float, rng: np.random.Generator) -> Iterator[list[int]]:
    """Candidate sets of groups to hold out: a random draw, then ever larger stratified folds."""
    yield _choose(counts, share, rng)
    for folds in range(min(round(1 / share), (counts > 0).sum(axis=0).min(), 100), 1, -1):
        yield np.flatnonzero(stratified_folds(counts, folds, rng) == 0).tolist()


def _choose(counts: Integers, share: float, rng: np.random.Generator) -> list[int]:
    """About `share` of the groups with each majority label, at random, and never all of them."""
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
                taken.append(int(leaning[index]))
                room -= sizes[index]
        chosen += taken or [int(leaning[np.argmin(sizes)])]
    return chosen

"""DUALIST (Settles 2011): naive Bayes that learns from labelled words as well as sentences.

Iyyer et al. 2014, section 3.2, use it to drop neutral sentences before paying for them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr, softmax

from ibc_build.corpus.words import Words
from ibc_build.study.scheme import NEUTRAL
from ibc_build.util.arrays import Flags, Floats

BIASED = "biased"
CLASSES = (BIASED, NEUTRAL)
WORD_PRIOR = 50
POOL_WEIGHT = 0.1


@dataclass(frozen=True)
class Bags:
    vocabulary: dict[str, int]
    counts: csr_array
    """The bag-of-words matrix [sentence, word], without stop words."""

    @classmethod
    def of(cls, sentences: Iterable[str], stop_words: Iterable[str] = ()) -> "Bags":
        words = Words.of(sentences)
        shape = words.sentence_count, len(words.vocabulary)
        counts = csr_array((np.ones(len(words.ids)), (words.sentence, words.ids)), shape)
        content = np.flatnonzero(words.content_words(stop_words))
        vocabulary = {words.vocabulary[word]: n for n, word in enumerate(content.tolist())}
        return cls(vocabulary, counts[:, content])


@dataclass(frozen=True)
class Dualist:
    bags: Bags
    sentences: Mapping[int, str]
    words: Mapping[str, str]
    posterior: Floats
    """Probabilities [sentence, class]. A labelled sentence has 1 for its label."""

    @classmethod
    def fit(cls, bags: Bags, sentences: Mapping[int, str], words: Mapping[str, str]) -> "Dualist":
        """One step of EM: the labelled words label the pool, and the model learns from it all."""
        prior = np.zeros((len(bags.vocabulary), len(CLASSES)))
        for word in words.keys() & bags.vocabulary.keys():
            prior[bags.vocabulary[word], CLASSES.index(words[word])] += WORD_PRIOR
        rows = list(sentences)
        given = np.eye(len(CLASSES))[[CLASSES.index(label) for label in sentences.values()]]

        weights = POOL_WEIGHT * _classify(
            bags.counts, prior, np.zeros((bags.counts.shape[0], len(CLASSES)))
        )
        weights[rows] = given
        posterior = _classify(bags.counts, prior, weights)
        posterior[rows] = given
        return cls(bags, sentences, words, posterior)

    @property
    def biased(self) -> Floats:
        return self.posterior[:, 0]

    @property
    def kept(self) -> Flags:
        """Which sentences to keep: all but those with some evidence of being neutral."""
        return self.biased.round(9) >= 0.5

    def sentences_to_ask(self, count: int = 10) -> list[int]:
        """The sentences to ask about next: the unlabelled ones of highest entropy."""
        doubt = np.abs(self.biased - 0.5).round(9)
        doubt[list(self.sentences)] = np.inf
        return [row for row in np.argsort(doubt, kind="stable")[:count].tolist() if doubt[row] < 1]

    def words_to_ask(self, count: int = 30) -> dict[str, list[str]]:
        """The words to ask about next: those of highest information gain, by likelier class."""
        classes = self.posterior.mean(axis=0)
        present = self.bags.counts.sign().T @ self.posterior / len(self.posterior)
        gain = sum(
            rel_entr(joint, joint.sum(axis=1, keepdims=True) * classes).sum(axis=1)
            for joint in (present, np.maximum(classes - present, 0))
        )
        first_leads = present[:, 0] * classes[1] >= present[:, 1] * classes[0]
        names = list(self.bags.vocabulary)
        # Before any label nothing has a gain, and the commonest words come first.
        order = np.lexsort((-present.sum(axis=1), -np.round(gain, 12)))
        order = order[~np.isin(order, [self.bags.vocabulary.get(word, -1) for word in self.words])]
        return {
            label: [names[word] for word in order[leads[order]][:count]]
            for label, leads in zip(CLASSES, (first_leads, ~first_leads), strict=True)
        }


def _classify(counts: csr_array, prior: Floats, weights: Floats) -> Floats:
    """Naive Bayes, trained on each sentence with its `weights[sentence, class]`.

    Unlike DUALIST, this leaves the labelled words' `prior` out of each class's total. Otherwise
    every word labelled biased would make all other words look more neutral.
    """
    seen = 1 + counts.T @ weights
    likelihood = np.log((seen + prior) / seen.sum(axis=0))
    return np.asarray(softmax(counts @ likelihood + np.log(1 + weights.sum(axis=0)), axis=1))

"""Active learning from labelled words as well as sentences, after DUALIST (Settles 2011).

Iyyer et al. 2014, section 3.2, use DUALIST to drop neutral sentences before paying for them.
The questions here are DUALIST's. In place of its naive Bayes is classifier.py.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csc_array
from scipy.special import expit, logit, rel_entr

from ibc_build.corpus.words import Words
from ibc_build.selection.active_learning.classifier import Classifier
from ibc_build.selection.active_learning.features import Featurizer, word_counts
from ibc_build.selection.active_learning.labels import (
    BIASED,
    CLASSES,
    SENTENCE,
    WORD,
    TriageLabel,
    latest,
)
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util.arrays import Floats

WORD_LOGIT = 3.0
"""A labelled word multiplies or divides the odds of each sentence that has it by about 20."""
_MOST_BALANCE = 1.0
_LABELS_FOR_HALF_BALANCE = 20
_MOST_REFITS = 30
_MARGIN = 1e-6


class Pool:
    """Sentences to score, with their features and their words."""

    def __init__(
        self, texts: Sequence[str], featurizer: Featurizer, stop_words: Collection[str] = ()
    ):
        self.texts, self._stop_words = texts, stop_words
        self.features = featurizer.encode(texts)
        self.rows = {sentence_id(text): row for row, text in enumerate(texts)}

    @cached_property
    def words(self) -> tuple[dict[str, int], csc_array]:
        """Each word's column, and the matrix [sentence, word] of 1 where a sentence has it."""
        words = Words.of(self.texts)
        content = np.flatnonzero(words.content_words(self._stop_words))
        columns = {words.vocabulary[word]: n for n, word in enumerate(content.tolist())}
        return columns, word_counts(words).sign().tocsc()[:, content]

    def unused(self, words: Collection[str]) -> set[str]:
        """Which of these are stop words, or in no sentence."""
        return {word for word in words if word not in self.words[0]}


@dataclass(frozen=True)
class TriageModel:
    classifier: Classifier
    sentences: Mapping[str, str]
    """The label of each labelled sentence, by id."""
    words: Mapping[str, str]
    shift: float = 0
    """Added to all log odds. See `class_balance` and `monotone_count`."""

    def logits(self, pool: Pool) -> Floats:
        """The log odds of being biased, which are infinite for a labelled sentence."""
        logits = self.classifier.logits(pool.features) + self.shift
        if used := sorted(self.words.keys() - pool.unused(self.words)):
            columns, present = pool.words
            signs = np.array([_sign(self.words[word]) for word in used])
            logits += WORD_LOGIT * (present[:, [columns[word] for word in used]] @ signs)
        for name in self.sentences.keys() & pool.rows.keys():
            logits[pool.rows[name]] = _sign(self.sentences[name]) * np.inf
        return logits


def _sign(label: str) -> int:
    return 1 if label == BIASED else -1


class Learner:
    """Fits a model to one list of labels after another, and encodes each sentence only once."""

    def __init__(self, featurizer: Featurizer):
        self._featurizer, self._features = featurizer, featurizer.encode([])
        self._rows: dict[str, int] = {}

    def fit(self, labels: Sequence[TriageLabel]) -> TriageModel:
        sentences = latest(labels, SENTENCE)
        if new := {e.key: e.text for e in labels if e.kind == SENTENCE and e.key not in self._rows}:
            self._features += self._featurizer.encode(list(new.values()))
            self._rows |= {name: row for row, name in enumerate(new, len(self._rows))}
        features = self._features[np.array([self._rows[name] for name in sentences], int)]
        biased = np.array([label == BIASED for label in sentences.values()], bool)
        return TriageModel(Classifier.fit(features, biased), sentences, latest(labels, WORD))


class ActiveLearner:
    """Decides which of a pool to keep, from the workers' labels and then the researcher's."""

    def __init__(self, pool: Pool, featurizer: Featurizer, judged: Sequence[TriageLabel] = ()):
        self.pool, self.judged, self._learner = pool, judged, Learner(featurizer)
        self._balanced = lru_cache(2 * _MOST_REFITS)(self._fit)

    def fit(self, labels: Sequence[TriageLabel]) -> TriageModel:
        model, logits = self._balanced(tuple(labels))
        count = monotone_count(labels, lambda some: count_kept(self._balanced(tuple(some))[1]))
        return replace(model, shift=model.shift + _shift_to_keep(count, logits))

    def _fit(self, labels: tuple[TriageLabel, ...]) -> tuple[TriageModel, Floats]:
        model = self._learner.fit([*self.judged, *labels])
        share = expit(model.classifier.logits(self.pool.features)).mean()
        model = replace(model, shift=class_balance(share, len(latest(labels, SENTENCE))))
        return model, model.logits(self.pool)


def class_balance(share: float, labelled: int) -> float:
    """The change to the log odds that makes the two classes count alike.

    From a few noisy labels, a classifier puts nearly everything in the commoner class. So the
    threshold moves from a half towards the `share` that is biased, as the researcher labels more.
    It stays within about 0.27 and 0.73, so that labels of one class can still keep all or none.

    >>> [round(class_balance(*case), 2) for case in [(0.6, 0), (0.6, 180), (0.01, 180)]]
    [0.0, -0.36, 0.9]
    """
    odds = np.clip(logit(share), -_MOST_BALANCE, _MOST_BALANCE)
    return 0 - float(odds) * labelled / (labelled + _LABELS_FOR_HALF_BALANCE)


def count_kept(logits: Floats) -> int:
    return int((logits >= 0).sum())


def monotone_count(
    labels: Sequence[TriageLabel], count: Callable[[Sequence[TriageLabel]], int]
) -> int:
    """How many to keep, so that no biased label lowers the number, and no neutral one raises it.

    A classifier alone can do either, as when a label shows that its neighbours' labels were about
    their topic. `count` is how many it would keep, given some labels.

        label       none  biased  biased  neutral  neutral
        count        50     60      58      59       40
        the result   50     60      60      59       40

    Going back from the last label, each one bounds the result, and a few are enough to settle it.
    """
    low, high, end = 0, np.inf, len(labels)
    while True:
        bound = int(np.clip(count(labels[:end]), low, high))
        if end == max(0, len(labels) - _MOST_REFITS):
            return bound
        end -= 1
        low, high = (bound, high) if labels[end].label == BIASED else (low, bound)
        if low == high:
            return bound


def _shift_to_keep(count: int, logits: Floats) -> float:
    """The smallest change to all log odds that keeps this many. Labelled sentences do not move."""
    change = count - count_kept(logits)
    crossing = np.sort(np.abs(logits[np.isfinite(logits) & ((logits < 0) == (change > 0))]))
    return float(np.sign(change) * (crossing[: abs(change)].max(initial=0) + _MARGIN))


def sentences_to_ask(logits: Floats, count: int = 10) -> list[int]:
    """The rows of the unlabelled sentences of highest entropy."""
    rows = np.argsort(np.abs(logits), kind="stable")[:count]
    return [int(row) for row in rows if np.isfinite(logits[row])]


def words_to_ask(
    pool: Pool, logits: Floats, labelled: Collection[str], count: int = 30
) -> dict[str, list[str]]:
    """The unlabelled words of highest information gain, by likelier class."""
    columns, has_word = pool.words
    posterior = expit(np.stack([logits, -logits], axis=1))  # [sentence, class]
    classes = posterior.mean(axis=0)
    present = has_word.T @ posterior / len(posterior)  # [word, class]
    gain = sum(
        rel_entr(joint, joint.sum(axis=1, keepdims=True) * classes).sum(axis=1)
        for joint in (present, np.maximum(classes - present, 0))
    )
    first_leads = present[:, 0] * classes[1] >= present[:, 1] * classes[0]
    names = list(columns)
    # With no ranker and no label nothing has a gain, and the commonest words come first.
    order = np.lexsort((-present.sum(axis=1), -np.round(gain, 12)))
    order = order[~np.isin(order, [columns.get(word, -1) for word in labelled])]
    return {
        label: [names[word] for word in order[leads[order]][:count]]
        for label, leads in zip(CLASSES, (first_leads, ~first_leads), strict=True)
    }

"""LR1: logistic regression on a bag of words (Iyyer et al. 2014, section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from ibc_build.core.treebank import Sentence
from ibc_build.core.trees import Span, Tree
from ibc_build.methods.models.base import Fit, Floats
from ibc_build.methods.models.training import Training
from ibc_build.methods.text.words import fold

INVERSE_L2 = 0.1


@dataclass(frozen=True)
class BagOfWords:
    labels: list[str]
    vocabulary: list[str]
    weights: Floats
    """What each word adds to the log-odds of the second label."""
    bias: Floats

    @property
    def dimensions(self) -> int:
        return len(self.vocabulary)

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        weight = dict(zip(self.vocabulary, self.weights.tolist(), strict=True))
        predictions = []
        for tree in trees:
            total = np.cumsum([0, *(weight.get(fold(word), 0) for word in tree.words())])
            spans = [node.span for node in tree.nodes()]
            start, end = np.transpose(spans)
            odds = total[end] - total[start] + self.bias
            predictions.append(dict(zip(spans, expit(np.outer(odds, [-1, 1])), strict=True)))
        return predictions

    def arrays(self) -> dict[str, Floats]:
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def from_arrays(
        cls, labels: list[str], vocabulary: list[str], arrays: dict[str, Floats]
    ) -> Self:
        return cls(labels, vocabulary, **arrays)


def fit(
    sentences: Sequence[Sentence], labels: list[str], training: Training, rng: np.random.Generator
) -> Fit:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    bags = CountVectorizer(analyzer=lambda sentence: map(fold, sentence.tree.words()))
    regression = LogisticRegression(C=INVERSE_L2, max_iter=1000)
    regression.fit(bags.fit_transform(sentences), [labels.index(each.label) for each in sentences])
    vocabulary = bags.get_feature_names_out().tolist()
    model = BagOfWords(labels, vocabulary, regression.coef_[0], regression.intercept_)
    return Fit(model, passes=int(regression.n_iter_[0]))

"""`encoder`: a fine-tuned transformer, blended with a regression on tf-idf."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import softmax

from ibc_build.models.base import Arrays, Fit, by_tree
from ibc_build.models.linear import TfIdf
from ibc_build.models.training_data import TrainingData
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Floats
from ibc_build.util.errors import InputError

if TYPE_CHECKING:
    from ibc_build.models.transformer import Passage, SpanClassifier

IN_CONTEXT = 0.3
"""The weight of a phrase's label within its sentence."""
ALONE = 0.5
"""The chance in each epoch that a phrase is also an example by itself."""
MOST_ALONE = 3
LONGEST_ALONE = 0.7
"""The longest phrase to train on alone, as a share of its sentence's length."""
TRANSFORMER_SHARE, TF_IDF_SHARE = 1 / 3, 1 / 2
"""Weights of the two models' logits. They sum to under 1 because fine-tuning is overconfident."""
CLOSE_CALL = 0.025
"""Rounding could change a sentence's label if it leads by less, so that one is run in floats."""


@dataclass(frozen=True)
class Encoder:
    transformer: SpanClassifier
    tf_idf: TfIdf

    @property
    def labels(self) -> list[str]:
        return self.tf_idf.labels

    @property
    def vocabulary(self) -> list[str]:
        return self.tf_idf.vocabulary

    @property
    def dimensions(self) -> int:
        return int(self.transformer.head.in_features)

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        if not self.transformer.gains_from_integers:
            return self._blend(trees, in_integers=False)
        labelled = self._blend(trees, in_integers=True)
        best = (np.sort(nodes[tree.span]) for tree, nodes in zip(trees, labelled, strict=True))
        close = [number for number, each in enumerate(best) if each[-1] - each[-2] < CLOSE_CALL]
        again = self._blend([trees[number] for number in close], in_integers=False)
        for number, nodes in zip(close, again, strict=True):
            labelled[number] = nodes
        return labelled

    def _blend(self, trees: Sequence[Tree], in_integers: bool) -> list[dict[Span, Floats]]:
        from ibc_build.models.transformer import Passage

        if not trees:
            return []
        spans = [tree.spans() for tree in trees]
        passages = list(map(Passage, map(Tree.words, trees), spans, strict=True))
        scores = TRANSFORMER_SHARE * self.transformer.scores(passages, in_integers)
        return by_tree(spans, softmax(scores + TF_IDF_SHARE * self.tf_idf.scores(trees), axis=1))

    def arrays(self) -> Arrays:
        return self.transformer.arrays() | self.tf_idf.arrays()

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self:
        require_extra()
        from ibc_build.models.transformer import SpanClassifier

        tf_idf = TfIdf.from_arrays(labels, vocabulary, arrays)
        return cls(SpanClassifier.from_arrays(arrays), tf_idf)

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]:
        from ibc_build.models.transformer import SpanClassifier

        transformer = SpanClassifier.pretrained(data.hyperparameters.encoder, len(data.labels))
        epochs = [list(_passages(data)) for _ in range(data.iterations)]
        transformer.fine_tune(epochs, data.rng)
        return Fit(cls(transformer, TfIdf.fit(data).model), passes=len(epochs))


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            "encoder needs PyTorch and transformers. In your copy of ibc-build, run "
            "`pip install '.[encoder]'`."
        )


def _passages(data: TrainingData) -> Iterator[Passage]:
    """One epoch's examples: each sentence with its phrases, and some phrases out of context."""
    from ibc_build.models.transformer import Passage

    ends = np.cumsum(list(map(len, data.spans)))[:-1]
    in_context, alone = np.split(data.targets(IN_CONTEXT), ends), np.split(data.targets(), ends)
    for tree, spans, within, own in zip(data.trees, data.spans, in_context, alone, strict=True):
        words = tree.words()
        yield Passage(words, spans, within)
        short = np.flatnonzero(np.diff(spans)[:, 0] < LONGEST_ALONE * len(words))
        drawn = short[data.rng.random(len(short)) < ALONE]
        for number in data.rng.permutation(drawn)[:MOST_ALONE]:
            phrase = words[slice(*spans[number])]
            yield Passage(phrase, [Span(0, len(phrase))], own[[number]])

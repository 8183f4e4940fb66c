"""The phrases that a model finds most partisan (Iyyer et al. 2014, Table 2)."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ibc_build.models.base import Model
from ibc_build.treebank.tokens import fold, is_word
from ibc_build.treebank.trees import Tree
from ibc_build.util.arrays import Floats


class Ngram(NamedTuple):
    text: str
    probability: float


def partisan_ngrams(
    model: Model, trees: Sequence[Tree], lengths: Collection[int] = (1, 3, 5, 7), count: int = 10
) -> dict[int, dict[str, list[Ngram]]]:
    """For each length and label, the `count` nodes of `trees` most likely to have that label.

    A phrase that recurs gets the mean of its probabilities, and is listed only under its likeliest
    label. One that starts or ends in punctuation is passed over.
    """
    found: dict[int, defaultdict[str, list[Floats]]] = {n: defaultdict(list) for n in lengths}
    spelling: dict[str, str] = {}
    for tree, nodes in zip(trees, model.predict(trees), strict=True):
        words = tree.words()
        for span in tree.spans():
            start, end = span
            if end - start in found and is_word(words[start]) and is_word(words[end - 1]):
                text = " ".join(words[start:end])
                found[end - start][spelling.setdefault(fold(text), text)].append(nodes[span])

    table: dict[int, dict[str, list[Ngram]]] = {}
    for length, phrases in found.items():
        table[length] = {label: [] for label in model.labels}
        means = {text: np.mean(each, axis=0) for text, each in phrases.items()}
        for text, mean in sorted(means.items(), key=lambda item: (-item[1].max(), item[0])):
            if len(listed := table[length][model.labels[mean.argmax()]]) < count:
                listed.append(Ngram(text, round(float(mean.max()), 4)))
    return table

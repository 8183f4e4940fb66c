"""Labelling whole sentences without parsing them, which all but the syntactic models can do."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ibc_build.corpus.words import Words
from ibc_build.models.base import Model
from ibc_build.models.linear import BagOfPseudoWords, BagOfWords, TokenCounts
from ibc_build.models.rnn.model import RecursiveNetwork
from ibc_build.parsing.parser import unparsed_tree
from ibc_build.treebank.trees import Tree, is_too_long
from ibc_build.util.arrays import Floats


def needs_trees(model: type[Model]) -> bool:
    return issubclass(model, BagOfPseudoWords | RecursiveNetwork)


def of_texts(model: Model, sentences: Sequence[str]) -> Floats:
    """[sentence, label]: the probabilities, or NaN for a sentence that is too long."""
    if type(model) is not BagOfWords or not sentences:
        return of_trees(model, list(map(unparsed_tree, sentences)))
    words = Words.of(map(str.strip, sentences))
    probabilities = model.predict_words(words)
    probabilities[is_too_long(np.diff(words.starts), np.array(list(map(len, sentences))))] = np.nan
    return probabilities


def of_trees(model: Model, trees: Sequence[Tree | None]) -> Floats:
    """[sentence, label]: the probabilities at each root, or NaN where there is no tree."""
    probabilities = np.full((len(trees), len(model.labels)), np.nan)
    present = {row: tree for row, tree in enumerate(trees) if tree}
    if isinstance(model, TokenCounts):
        scores = model.scores(list(present.values()), phrases=False)
        probabilities[list(present)] = softmax(scores, axis=1)
        return probabilities
    for row, nodes in zip(present, model.predict(list(present.values())), strict=True):
        probabilities[row] = nodes[present[row].span]
    return probabilities

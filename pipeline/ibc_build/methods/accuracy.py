"""How often a model is right, and how sure we can be of that."""

from collections.abc import Sequence
from dataclasses import dataclass

from ibc_build.core.treebank import Sentence
from ibc_build.methods.models.base import Model

_Z = 1.959964


@dataclass(frozen=True)
class Accuracy:
    sentences: int
    accuracy: float
    interval: tuple[float, float]


def sentence_accuracy(model: Model, sentences: Sequence[Sentence]) -> Accuracy | None:
    if not sentences:
        return None
    predictions = model.predict([sentence.tree for sentence in sentences])
    right = sum(
        model.labels[nodes[sentence.tree.span].argmax()] == sentence.label
        for sentence, nodes in zip(sentences, predictions, strict=True)
    )
    return Accuracy(len(sentences), right / len(sentences), wilson(right, len(sentences)))


def wilson(right: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    centre = right + _Z**2 / 2
    margin = _Z * (right * (total - right) / total + _Z**2 / 4) ** 0.5
    return max((centre - margin) / (total + _Z**2), 0), min((centre + margin) / (total + _Z**2), 1)

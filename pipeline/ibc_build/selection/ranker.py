"""How likely a sentence is to take a political side. The model card is data/ranker/README.md."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ibc_build.io.files import bundled, digest
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import in_chunks
from ibc_build.util.cluster import map_batches
from ibc_build.util.progress import track

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

LANGUAGE = "en"
DIMENSIONS = 385
MAX_PIECES = 128
"""A longer text is judged by its first word pieces, which hold about 100 words."""

_MAX_CHARACTERS = 20 * MAX_PIECES  # The tokenizer would read all of a text before cutting it.
_BATCH = 200
_weights: Path | None = None
"""Benchmarks set this to try a model other than the bundled one."""
_loading = Lock()


class Ranking(NamedTuple):
    probability: Floats
    """[sentence]: that it is liberal or conservative. It does not say which."""
    vectors: Floats
    """[sentence, dimension]: float32, of length 1, and close for sentences of similar meaning.
    The last dimension is higher where the wording is loaded."""


def rank(texts: Sequence[str], scheduler: str | None = None) -> Ranking:
    """Score English sentences. Each goes through the network alone, so none affects another.

    >>> texts = ["I thank the committee.", "High taxes and red tape are strangling business."]
    >>> (rank(texts).probability > 0.5).tolist()
    [False, True]
    """
    ranking = Ranking(np.empty(len(texts)), np.empty((len(texts), DIMENSIONS), np.float32))
    batches = map_batches(partial(_score, _weights), in_chunks(list(texts), _BATCH), scheduler)
    scores = (score for batch in batches for score in batch)
    for row, score in enumerate(track(scores, "Ranking sentences", len(texts))):
        ranking.probability[row], ranking.vectors[row] = score
    return ranking


def fingerprint() -> str:
    """This changes whenever the weights do."""
    return digest(_file(_weights))


def word_pieces(text: str) -> list[int]:
    """The network's input, in training and in use."""
    ids: list[int] = _tokenizer().encode(text[:_MAX_CHARACTERS]).ids
    return ids


def _score(weights: Path | None, texts: Sequence[str]) -> list[list[Floats]]:
    """It may run on a cluster's worker, which has its own copy of the bundled model."""
    with _loading:
        network = _network(_file(weights))
    return [network.run(None, {"ids": np.array(word_pieces(text), np.int64)}) for text in texts]


def _file(weights: Path | None) -> Path:
    return weights or bundled("data", "ranker/ranker.onnx")


@cache
def _network(file: Path) -> InferenceSession:
    from ibc_build.util.onnx import open_network

    return open_network(file)


@cache
def _tokenizer() -> Tokenizer:
    """The parser's, since both networks come from MiniLM."""
    tokenizer = Tokenizer.from_file(str(bundled("data", "parser/tokenizer.json")))
    tokenizer.enable_truncation(MAX_PIECES)
    return tokenizer

"""The parser that ships with the package. Its model card is data/parser/README.md."""

import json
from collections.abc import Sequence
from functools import cache
from threading import Lock

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from ibc_build.io.files import bundled, digest, read_text
from ibc_build.parsing.decoding import LabelSet
from ibc_build.parsing.pieces import PieceReader
from ibc_build.util.onnx import open_network

_loading = Lock()


class Bundled:
    """The bundled parser. It runs sentences one by one, so no tree depends on its batch."""

    def fingerprint(self) -> str:
        return digest(bundled("data", "parser/parser.onnx"))

    def parse(self, texts: Sequence[str], tokens: Sequence[Sequence[str]]) -> list[str]:
        with _loading:
            network, reader, labels = _load()

        def tree(words: Sequence[str]) -> str:
            """Decode straight away, while other threads run the network without the GIL."""
            inputs = {
                name: np.array(row, np.int64) for name, row in reader(words)._asdict().items()
            }
            return labels.decode(words, *(array.tolist() for array in network.run(None, inputs)))

        return list(map(tree, tokens))


@cache
def _load() -> tuple[onnxruntime.InferenceSession, PieceReader, LabelSet]:
    folder = bundled("data", "parser")
    return (
        open_network(folder / "parser.onnx"),
        PieceReader(Tokenizer.from_file(str(folder / "tokenizer.json"))),
        LabelSet(**json.loads(read_text(folder / "labels.json"))),
    )

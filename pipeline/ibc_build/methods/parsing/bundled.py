"""The parser that ships with the package. Its model card is data/parser/README.md."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from ibc_build.core.files import bundled, read_text
from ibc_build.core.progress import track
from ibc_build.core.trees import MAX_TOKENS, Tree
from ibc_build.methods.parsing.cky import decode
from ibc_build.methods.parsing.pieces import PieceReader


class BundledParser:
    """Each sentence goes through the network alone, so no tree depends on another sentence."""

    def __init__(self) -> None:
        folder = bundled("data", "parser")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._network = onnxruntime.InferenceSession(
            folder / "parser.onnx", options, providers=["CPUExecutionProvider"]
        )
        self._reader = PieceReader(Tokenizer.from_file(str(folder / "tokenizer.json")))
        labels = json.loads(read_text(folder / "labels.json"))
        self._chains, self._tags = labels["chains"], labels["tags"]

    def parse(self, words: Sequence[str]) -> Tree | None:
        """The tree, or None if there are no words or more than `MAX_TOKENS`."""
        if not 0 < len(words) <= MAX_TOKENS:
            return None
        pieces = self._reader(words)._asdict()
        inputs = {name: np.array([values], dtype=np.int64) for name, values in pieces.items()}
        probability, chain, tags = self._network.run(None, inputs)
        return decode(words, [self._tags[tag] for tag in tags], probability, chain, self._chains)

    def parse_all(self, sentences: Sequence[Sequence[str]]) -> list[Tree | None]:
        """The trees in order, made on all cores."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(track(pool.map(self.parse, sentences), "Parsing", len(sentences)))

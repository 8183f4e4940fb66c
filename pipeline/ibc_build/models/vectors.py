"""Word vectors. An unknown word gets the mean vector of its word pieces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ibc_build.io.files import bundled
from ibc_build.treebank.tokens import fold
from ibc_build.treebank.trees import Tree
from ibc_build.util.arrays import Floats

CONTINUES = "##"
"""Marks a word piece that continues a word, as in BERT's vocabulary."""


@dataclass(frozen=True)
class Vectors:
    words: list[str]
    """Normalised by `fold`."""
    matrix: Floats

    @classmethod
    def built_in(cls) -> Self:
        """See data/vectors/README.md."""
        with np.load(bundled("data", "vectors") / "vectors.npz") as file:
            words = file["words"].tobytes().decode().split("\n")
            return cls(words, file["steps"] * file["step_size"][:, None])

    @property
    def dimensions(self) -> int:
        return int(self.matrix.shape[1])

    def __contains__(self, word: str) -> bool:
        return word in self._row

    def of(self, words: Sequence[str]) -> Floats:
        """Each word's own vector, or the mean of its parts', or else zeros.

        >>> vectors = Vectors(["anti", "tax", "##es"], np.array([[6.0], [2.0], [1.0]]))
        >>> vectors.of(["tax", "anti-taxes", "zib"]).tolist()
        [[2.0], [3.0], [0.0]]
        """
        found = np.zeros((len(words), self.dimensions), self.matrix.dtype)
        for vector, word in zip(found, words, strict=True):
            if word in self:
                vector[:] = self.matrix[self._row[word]]
            elif rows := [row for part in re.findall(r"\w+", word) for row in self._pieces(part)]:
                vector[:] = self.matrix[rows].mean(axis=0)
        return found

    def scaled(self, mean_length: float) -> Vectors:
        length = float(np.linalg.norm(self.matrix, axis=1).mean())
        return Vectors(self.words, self.matrix * (mean_length / (length or 1)))

    def updated(self, words: Sequence[str], matrix: Floats) -> Vectors:
        """A copy with new vectors for `words`, which come first. Other words keep theirs."""
        others = np.ones(len(self.words), dtype=bool)
        others[[self._row[word] for word in words if word in self]] = False
        kept = [word for word, other in zip(self.words, others, strict=True) if other]
        return Vectors([*words, *kept], np.concatenate([matrix, self.matrix[others]]))

    def _pieces(self, word: str) -> list[int]:
        """The rows of the longest pieces that spell `word`, or none if it cannot be spelled."""
        rows: list[int] = []
        while word:
            prefix = CONTINUES if rows else ""
            sizes = range(min(len(word), 30), 0, -1)
            size = next((size for size in sizes if prefix + word[:size] in self), None)
            if size is None:
                return []
            rows.append(self._row[prefix + word[:size]])
            word = word[size:]
        return rows

    @cached_property
    def _row(self) -> dict[str, int]:
        return numbered(self.words)


def tokens(tree: Tree) -> Iterator[str]:
    return map(fold, tree.words())


def vocabulary_of(trees: Iterable[Tree]) -> list[str]:
    return sorted(set(map(fold, {word for tree in trees for word in tree.words()})))


def numbered(words: Iterable[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words)}

"""Words as the bundled parser's network reads them, in training and in use."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

MAX_POSITIONS = 512
_MAX_PIECES_PER_WORD = 8

# Typography says nothing about syntax, and the training text has too little of each variety.
_PLAIN_CHARACTERS = str.maketrans("“”„«»‘’`[]{}", '"""""\'\'\'()()')
_PLAIN_WORDS = {"''": '"', "--": "—", "---": "—", "–": "—", "…": "..."}


class Pieces(NamedTuple):
    ids: list[int]
    capitals: list[int]
    """1 for each piece of a capitalised word: the vocabulary itself has no case."""
    last: list[int]
    """Where each word's last piece is, with the start and end markers counted as words."""


class PieceReader:
    def __init__(self, tokenizer: Tokenizer):
        self._tokenizer = tokenizer
        self._start, self._unknown, self._end = tokenizer.encode("?").ids
        self._pieces = lru_cache(maxsize=100_000)(self._split)

    def _split(self, word: str) -> list[int]:
        word = word.translate(_PLAIN_CHARACTERS)
        encoding = self._tokenizer.encode(_PLAIN_WORDS.get(word, word), add_special_tokens=False)
        return encoding.ids or [self._unknown]

    def __call__(self, words: Sequence[str]) -> Pieces:
        split = [self._pieces(word)[-_MAX_PIECES_PER_WORD:] for word in words]
        room = MAX_POSITIONS - 2
        if sum(map(len, split)) > room:
            split = [pieces[-(room // len(words)) :] for pieces in split]
        ids, capitals, last = [self._start], [0], [0]
        for word, pieces in zip(words, split, strict=True):
            ids += pieces
            capitals += [int(word[0].isupper())] * len(pieces)
            last.append(len(ids) - 1)
        return Pieces([*ids, self._end], [*capitals, 0], [*last, len(ids)])

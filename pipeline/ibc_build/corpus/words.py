"""Many sentences as arrays of word numbers, so that filters run in NumPy and not word by word."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ibc_build.io.files import bundled, read_text
from ibc_build.study.languages import ENGLISH
from ibc_build.treebank.tokens import PLAIN_WORD, fold, is_word, tokenize
from ibc_build.util.arrays import Flags, Integers, offsets

_STOP_LIST_CODES = {"nb": "no", "nn": "no", "fil": "tl", "bs": "hr"}
# The Stopwords ISO lists have these too, but in politics they carry meaning. Model-labelled.
_NOT_STOP_WORDS = {
    "es": "acuerdo empleo emplear estado estados general gran grandes mayor medio nueva nuevas "
    "nuevo nuevos pais poder trabaja trabajamos trabajan trabajar trabajo valor verdad",
    "fr": "droite état force gens juste naturel naturelle naturelles nouveau nouveaux ouvert "
    "ouverte parole personnes valeur",
    "de": "gott mann mensch menschen mittel offen ordnung recht rechte rechten rechter rechtes",
    "it": "cittadino consiglio diritto forza governo lavoro ministro paese persone stato vita",
    "pt": "apoio conselho direita estado grupo pessoas poder sistema trabalhar trabalho valor",
}


@cache
def english_stop_words() -> frozenset[str]:
    return frozenset(read_text(bundled("data", "stop-words.txt")).split())


def stop_words(language: str, extra: Iterable[str] = ()) -> frozenset[str]:
    """The language's stop words, if it has a list, and the user's own.

    >>> "sin" in stop_words("es"), "sin" in stop_words("en"), "sin" in stop_words("en", ["sin"])
    (True, False, True)
    >>> "trabajo" in stop_words("es")
    False
    """
    if language == ENGLISH:
        return english_stop_words().union(extra)
    import stopwordsiso

    listed = stopwordsiso.stopwords(_STOP_LIST_CODES.get(language, language))
    meaningful = _NOT_STOP_WORDS.get(language, "").split()
    return frozenset(map(fold, listed)).difference(meaningful).union(extra)


def numbered(strings: pa.Array) -> tuple[pa.Array, Integers]:
    """The distinct strings in order, and each string's place among them."""
    encoded = compute.dictionary_encode(strings)
    order = compute.sort_indices(encoded.dictionary).to_numpy()
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    return encoded.dictionary.take(order), place[encoded.indices.to_numpy()]


def _tokenised(chunks: pa.Array) -> pa.ListArray:
    """The folded tokens of each chunk of text.

    Most chunks are a plain word, perhaps with a comma or a full stop, and need no tokeniser.
    """
    lower = compute.ascii_lower(chunks)
    is_plain = compute.match_substring_regex(chunks, PLAIN_WORD)
    is_plain = compute.and_not(is_plain, compute.starts_with(lower, "cannot"))
    plain = lower.filter(is_plain).cast(pa.string())
    for mark in ",.":
        plain = compute.replace_substring(plain, mark, f" {mark}")
    others = _tokenised_together(chunks.filter(compute.invert(is_plain)))
    both = pa.concat_arrays([others, compute.split_pattern(plain, " ")])
    return both.take(np.argsort(np.argsort(np.asarray(is_plain), kind="stable")))


def _tokenised_together(chunks: pa.Array) -> pa.ListArray:
    """No token crosses a space, so the chunks can be tokenised as one text."""
    tokens = tokenize(" ".join(chunks.to_pylist()))
    # The tokens cover all but the spaces, so lengths tell which token is from which chunk.
    pieces = compute.utf8_split_whitespace(chunks)
    firsts = np.searchsorted(
        offsets(np.fromiter(map(len, tokens), int, len(tokens))),
        offsets(compute.utf8_length(pieces.flatten()).to_numpy())[pieces.offsets.to_numpy()],
    )
    return pa.ListArray.from_arrays(firsts, pa.array(fold(" ".join(tokens)).split(), pa.string()))


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    """Every distinct token, folded and sorted."""
    ids: Integers
    """For each token of the corpus, its place in the vocabulary."""
    starts: Integers
    """Where in `ids` each sentence starts, and where the last one ends."""

    @classmethod
    def of(cls, sentences: Iterable[str] | pa.Array) -> Words:
        if not isinstance(sentences, pa.Array):
            sentences = pa.array(list(sentences), pa.large_string())
        chunks = compute.ascii_split_whitespace(sentences)
        encoded = compute.dictionary_encode(chunks.flatten())
        in_chunks = cls([], encoded.indices.to_numpy(), chunks.offsets.to_numpy())
        return in_chunks._replaced(_tokenised(encoded.dictionary))

    def split(self, parts_of: Callable[[str], list[str]]) -> Words:
        """The same sentences, with each token replaced by its parts."""
        return self._replaced(pa.array(map(parts_of, self.vocabulary), pa.list_(pa.string())))

    def cut(self, add_spaces: Callable[[str], str]) -> Words:
        """A faster `split`, which cuts tokens where `add_spaces` puts a space in them.

        It is called once, on a text that has a line for each word of the vocabulary.

        >>> Words.of(["and/or", "or"]).cut(lambda text: text.replace("/", " ")).ids.tolist()
        [0, 1, 1]
        """
        text = pa.array([add_spaces("\n".join(self.vocabulary))], pa.string())
        lines = compute.split_pattern(text, "\n").flatten()
        return self._replaced(compute.split_pattern(lines, " "))

    def _replaced(self, parts: pa.ListArray) -> Words:
        """Replace each word with its list of parts."""
        vocabulary, numbers = numbered(parts.flatten())
        tokens = pa.ListArray.from_arrays(parts.offsets, numbers).take(self.ids)
        starts = tokens.offsets.to_numpy()[self.starts].astype(np.int64)
        return Words(vocabulary.to_pylist(), tokens.values.to_numpy(), starts)

    @property
    def sentence_count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sentence(self) -> Integers:
        """For each token, the number of its sentence."""
        return np.repeat(np.arange(self.sentence_count, dtype=np.int32), np.diff(self.starts))

    def lengths(self) -> Integers:
        """How many words each sentence has, without punctuation."""
        is_mark = ~np.fromiter(map(is_word, self.vocabulary), bool, len(self.vocabulary))
        marks_before = np.searchsorted(np.flatnonzero(is_mark.take(self.ids)), self.starts)
        return np.diff(self.starts - marks_before)

    def subset(self, keep: Flags) -> Words:
        """The sentences that `keep` marks, numbered from 0 again."""
        sizes = np.diff(self.starts)
        return Words(self.vocabulary, self.ids[np.repeat(keep, sizes)], offsets(sizes[keep]))

    def content_words(self, stop_words: Iterable[str]) -> Flags:
        """For each word of the vocabulary, whether it has two letters and is not a stop word."""
        stop = pa.array(list(stop_words), pa.string())
        vocabulary = pa.array(self.vocabulary, pa.string())
        has_letters = compute.match_substring_regex(vocabulary, r"\pL.*\pL")
        return np.asarray(compute.and_not(has_letters, compute.is_in(vocabulary, stop)))

    def matching(self, pattern: str) -> list[int]:
        """The ids of the words that fit `pattern`. Next to letters, `*` stands for any others."""
        stem, *rest = pattern.split("*") if is_word(pattern) else [pattern]
        beyond = stem + ("\U0010ffff" if rest else "\0")
        ids = range(bisect_left(self.vocabulary, stem), bisect_left(self.vocabulary, beyond))
        if not any(rest):
            return list(ids)
        form = re.compile(".*".join(map(re.escape, [stem, *rest])))
        return [word for word in ids if form.fullmatch(self.vocabulary[word])]

    def positions(self, ids: Sequence[int] | Integers) -> Integers:
        """Where in the corpus these words are."""
        wanted = np.zeros(len(self.vocabulary), bool)
        wanted[ids] = True
        return np.flatnonzero(wanted.take(self.ids))

    def with_neighbour(
        self, positions: Integers, offset: int, ids: Sequence[int] | Integers
    ) -> Integers:
        """The positions that have one of these words `offset` tokens on, in the same sentence."""
        positions = positions[(positions + offset >= 0) & (positions + offset < len(self.ids))]
        same_sentence = self.sentence[positions + offset] == self.sentence[positions]
        found: Flags = same_sentence & np.isin(self.ids[positions + offset], ids)
        return positions[found]

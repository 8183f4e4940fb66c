"""Finding a lexicon's words in a corpus (Iyyer et al. 2014, section 3.1.1)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ibc_build.corpus.words import Words
from ibc_build.util.arrays import Integers, offsets, ranges

type Slot = str | frozenset[str]
"""A word, a stem that ends in `*`, or any word of some categories."""

_NO_ENTRY = -1


def space_hyphens(text: str) -> str:
    """Set inner hyphens apart, in terms and texts alike, so that `kill*` finds "job-killing"."""
    return re.sub(r"-(?<=\w-)(?=\w)", " - ", text)


class Entry(NamedTuple):
    words: tuple[str, ...]
    categories: frozenset[str]
    after: tuple[Slot, ...] = ()
    before: tuple[Slot, ...] = ()

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.after + self.words + self.before

    @property
    def precedence(self) -> tuple[int, bool, int]:
        """As in LIWC, `kind of` overrides `kind`, and `kind` overrides `kin*`."""
        return len(self.slots), not self.words[-1].endswith("*"), len(self.words[-1])


class Hits(NamedTuple):
    """A row for each use of a term and each of its categories."""

    sentence: Integers
    category: pa.Array
    words: pa.Array


@dataclass(frozen=True)
class Lexicon:
    entries: Sequence[Entry]
    categories: frozenset[str]

    def hits(self, words: Words, categories: frozenset[str]) -> Hits:
        """Every use of a term that has one of the categories."""
        words = words.cut(space_hyphens)
        positions, entries = self._uses(words)
        wanted = [sorted(entry.categories & categories) for entry in self._merged]
        names = pa.array(wanted, pa.list_(pa.string())).take(entries)
        uses = compute.list_parent_indices(names).to_numpy()
        sizes = np.array([len(entry.words) for entry in self._merged], int)[entries[uses]]
        covered = ranges(positions[uses], sizes)
        tokens = pa.array(words.vocabulary, pa.string()).take(words.ids[covered])
        terms = compute.binary_join(pa.LargeListArray.from_arrays(offsets(sizes), tokens), " ")
        return Hits(words.sentence[positions[uses]], names.flatten(), terms)

    def counts(self, words: Words) -> dict[str, Integers]:
        """For each category, how many of its terms each sentence has."""
        words = words.cut(space_hyphens)
        positions, entries = self._uses(words)
        counts: dict[str, Integers] = {}
        for name in sorted(self.categories):
            has_it = np.array([name in entry.categories for entry in self._merged], bool)
            sentences = words.sentence[positions[has_it[entries]]]
            counts[name] = np.bincount(sentences, minlength=words.sentence_count)
        return counts

    def _uses(self, words: Words) -> tuple[Integers, Integers]:
        """The position and entry of each match, unless a more specific term overrides it."""
        lone_entry = np.full(len(words.vocabulary), _NO_ENTRY, np.int32)
        phrases = {}
        for number, entry in enumerate(self._merged):
            if len(entry.slots) == 1:
                lone_entry[words.matching(entry.words[0])] = number
            else:
                phrases[number] = entry
        owner = lone_entry.take(words.ids)
        is_start = owner != _NO_ENTRY
        first_words = {number: words.matching(entry.words[0]) for number, entry in phrases.items()}
        # The corpus is searched once, and each phrase then only where some phrase may start.
        openings = words.positions([word for each in first_words.values() for word in each])
        openings = openings[np.argsort(words.ids[openings])]
        ends = offsets(np.bincount(words.ids[openings], minlength=len(words.vocabulary)))
        for number, entry in phrases.items():
            own = (openings[ends[word] : ends[word + 1]] for word in first_words[number])
            starts = self._in_context(np.concatenate([openings[:0], *own]), entry, words)
            for offset in reversed(range(len(entry.words))):
                owner[starts + offset], is_start[starts + offset] = number, offset == 0
        return np.flatnonzero(is_start), owner[is_start]

    @cached_property
    def _merged(self) -> list[Entry]:
        """One entry for each term, however often it is listed, the most specific last."""
        merged: defaultdict[Entry, frozenset[str]] = defaultdict(frozenset)
        for entry in self.entries:
            merged[entry._replace(categories=frozenset())] |= entry.categories
        entries = (entry._replace(categories=categories) for entry, categories in merged.items())
        return sorted(entries, key=lambda entry: entry.precedence)

    def _in_context(self, starts: Integers, entry: Entry, words: Words) -> Integers:
        """The uses of the entry's first word that have its other words and its context."""
        for offset, slot in enumerate(entry.slots, -len(entry.after)):
            if offset and len(starts):
                starts = words.with_neighbour(starts, offset, self._fitting(slot, words))
        return starts

    def _fitting(self, slot: Slot, words: Words) -> list[int]:
        if isinstance(slot, str):
            return words.matching(slot)
        single_words = (entry for entry in self.entries if len(entry.slots) == 1)
        members = (entry.words[0] for entry in single_words if entry.categories & slot)
        return [word for member in members for word in words.matching(member)]

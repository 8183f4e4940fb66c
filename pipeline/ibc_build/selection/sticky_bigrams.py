"""Each side's sticky bigrams in a pool of sentences, and the sentences that have them."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from ibc_build.corpus.words import Words, stop_words
from ibc_build.selection.bigrams import BigramCounts, Occurrences, distinctive, find, stickiest
from ibc_build.selection.pool import SentencePool
from ibc_build.selection.screening import SkipReason
from ibc_build.selection.status_bigrams import status_bigrams
from ibc_build.selection.strata import Strata
from ibc_build.study.settings import SelectSettings
from ibc_build.util.arrays import Integers, ranges


@dataclass(frozen=True)
class StickyBigrams:
    bigrams: dict[str, list[str]]
    left_out: list[str] | None
    """The bigrams that were dropped because they mark government or opposition, not a side."""
    names: pa.Array
    """Each bigram as a reason, such as `bigram:conservative:death tax`."""
    occurrences: Occurrences

    @classmethod
    def of(cls, pool: SentencePool, strata: Strata, rules: SelectSettings) -> StickyBigrams:
        if len(strata.sides) < 2:  # No bigram can tell sides apart.
            return cls({}, None, pa.array([], pa.string()), Occurrences(*np.zeros((2, 0), int)))
        usable, side = pool.skip_reason == SkipReason.NONE, strata.side[pool.stratum]

        def count(words: Words, rows: slice) -> list[BigramCounts]:
            content = words.content_words(stop_words(rules.language, rules.stop_words))
            sides = (usable[rows] & (side[rows] == number) for number in range(len(strata.sides)))
            return [BigramCounts.of(words.subset(each), content) for each in sides]

        by_side = zip(strata.sides, *pool.map_words(count, "Counting bigrams"), strict=True)
        best = {name: stickiest(batches, rules.bigram_pool) for name, *batches in by_side}
        bigrams, left_out = distinctive(best, rules.bigrams), None
        if strata.by_status:
            every = sorted(set(chain(*best.values())))
            sentence, bigram = _search(pool, every)
            uses = Occurrences(np.cumsum(usable)[sentence] - 1, bigram)
            governs, misleading = strata.governs(pool.stratum[usable]), set[str]()
            for number, own in enumerate(best.values()):  # Each side against all the others
                misleading |= status_bigrams(every, uses, side[usable] == number, governs) & set(
                    own
                )
            left_out = [each for each in chain(*bigrams.values()) if each in misleading]
            bigrams = distinctive(best, rules.bigrams, without=misleading)
        named = {f"bigram:{name}:{each}": each for name in bigrams for each in bigrams[name]}
        occurrences = _search(pool, [named[name] for name in sorted(named)])
        return cls(bigrams, left_out, pa.array(sorted(named), pa.string()), occurrences)

    def reasons(self, rows: Integers) -> tuple[Integers, pa.Array]:
        """For each use of a bigram in these rows of the pool, the row's place and the reason."""
        first, end = (np.searchsorted(self.occurrences.sentence, each) for each in (rows, rows + 1))
        used = self.occurrences.bigram[ranges(first, end - first)]
        return np.repeat(np.arange(len(rows)), end - first), self.names.take(used)


def _search(pool: SentencePool, bigrams: list[str]) -> Occurrences:
    """Find these bigrams in the pool's usable sentences."""

    def search(words: Words, rows: slice) -> Occurrences:
        sentence, bigram = find(bigrams, words)
        usable = pool.skip_reason[rows][sentence] == SkipReason.NONE
        return Occurrences(rows.start + sentence[usable], bigram[usable])

    return Occurrences(
        *map(np.concatenate, zip(*pool.map_words(search, "Finding bigrams"), strict=True))
    )

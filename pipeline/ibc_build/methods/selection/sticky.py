"""Each side's sticky bigrams in a pool of sentences, and the sentences that have them."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from ibc_build.core.settings import SelectSettings
from ibc_build.methods.confound.remedy import status_bigrams
from ibc_build.methods.selection.pool import Pool
from ibc_build.methods.selection.screening import Flaw
from ibc_build.methods.selection.strata import Strata
from ibc_build.methods.text.bigrams import Tally, Uses, distinctive, find, stickiest
from ibc_build.methods.text.words import Flags, Integers, Words, ranges


@dataclass(frozen=True)
class Sticky:
    bigrams: dict[str, list[str]]
    left_out: list[str] | None
    """Those that gave up their place because they follow status."""
    names: pa.Array
    """Each bigram as a reason, such as `bigram:conservative:death tax`."""
    uses: Uses

    @classmethod
    def of(cls, pool: Pool, strata: Strata, rules: SelectSettings) -> "Sticky":
        usable, side = pool.flaw == Flaw.NONE, strata.side[pool.stratum]
        best = {
            name: _stickiest(pool, usable & (side == number), rules, f"Counting {name} bigrams")
            for number, name in enumerate(strata.sides)
        }
        bigrams, left_out = distinctive(best, rules.bigrams), None
        if strata.by_status:
            every = sorted(set(chain(*best.values())))
            sentence, bigram = _search(pool, every)
            misleading = status_bigrams(
                every,
                Uses(np.cumsum(usable)[sentence] - 1, bigram),
                on_first_side=side[usable] == 0,
                governs=strata.governs(pool.stratum[usable]),
            )
            left_out = [each for each in chain(*bigrams.values()) if each in misleading]
            bigrams = distinctive(best, rules.bigrams, without=misleading)
        named = {f"bigram:{name}:{each}": each for name in bigrams for each in bigrams[name]}
        uses = _search(pool, [named[name] for name in sorted(named)])
        return cls(bigrams, left_out, pa.array(sorted(named), pa.string()), uses)

    def reasons(self, rows: Integers) -> tuple[Integers, pa.Array]:
        """For each use of a bigram in these rows of the pool, the row's place and the reason."""
        first, end = (np.searchsorted(self.uses.sentence, each) for each in (rows, rows + 1))
        used = self.uses.bigram[ranges(first, end - first)]
        return np.repeat(np.arange(len(rows)), end - first), self.names.take(used)


def _stickiest(pool: Pool, among: Flags, rules: SelectSettings, step: str) -> list[str]:
    def tally(words: Words, rows: slice) -> Tally:
        return Tally.of(words.subset(among[rows]), words.content_words(rules.stop_words))

    return stickiest(pool.map_words(tally, step), rules.bigram_pool)


def _search(pool: Pool, bigrams: list[str]) -> Uses:
    """In the usable sentences."""

    def search(words: Words, rows: slice) -> Uses:
        sentence, bigram = find(bigrams, words)
        usable = pool.flaw[rows][sentence] == Flaw.NONE
        return Uses(rows.start + sentence[usable], bigram[usable])

    return Uses(*map(np.concatenate, zip(*pool.map_words(search, "Finding bigrams"), strict=True)))

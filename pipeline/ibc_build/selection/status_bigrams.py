"""Selecting sentences so that status says nothing about side. The paper has no such step."""

from collections.abc import Sequence

import numpy as np

from ibc_build.selection.bigrams import Occurrences, log_likelihood_ratio
from ibc_build.util.arrays import Flags, Integers

EVIDENCE = 2.71
"""The G² at which a lean is significant at 5%, one-sided."""


def status_bigrams(
    bigrams: Sequence[str], occurrences: Occurrences, on_first_side: Flags, governs: Flags
) -> set[str]:
    """The bigrams that lean to one side under one government, and to the other under the other.

                       first side governs     second side governs
    uses by             first     second        first     second
    "broken promise"        1         30           25          2     follows status
    "death tax"             0         20            1         35     follows side
    "carbon tax"            5         90            0          0     no evidence: it stays
    """

    def users(among: Flags) -> Integers:
        return np.bincount(occurrences.bigram[among[occurrences.sentence]], minlength=len(bigrams))

    first, second = (
        log_likelihood_ratio(
            both=users(period & on_first_side),
            first=users(period),
            second=np.full(len(bigrams), (period & on_first_side).sum()),
            total=int(period.sum()),
        )
        for period in (on_first_side == governs, on_first_side != governs)
    )
    reverses = (first * second < 0) & (np.minimum(abs(first), abs(second)) >= EVIDENCE)
    return {bigram for bigram, flagged in zip(bigrams, reverses, strict=True) if flagged}

"""Selecting sentences so that status says nothing about side. The paper has no such step."""

from collections.abc import Sequence

import numpy as np

from ibc_build.selection.bigrams import Occurrences, log_likelihood_ratio
from ibc_build.util.arrays import Flags, Integers

EVIDENCE = 2.71
"""The G² at which a lean is significant at 5%, one-sided."""
LOPSIDED = 5
"""How many times more often in one status than in the other counts as only in that status."""


def status_bigrams(
    bigrams: Sequence[str], occurrences: Occurrences, on_first_side: Flags, governs: Flags
) -> set[str]:
    """The bigrams that change sides with the government, or that their side uses in one status.

                       first side governs     second side governs
    uses by             first     second        first     second
    "broken promise"        1         30           25          2     changes sides
    "mr. trudeau"           0         90            0          0     only in opposition
    "death tax"             0         20            1         35     follows side: it stays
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

    def in_one_status(side: Flags) -> Flags:
        ruling, opposing = users(side & governs), users(side & ~governs)
        sizes = (side & governs).sum(), (side & ~governs).sum()
        evidence = log_likelihood_ratio(
            ruling, ruling + opposing, np.full(len(bigrams), sizes[0]), int(side.sum())
        )
        low, high = np.sort([ruling * sizes[1], opposing * sizes[0]], axis=0)
        lopsided: Flags = (low == 0) | ((high >= LOPSIDED * low) & (abs(evidence) >= EVIDENCE))
        return lopsided & (ruling + opposing > 0)

    is_of_first = users(on_first_side) * (~on_first_side).sum() >= (
        users(~on_first_side) * on_first_side.sum()
    )
    flags = reverses | np.where(
        is_of_first, in_one_status(on_first_side), in_one_status(~on_first_side)
    )
    return {bigram for bigram, flagged in zip(bigrams, flags, strict=True) if flagged}

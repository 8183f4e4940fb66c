"""A sample of a large corpus that fits in memory, and still has every speaker."""

from collections.abc import Iterable, Sequence

import pandas as pd


def even_sample(
    batches: Iterable[pd.DataFrame], by: Sequence[str], characters: int
) -> tuple[pd.DataFrame, int]:
    """About `characters` of text, in the corpus's order, and how many documents were left out.

    The groups of `by` that have the most text give some up, chosen by its hash. Each keeps at
    least one document.
    """
    kept, count = pd.DataFrame(), 0
    for batch in batches:
        count += len(batch)
        kept = pd.concat([kept, batch], ignore_index=True)
        if (sizes := kept["text"].str.len()).sum() > characters:
            hashes = pd.util.hash_pandas_object(kept["text"].str[:200], index=False)
            sizes = sizes[hashes.sort_values().index]
            ahead = (sizes.groupby([kept[name] for name in by]).cumsum() - sizes).sort_values()
            fits = (sizes[ahead.index].cumsum() <= characters) | (ahead == 0)
            kept = kept[fits.sort_index()]
    return kept.reset_index(drop=True), count - len(kept)

"""A whole corpus's sentences: a few bytes of each in memory, and the rest in temporary files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.corpus.words import Words
from ibc_build.selection.screening import Screened, SkipReason
from ibc_build.util.arrays import Flags, Integers, offsets
from ibc_build.util.batches import Spool
from ibc_build.util.cluster import map_batches
from ibc_build.util.progress import track

ROWS_AT_ONCE = 250_000
_PREFERRED = [
    ("tree", "descending"),
    *(
        (name, "ascending")
        for name in ("author", "text", "stratum", "date", "document", "position")
    ),
]


class SentencePool:
    def __init__(self, batches: Iterable[Screened]):
        self._tables, self._words, marks = Spool[pa.Table](), Spool[Words](), []
        self.repairs = Counter[str]()
        for batch in batches:
            self.repairs += batch.repairs
            self._tables.append(batch.sentences)
            self._words.append(batch.words)
            marks.append(batch.marks)
        starts = offsets([len(each) for each in marks]).tolist()
        self._rows = [slice(*ends) for ends in pairwise(starts)]
        whole = pd.concat(marks)
        self.key: Integers = whole["key"].to_numpy()
        self.stratum: Integers = whole["stratum"].to_numpy()
        self.skip_reason: Integers = whole["skip_reason"].to_numpy(copy=True)
        self.by_lexicon: Flags = whole["by_lexicon"].to_numpy()

    def map_words[Result](
        self, function: Callable[[Words, slice], Result], step: str
    ) -> list[Result]:
        """Call `function` on each batch's words and its rows in the pool. `step` names the work."""
        results = map_batches(
            lambda pair: function(*pair), zip(self._words, self._rows, strict=True)
        )
        return list(track(results, step, len(self._rows)))

    def in_order(
        self, wanted: Flags, step: str, ties: Sequence[tuple[str, str]] = ()
    ) -> Iterator[pa.Table]:
        """Bucket-sort the `wanted` sentences by id, then by `ties`. No id spans two parts."""
        buckets = [Spool[pa.Table]() for _ in range(int(wanted.sum()) // ROWS_AT_ONCE + 1)]

        def partition(batch: tuple[pa.Table, slice]) -> list[pa.Table]:
            table, rows = batch
            row = rows.start + np.flatnonzero(wanted[rows])
            bucket_of = (self.key[row] >> 32) * len(buckets) >> 32  # Ids are spread evenly.
            shares = (row[bucket_of == number] for number in range(len(buckets)))
            return [table.take(each - rows.start).append_column("row", [each]) for each in shares]

        def sort(bucket: Spool[pa.Table]) -> pa.Table:
            table = pa.concat_tables(bucket).combine_chunks()
            keys = [key for key in ties if key[0] in table.column_names]
            return table.sort_by([("id", "ascending"), *keys])

        partitioned = map_batches(partition, zip(self._tables, self._rows, strict=True))
        for shares in track(partitioned, step, len(self._rows)):
            for bucket, share in zip(buckets, shares, strict=True):
                bucket.append(share)
        yield from track(map_batches(sort, buckets), "Sorting", len(buckets))

    def mark_repeats(self, side_of: Integers) -> None:
        """Skip duplicates. Keep one copy, preferably with a tree, or none if several sides use it.

        `side_of` gives each stratum's side.
        """
        order = np.argsort(self.key)
        same = np.flatnonzero(np.diff(self.key[order]) == 0)
        shares_its_id = np.zeros(len(order), bool)
        shares_its_id[order[same]] = shares_its_id[order[same + 1]] = True
        for table in self.in_order(shares_its_id, "Finding repeats", _PREFERRED):
            row = table["row"].to_numpy()
            sides = pd.Series(side_of[self.stratum[row]]).groupby(self.key[row])
            tests = [
                self.skip_reason[row] > 0,
                sides.transform("nunique") > 1,
                sides.cumcount() > 0,
            ]
            self.skip_reason[row] = np.select(
                tests, [self.skip_reason[row], SkipReason.ON_BOTH_SIDES, SkipReason.REPEATED]
            )

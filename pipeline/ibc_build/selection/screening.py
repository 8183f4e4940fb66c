"""The first pass of `select`: split documents into sentences, and match them to the lexicon."""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.corpus.fragments import find_fragments
from ibc_build.corpus.readers import KEPT
from ibc_build.corpus.sentences import split_documents, split_sentences
from ibc_build.corpus.words import Words, numbered
from ibc_build.parsing.given import with_trees
from ibc_build.selection.lexicon import Lexicon
from ibc_build.study.settings import SelectSettings
from ibc_build.treebank.tokens import id_number, sentence_id
from ibc_build.treebank.trees import is_too_long
from ibc_build.util.arrays import Flags, Integers, offsets
from ibc_build.util.errors import InputError


class SkipReason(IntEnum):
    """Why a sentence cannot be a candidate. The first that applies counts."""

    NONE = 0
    TOO_SHORT = 1
    TOO_LONG = 2
    ON_BOTH_SIDES = 3
    REPEATED = 4
    FRAGMENT = 5


class Screened(NamedTuple):
    sentences: pa.Table
    """Each sentence's `id`, `text`, `author`, `stratum`, the lexicon's `reasons`, any `tree`,
    and its metadata."""
    marks: pd.DataFrame
    """Each sentence's `key` (its id as a number), `stratum`, `skip_reason` and `by_lexicon`."""
    words: Words
    repairs: Counter[str]


@dataclass(frozen=True)
class Screener:
    rules: SelectSettings
    lexicon: Lexicon
    categories: frozenset[str]

    def __call__(self, documents: pd.DataFrame) -> Screened:
        """`documents` is a batch from `read_documents`, with each one's `stratum` and `passage`."""
        repairs = Counter[str]()
        counts, columns = _sentences(documents, self.rules.language, repairs)
        origin = np.repeat(np.arange(len(documents)), counts)
        ids = list(map(sentence_id, columns["text"]))
        table = {name: pa.array(cells, pa.string()) for name, cells in columns.items()}
        words = Words.of(table["text"])
        reasons = self._reasons(words)
        stratum = documents["stratum"].to_numpy()[origin]
        table |= {
            "id": pa.array(ids, pa.string()),
            "author": pa.array(documents["author"].tolist(), pa.string()).take(origin),
            "stratum": stratum,
            "reasons": reasons,
            "passage": documents["passage"].to_numpy()[origin],
        }
        for name in ("document", "date", *(n for n in documents if str(n).startswith(KEPT))):
            cells = pa.array([cell or None for cell in documents[name].tolist()], pa.string())
            table[str(name)] = cells.take(origin)
        fragments = find_fragments(table["text"], counts, self.rules.language)
        if "tree" in table:  # Whoever gave a tree chose the sentence.
            fragments &= np.asarray(compute.equal(table["tree"], ""))
        marks = {
            "key": np.fromiter(map(id_number, ids), np.uint64, len(ids)),
            "stratum": stratum,
            "skip_reason": self._skip_reasons(words, table["text"], fragments),
            "by_lexicon": reasons.value_lengths().to_numpy() > 0,
        }
        return Screened(pa.table(table), pd.DataFrame(marks), words, repairs)

    def _skip_reasons(self, words: Words, texts: pa.Array, fragments: Flags) -> Integers:
        lengths = words.lengths()
        too_long = is_too_long(np.diff(words.starts), compute.utf8_length(texts).to_numpy())
        tests = [lengths < self.rules.min_words, too_long | (lengths > self.rules.max_words)]
        reasons = [SkipReason.TOO_SHORT, SkipReason.TOO_LONG, SkipReason.FRAGMENT]
        return np.select([*tests, fragments], reasons).astype(np.int8)

    def _reasons(self, words: Words) -> pa.ListArray:
        """For each sentence, its distinct reasons in order, such as `lexicon:negemo:cruel`."""
        hits = self.lexicon.hits(words, self.categories)
        spelled = compute.binary_join_element_wise("lexicon", hits.category, hits.words, ":")
        reasons, numbers = numbered(spelled)
        both = np.unique(hits.sentence.astype(np.int64) * len(reasons) + numbers)
        sentence, reason = np.divmod(both, len(reasons))
        return as_lists(sentence, reasons.take(reason), words.sentence_count)


def as_lists(row: Integers, values: pa.Array, rows: int) -> pa.ListArray:
    """Each row's values, in the order given.

    >>> as_lists(np.array([2, 0, 2]), pa.array(["a", "b", "c"]), 3).to_pylist()
    [['b'], [], ['a', 'c']]
    """
    starts = offsets(np.bincount(row, minlength=rows))
    return pa.ListArray.from_arrays(starts, values.take(np.argsort(row, kind="stable")))


def _sentences(
    documents: pd.DataFrame, language: str, repairs: Counter[str]
) -> tuple[Integers, dict[str, list[str]]]:
    """How many sentences each document has, and the `text` and any `tree` of them all."""
    texts = documents["text"]
    if "tree" not in documents:
        split = split_documents(texts, language, repairs)
        return np.fromiter(map(len, split), int), {"text": list(chain.from_iterable(split))}
    parsed = []
    for text, brackets, place in zip(texts, documents["tree"], documents["place"], strict=True):
        try:
            parsed.append(
                [(sentence, "") for sentence in split_sentences(text, language, repairs)]
                if brackets in ("", "NA")
                else with_trees(text, brackets)
            )
        except InputError as error:
            raise InputError(str(error), place) from None
    pairs = list(chain.from_iterable(parsed))
    columns = {"text": [text for text, _ in pairs], "tree": [tree for _, tree in pairs]}
    return np.fromiter(map(len, parsed), int), columns

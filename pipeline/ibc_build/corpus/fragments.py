"""Finding the pieces of a longer text that are not whole sentences, and so make poor tasks."""

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ibc_build.study.languages import ENGLISH
from ibc_build.util.arrays import Flags, Integers

_LOWER_CASE_WORD = r"\p{Ll}+(?:[^\p{Ll}\p{Lu}]|$)"  # But not "iPhone"
_STARTS_LATE = rf"^(?:(?:\(?[\pL\pN]{{1,4}}\) |[.…\-–— ]+){_LOWER_CASE_WORD}|[,;:)\]]|--)"
_STOPS_SHORT = (
    r"(?:[,;:\-–—…]|\.\.\.|[,;] (?:and|or)"
    r"|\([^\s[:punct:]][^()]*"  # An open bracket
    r"|[:;] (?:\d\d?|First|Primer[oa]|Premièrement|Erstens)\.)$"  # The number of the next item
)
# The greeting, signature or dateline of a letter that was put on the record
_LETTER = (
    r"(?i)\bdear (?:m(?:rs?|s)\.|madam|sir|chair|colleague|congress|member|representative|senator"
    r"|secretary|speaker)[^:]{0,60}:|(?:^|, )(?:sincerely|best regards),"
    r"|, (?:[a-z]{2}|d\.c\.), [a-z]{3,9} \d\d?, \d{4}\.$"
)
# Few English sentences have none of these, and few names have any.
_CLAUSE_WORD = (
    r"\b(?:i|we|you|he|she|it|they|my|our|your|his|her|its|their|this|that|these|those|there|who"
    r"|what|which|is|are|was|were|be|has|have|had|do|does|did|will|would|should|can|must|not|no"
    r"|to|a|an|the)\b"
)
_SHORTEST_LIST = 3


def find_fragments(sentences: pa.Array, counts: Integers, language: str) -> Flags:
    """Which sentences start late, stop short, or belong to a letterhead or a list of names.

    `counts` says how many sentences each document has. A document of one has no fragment.

    >>> sentences = pa.array(["He said:", "(b) raise taxes.", "eBay pays", "He said:"])
    >>> find_fragments(sentences, np.array([3, 1]), "en").tolist()
    [True, True, False, False]
    """
    document = np.repeat(np.arange(len(counts)), counts)
    starts_small = _matches(sentences, r"^\p{Ll}")
    is_cased = (2 * np.bincount(document, starts_small, len(counts)) < counts)[document]
    found = _matches(sentences, _STARTS_LATE) | _matches(sentences, _STOPS_SHORT)
    found |= is_cased & _matches(sentences, f"^{_LOWER_CASE_WORD}")
    if language == ENGLISH:
        found |= _matches(sentences, _LETTER)
        # Without capitals, a name can only be told from a terse sentence by its company.
        is_name = ~is_cased
        is_name[is_name] = ~_matches(sentences.filter(is_name), _CLAUSE_WORD)
        run = np.cumsum(np.diff(is_name, prepend=False)) + document
        found |= is_name & (np.bincount(run)[run] >= _SHORTEST_LIST)
    return found & (counts[document] > 1)


def _matches(sentences: pa.Array, pattern: str) -> Flags:
    return np.asarray(compute.match_substring_regex(sentences, pattern))

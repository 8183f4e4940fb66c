"""Splitting a document into sentences that read as their author wrote them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import regex
import sentencex
from pyarrow import compute

from ibc_build.corpus.repair import repair, repair_all
from ibc_build.corpus.words import english_stop_words
from ibc_build.study.languages import ENGLISH
from ibc_build.treebank.tokens import fold, single_spaced

# Abbreviations that a name follows, where sentencex may end a sentence.
_TITLES = {
    language: tuple(f"{form}." for title in titles.split() for form in (title, title.upper()))
    for language, titles in {
        "en": "Mr Mrs Ms Dr St Ste Hon Rt Sgt Lt Messrs mr mrs ms dr st ste hon rt sgt lt vs",
        "fr": "M MM Mme Mmes Mlle Me Mgr Dr Pr St Ste",
        "es": "Sr Sra Sres Sras Srta D Dña Dr Dra Excmo Excma",
        "pt": "Sr Sra Srs Dr Dra Exmo Exma",
        "it": "On on Sig Dott Prof Sen",
        "de": "Dr Prof Hr Fr Abg St",
    }.items()
}
# A word in lower case, but not "iPhone" or the "a)" of a list, or else a comma or the like
_CONTINUATION = regex.compile(r"\s*(?:\p{Ll}++(?![\p{Lu})])|[,;:ºª°])")
# Tokenised text often has no capitals to tell by: "the u.n. charter", "vote no. 7"
_ABBREVIATED = re.compile(
    r"(?:[a-z]\.){2,} |(?:dept|pub|con|res|rep|sen|gov|gen|prof|rev|v)\. "
    r"|\S*\.\. "  # An ellipsis in a quotation
    r"|(?:nos?|sec|vol|pp?|s|art|jan|feb|aug|sept?|oct|nov|dec)\. \d"
)
_INITIALS = re.compile(r"[A-Z]\. [A-Z]\.|(?:[A-Z]\.){2,} (?P<name>[A-Z][A-Za-z]*)")

# A bullet, two spaces, or white space other than a space or a line feed
_UNTIDY = r"•|  |[\t\v-\r\x1c-\x1f\x85]|[^\PZ ]"

_TOKENIZED = re.compile(r" (?<![.] )[.,](?! \.)(?:\s|$)| n't\b")
_UNTOKENIZED = re.compile(r"\w, |[a-z]{4}[.?!] [A-Z]")
_TOKENIZED_BREAK = re.compile(
    r" (?:(?<= [.?!] )|(?<= [.?!] '' )|(?<=\w{3}[.?!] '' ))(?=[\w`(])"
    r"|\n(?<!\.\w\.\n)(?<!\.\w\. \n)"  # A line ends a sentence, unless it ends in "u.s."
)

_JOINS = [
    (re.compile(pattern), joined)
    for pattern, joined in [
        (r"-(?:LRB|lrb)-", "("),
        (r"-(?:RRB|rrb)-", ")"),
        (r"`` ?| ''|''", '"'),
        (r'(?<!\S)" (.{0,1000}?) "(?![^\s.,;:?!])', r'"\1"'),
        (r"` ?(.{0,1000}?) '(?!\w)", r"'\1'"),
        (r" ' (?<!s ' )(.{0,1000}?) '(?!\w)", r" '\1'"),
        (r" , (?<=\d , )(?<!\d{4} , )(?=\d{3}\b)", ","),
        (r" (?=[,;:?!%)\]]|\.(?!\w)|(?:n['’]t|['’](?:s|re|ve|ll|d|m)?)(?!\w))", ""),
        (r"([(\[$#`]) ", r"\1"),
        (r"`", "'"),
        (r"can(?<!\wcan) not\b", "cannot"),
    ]
]


def split_sentences(
    document: str, language: str = "en", repairs: Counter[str] | None = None
) -> list[str]:
    """The sentences of the repaired text, each on one line. Tokenised text is put back together.

    >>> split_sentences("[Applause] Mr. Speaker, taxes\\nrose. Why?")
    ['Mr. Speaker, taxes rose.', 'Why?']
    """
    repaired = repair(document, language, Counter() if repairs is None else repairs)
    return _tidy_sentences(document, repaired, True, language)


def split_documents(
    documents: pd.Series[str], language: str, repairs: Counter[str]
) -> list[list[str]]:
    """`split_sentences` of each document, but faster."""
    repaired = repair_all(documents, language, repairs)
    untidy = compute.match_substring_regex(pa.array(repaired), _UNTIDY).to_pylist()
    texts = zip(documents.tolist(), repaired.tolist(), untidy, strict=True)
    return [_tidy_sentences(*each, language) for each in texts]


def _tidy_sentences(original: str, repaired: str, is_untidy: bool, language: str) -> list[str]:
    tokenized = is_tokenized(original)  # Repair closes up spaces around punctuation.
    sentences = _split(repaired, language, tokenized)
    if not (is_untidy or tokenized):
        return [single_spaced(each) if "\n" in each else each for each in sentences]
    parts = map(single_spaced, sentences)
    if tokenized:
        parts = map(single_spaced, detokenize("\n".join(parts)).split("\n"))
    return [sentence for part in parts if (sentence := part.lstrip("• "))]


def split_verbatim(text: str, language: str = "en") -> list[str]:
    """The sentences exactly as they stand in `text`. Only the space between them is lost.

    >>> split_verbatim("[NOT TRUE] It took 5 per cent. of  it. We can not pay.")
    ['[NOT TRUE] It took 5 per cent. of  it.', 'We can not pay.']
    """
    return _split(text, language, is_tokenized(text))


def _split(text: str, language: str, tokenized: bool) -> list[str]:
    if tokenized:
        ends = [0, *(found.end() for found in _TOKENIZED_BREAK.finditer(text)), len(text)]
        pieces = [text[start:end] for start, end in pairwise(ends) if start < end]
    else:
        pieces = sentencex.segment(language, text)
    return _mended(pieces, language, tokenized)


def _mended(pieces: Iterable[str], language: str, tokenized: bool) -> list[str]:
    """Undo each break after an abbreviation such as "Ms.", and before a word in lower case."""
    titles = _TITLES.get(language, ())
    sentences: list[list[str]] = []
    before = ""
    for piece in pieces:
        after = piece.strip()
        if sentences and (not after or (tokenized and after == ".")):  # One dot of ". . ."
            sentences[-1].append(piece)
            before = before[-12:] + after
        elif after:
            # Most breaks are between an ordinary word and a capital, and need no closer look.
            is_plain = after[0].isupper() and before[-2:-1].islower() and not tokenized
            is_doubtful = sentences and (not is_plain or before.endswith(titles))
            if is_doubtful and (
                _ends_in_abbreviation(before, after, language, tokenized)
                or (_continues(before, after) and not _lacks_capitals(sentences[-1][0]))
            ):
                sentences[-1].append(piece)
            else:
                sentences.append([piece])
            before = after
    return ["".join(sentence).strip() for sentence in sentences]


def _ends_in_abbreviation(before: str, after: str, language: str, tokenized: bool) -> bool:
    word = before[-12:].replace(" .", ".").split()[-1].lstrip("(")
    word = word.rpartition("—")[2].rpartition("-")[2]  # As in "Winnipeg-St. James"
    if word in _TITLES.get(language, ()):
        return True
    if tokenized:
        return bool(_ABBREVIATED.match(f"{word} {after[0]}"))
    # "The B.C. Government" goes on, and "in B.C. The" does not.
    found = language == ENGLISH and _INITIALS.match(f"{word} {after[:20]}")
    return bool(found and fold(found["name"] or "") not in english_stop_words())


def _continues(before: str, after: str) -> bool:
    may_end_an_aside = before.endswith(("?", "!"))
    return bool(_CONTINUATION.match(after.lstrip("-–—") if may_end_an_aside else after))


def _lacks_capitals(text: str) -> bool:
    return text == text.lower()


def is_tokenized(text: str) -> bool:
    return not _UNTOKENIZED.search(text) and bool(_TOKENIZED.search(text))


def detokenize(tokens: str) -> str:
    """Undo Penn Treebank tokenisation.

    >>> print(detokenize("we do n't owe `` them '' $ 5 , 000 ( yet ) ."))
    we don't owe "them" $5,000 (yet).
    """
    for pattern, joined in _JOINS:
        tokens = pattern.sub(joined, tokens)
    return tokens

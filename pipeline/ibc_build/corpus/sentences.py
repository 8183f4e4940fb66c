"""Splitting a document into sentences that read as their author wrote them."""

import re
from collections.abc import Iterable

import sentencex

from ibc_build.treebank.tokens import single_spaced

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\ufeff]")
# Not the author's words: a bullet, or a transcriber's [Applause] or [Translation]
_LEADING_MARKS = re.compile(r"^(?:•\s*|\[[^\[\]]{3,80}\]\s*(?=[A-Z\[\"“]|$))+")
_TITLES = {"mr.", "mrs.", "ms.", "dr.", "st.", "ste.", "hon.", "rt.", "sgt.", "lt.", "vs."}

_TOKENIZED = re.compile(r" (?<![.] )[.,](?! \.)(?:\s|$)| n't\b")
_UNTOKENIZED = re.compile(r"\w, |[a-z]{4}[.?!] [A-Z]")
_TOKENIZED_BREAK = re.compile(r" (?:(?<= [.?!] )|(?<= [.?!] '' )|(?<=\w{3}[.?!] '' ))(?=[\w`(])")
_AFTER_ABBREVIATION = re.compile(r"(?<=\.\w\.) *\n")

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


def split_sentences(document: str, language: str = "en") -> list[str]:
    """The sentences, each on one line. Text that comes tokenised is put back together.

    >>> split_sentences("[Applause] Mr. Speaker, taxes\\nrose. Why?")
    ['Mr. Speaker, taxes rose.', 'Why?']
    """
    document = visible(document)
    if is_tokenized(document):
        lines = _TOKENIZED_BREAK.sub("\n", _AFTER_ABBREVIATION.sub(" ", document))
        parts = detokenize(lines).split("\n")
    else:
        parts = sentencex.segment(language, document)
    sentences = (_LEADING_MARKS.sub("", each) if each[0] in "•[" else each for each in _mend(parts))
    return [sentence for sentence in sentences if sentence]


def _mend(parts: Iterable[str]) -> list[str]:
    """The sentences, without a break after "Ms." or in "Sault Ste. Marie"."""
    sentences: list[str] = []
    for part in filter(None, map(single_spaced, parts)):
        if sentences and sentences[-1][-6:].rpartition(" ")[2].lower() in _TITLES:
            sentences[-1] += f" {part}"
        else:
            sentences.append(part)
    return sentences


def visible(text: str) -> str:
    return _CONTROL.sub("", text)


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

"""Splitting a document into sentences that read as their author wrote them."""

import re

import sentencex

_TOKENIZED = re.compile(r" [.,](?:\s|$)| n't\b")
_UNTOKENIZED = re.compile(r"\w, ")
_TOKENIZED_BREAK = re.compile(r"\n|(?<= [.?!]) (?!''|[.?!)\"'])|(?<= [.?!] '') (?![.,;])")

# What a transcriber adds: [Applause], [Translation]
_LEADING_NOTES = re.compile(r"^(?:\[[^\[\]]{3,80}\]\s*)+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\ufeff\ud800-\udfff]")

_JOINS = [
    (re.compile(pattern, re.IGNORECASE), joined)
    for pattern, joined in [
        (r"-l[rsc]b-", "("),
        (r"-r[rsc]b-", ")"),
        (r"`` ?", '"'),
        (r" ?''", '"'),
        (r'(?<!\S)" (.*?) "(?![^\s.,;:?!])', r'"\1"'),
        (r" (?=[,;:?!%)\]]|\.(?!\w)|(?:n['’]t|['’](?:s|re|ve|ll|d|m)?)(?!\w))", ""),
        (r"(?<=[(\[$#`]) ", ""),
        (r"`", "'"),
        (r"\b(can) (not)\b", r"\1\2"),
    ]
]


def split_sentences(document: str, language: str = "en") -> list[str]:
    """The sentences, each on one line. Text that comes tokenised is put back together.

    >>> split_sentences("[Applause] Mr. Speaker, taxes\\nrose. Why?")
    ['Mr. Speaker, taxes rose.', 'Why?']
    """
    document = _CONTROL.sub("", document)
    if is_tokenized(document):
        parts = map(detokenize, _TOKENIZED_BREAK.split(document))
    else:
        parts = sentencex.segment(language, document)
    sentences = (_LEADING_NOTES.sub("", " ".join(part.split())) for part in parts)
    return [sentence for sentence in sentences if sentence]


def is_tokenized(text: str) -> bool:
    return not _UNTOKENIZED.search(text) and bool(_TOKENIZED.search(text))


def detokenize(tokens: str) -> str:
    """Undo Penn Treebank tokenisation.

    >>> print(detokenize("we do n't owe `` them '' $ 5 ( yet ) ."))
    we don't owe "them" $5 (yet).
    """
    for pattern, joined in _JOINS:
        tokens = pattern.sub(joined, tokens)
    return tokens

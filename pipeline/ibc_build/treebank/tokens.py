"""Tokens, where they lie in their sentence, and when two sentences are the same."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence

import regex

from ibc_build.treebank.trees import Span, escape_brackets
from ibc_build.util.errors import InputError

CLITIC = r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b"

# Penn Treebank tokens, with hyphenated words whole. No rule looks across a space.
_TOKEN = regex.compile(
    rf"""
      (?!cannot) [a-z]++ (?=[ ,])                           # most words, for speed
    | https?://\S*[\w/]
    | (?:\p{{L}}\.){{2,}} (?:-\w+)*                         # U.S., U.S.-led
    | (?:mrs?|ms|dr|hon|rt|ste?|sgt|lt|jr|sr|sen|rep|gov|gen|prof|rev|inc|corp|ltd|co|vs?|etc)\.
    | (?<!\S) [b-hj-z]\.                                    # an initial
    | \w+? (?=n['’]t\b) | can (?=not\b) | (?<=\S) {CLITIC}  # do|n't, can|not, it|'s
    | \w+ (?: (?: [-/&] | (?<=\d)[.,:](?=\d) | (?!{CLITIC})['’] ) \w+ )*
    | \.{{2,}} | -{{2,}} | `` | '' | \S
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
PLAIN_WORD = r"^(?:[A-Za-z]+,?|[A-Za-z]{5,}\.)$"
"""One token and any mark after it, unless it is "cannot". Abbreviations are shorter."""
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\ufeff]")
_ASCII_CONTROL = bytes(code for code in range(128) if _CONTROL.match(chr(code)))
_NOT_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_EMPTY_HASH = hashlib.blake2b(digest_size=8)
_ASCII_LOWER = bytes(range(256)).lower()
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())

# How treebanks from elsewhere spell the characters of a text.
_SPELLINGS = {
    "``": '"“', "''": '"”', "`": "'‘", "'": "’", "--": "—–", "...": "…",
    "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}",
}  # fmt: skip


def tokenize(text: str) -> list[str]:
    """Split text into Penn Treebank tokens, without changing any character.

    >>> tokenize("Mr. Lee's middle-class voters don't owe $1,000.")
    ['Mr.', 'Lee', "'s", 'middle-class', 'voters', 'do', "n't", 'owe', '$', '1,000', '.']
    """
    return _TOKEN.findall(single_spaced(text), concurrent=False)


def visible(text: str) -> str:
    if text.isascii():  # Most text, for speed
        return text.encode().translate(None, _ASCII_CONTROL).decode()
    return _CONTROL.sub("", text)


def single_spaced(text: str) -> str:
    text = text.strip()
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))


def locate(tokens: Sequence[str], text: str) -> list[tuple[int, int]]:
    """Where each token starts and ends in `text`.

    >>> locate(["I", "do", "n't"], "I don't")
    [(0, 1), (2, 4), (4, 7)]
    """
    offsets, start = [], 0
    for number, token in enumerate(tokens, 1):
        while text[start : start + 1].isspace() and not text.startswith(token, start):
            start += 1
        found = token if text.startswith(token, start) else _respelled(token, text, start)
        if found is None:
            raise InputError(
                f"leaf {number} of the tree is {token!r}, but the text has "
                f"{text[start : start + 20]!r} there. Give the tree of this very text."
            )
        offsets.append((start, start + len(found)))
        start += len(found)
    if rest := text[start:].strip():
        raise InputError(f"the tree ends before {rest[:20]!r}. Give the tree of the whole text.")
    return offsets


def _respelled(token: str, text: str, start: int) -> str | None:
    plain = token.replace("'", "’"), token.replace("\\/", "/").replace("\\*", "*")
    spellings = [escape_brackets(token), *plain, *_SPELLINGS.get(token, "")]
    if token == "." and text[max(start - 3, 0) : start].rstrip().endswith("."):
        spellings.append("")  # Treebanks add a full stop after a sentence's last "U.S."
    return next((each for each in spellings if text.startswith(each, start)), None)


def dedup_key(text: str) -> str:
    """The text without case, spacing or punctuation. Duplicate sentences have the same key.

    >>> dedup_key("We don't.") == dedup_key("we do n't !")
    True
    """
    if text.isascii():  # Most text, for speed
        return text.encode().translate(_ASCII_LOWER, _ASCII_MARKS).decode()
    folded = unicodedata.normalize("NFKC", text).casefold()
    rest = folded.encode(errors="ignore").translate(None, _ASCII_MARKS).decode()
    return rest if rest.isascii() else _NOT_LETTER_OR_DIGIT.sub("", rest)


def content_id(content: str) -> str:
    """A hash of `content` as an id. Its leading letter stops spreadsheets reading a number."""
    digest = _EMPTY_HASH.copy()  # Faster than setting up a new one
    digest.update(content.encode())
    return "s" + digest.hexdigest()


def id_number(identifier: str) -> int:
    """The 64-bit hash that a `content_id` spells."""
    return int(identifier[1:], 16)


def sentence_id(text: str) -> str:
    return content_id(dedup_key(text))


def cut(text: str, words: Sequence[str], path: Iterable[Span]) -> list[str]:
    """The phrases that a worker sees: the author's own characters.

    >>> cut("I don't care.", ["I", "do", "n't", "care", "."], [Span(1, 4), Span(0, 5)])
    ["don't care", "I don't care."]
    """
    offsets = locate(words, text)
    return [text[offsets[start][0] : offsets[end - 1][1]] for start, end in path]


def fold(token: str) -> str:
    """Normalise a token for look-up in word lists: lower case, composed, straight apostrophes."""
    return unicodedata.normalize("NFC", token.lower().replace("’", "'"))

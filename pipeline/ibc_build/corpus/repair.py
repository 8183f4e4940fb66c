"""Removing what printers, scanners and transcribers did to a text. It is done once, on entry."""

import gzip
import re
import unicodedata
from collections import Counter
from collections.abc import Container
from functools import cache, partial
from importlib import resources
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import regex
from pyarrow import compute

from ibc_build.treebank.tokens import visible

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SOFT_WRAP = re.compile(r"\u00ad[ \t]*\n\s*")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_MOJIBAKE = re.compile("[ÃÂ][\x80-\xbf]|â€")

_GAP = "\0"
"""Stands where something was removed, until the spaces around it are mended."""

# The Congressional Record's, and the clock in a scanned Hansard
_PRINTERS_MARK = re.compile(
    r"\[\[? ?(?i:page) ?:? ?[A-Za-z]?\d+ ?\]\]?|\[DOT\](?: \(.{1,6}\))?"
    r"|\{ ?time ?\} +\d{3,4}|< ?(?i:bullet) ?>"
)
_PAGE_LINE = re.compile(
    r"\n[ \t]*(?:(?i:page) \d+(?: of \d+)?|[-–—] ?\d+ ?[-–—]|\d{1,3}|_{3,})[ \t]*(?=\n)"
)
# A heading, a running head or a date, on a line of its own
_HEADING = regex.compile(
    r"\n(?=[^\n]{3,80}(?:\n|$))\p{Lu}[^\s]*+"
    r"(?: (?:[\p{Lu}\d(][^\s]*+|(?:of|and|the|to|for|on|in)(?= ))){0,9}"
    r"(?<=[\p{L}\d])(?=\n|$)"
)
_SHORT_LINE, _UNWRAPPED_LINE = 80, 200

_REACTIONS = (
    "applause|applauded|laughter|inaudible|crosstalk|cross talk|interruptions?|cheers|cheering|"
    "booing|boos|hear, hear|ovation|aplausos|risas|rumores|applaudissements|rires|sourires|"
    "beifall|heiterkeit|zuruf|applausi|applaus"
)
_NOTE = re.compile(
    rf"""
      \[\[ .{{0,2000}}? \]\]+                                           # ParlaMint's
    | \[ (?i: [^\[\]\n]{{0,80}}? \b(?:{_REACTIONS.replace(" ", "[ ]")})\b [^\[\]\n]{{0,80}} ) \]
    | \( [ ]? (?i: (?:\w+[ ])? (?:{_REACTIONS.replace(" ", "[ ]")})
        (?: (?:,|[ ](?:and|y|et|und|bei|from|sur))[ ][^()\n]{{1,80}} )? [ ]?[.!]?[ ]? ) \)
    | \( [ ]? (?i:mrs?\.|ms\.?|miss) (?:[ ][\w'’-]+){{0,3}} [ ]? \)       # the Minister (Mr. Lee)
    """,
    re.VERBOSE,
)
# Square brackets between sentences, or round ones that fill a later line
_ASIDE = re.compile(
    r"\[(?:(?<![^\n]\[)|(?<=[.?!\]\0] \[))[^\[\]]{3,120}\](?=\s*(?:[A-Z\[\"“\n]|$))"
    r"|\((?<=\n\()[A-Z][^()\n]{3,120}\)(?=\n|$)"
)
# It takes the rest of its line, unless that is so long that the speaker must have gone on.
_INTERJECTIONS = [
    re.compile(rf"{who}[.:] (?:.{{0,160}}(?=\n|$)|[^.?!\n]{{0,160}}[.?!]+)")
    for who in (
        r"A(?:udience [Mm]embers?|UDIENCE(?: MEMBERS?)?|n [Hh]on\. [Mm]ember)",
        r"Some [Hh]on\. [Mm]embers",
    )
]
_LABEL = re.compile(
    r"\n[ \t]*(?:The (?:Vice )?President[.:]|THE (?:VICE )?PRESIDENT[.:]"
    r"|M(?:rs?|s)\. (?:Mc|De|La)?[A-Z'-]{3,}(?: of [A-Z][a-z]+(?: [A-Z][a-z]+)?)?\.) "
)

_WRAPPED = re.compile(r"-[ \t]*\n")
_HYPHEN_AT_WRAP = regex.compile(r"(?<=(\p{L}+))[-\u2010][ \t]*\n[ \t]*(?=(\p{L}+))")
_BEFORE_A_SECOND_HALF = {"and", "or", "to", "und", "oder", "bis", "en", "of", "og", "och"}

# Every text that `repair` changes has one of these, and most others have none.
_SIGN_OF_DAMAGE = "|".join(
    [
        "[^\n -~\xa0-¬®-ÁÄ-ɏА-я‑-‧]",  # A character that is not known to be harmless
        r"[\[{<]|(?:^|\n)\(",
        rf"\( ?(?i:(?:\S+ )?(?:{_REACTIONS})|mr|ms|miss)",
        r"[^.?!:\"” \n] *(?:\n|$)",  # A line that does not end as a sentence does
        r"A(?:udience|UDIENCE)|(?:An|Some) [Hh]on\.",
        _LABEL.pattern.replace(r"\n", r"(?:^|\n)"),
    ]
)


def repair_all(texts: pd.Series[str], language: str, counts: Counter[str]) -> pd.Series[str]:
    """`repair` each of these stripped texts. One quick search finds the few that may need it."""
    suspect = np.asarray(compute.match_substring_regex(pa.array(texts), _SIGN_OF_DAMAGE))
    mended = [repair(text, language, counts) for text in texts[suspect].tolist()]
    repaired = texts.copy()
    repaired[suspect] = np.array(mended, object)
    return repaired


def repair(text: str, language: str, counts: Counter[str]) -> str:
    """The text as its author meant it. Each repair is added to `counts`, by kind.

    >>> repair("Help work-\\n\\n[[Page H12]]\\n\\ning people. (Applause.) Why?", "en", Counter())
    'Help working people. Why?'
    """
    if (clean := _characters(text)) != text:
        counts["characters"] += 1
    text = f"\n{clean}"  # So that every line starts after a line feed

    def remove(kind: str, pattern: re.Pattern[str] | regex.Pattern[str], by: str) -> int:
        nonlocal text
        text, count = pattern.subn(by, text)
        counts[kind] += count
        return count

    marks = remove("page_markers", _PRINTERS_MARK, _GAP) if _has(text, "[{<") else 0
    if "\n" in clean:
        lengths = [len(line) for line in clean.split("\n") if line]
        has_short_line = min(lengths, default=0) <= _SHORT_LINE
        marks += remove("page_markers", _PAGE_LINE, _GAP) if has_short_line else 0
        # Where lines are wrapped, a short one in capitals may be the middle of a sentence.
        if has_short_line and max(lengths, default=0) > _UNWRAPPED_LINE:
            marks += remove("headings", _HEADING, _GAP)
    if marks:
        text = "\n" + "\n".join(filter(None, map(str.strip, text.split(_GAP))))
    for pattern in _INTERJECTIONS:
        text = pattern.sub(partial(_unless_mid_sentence, counts), text)
    remove("speaker_labels", _LABEL, "\n")
    if _has(text, "[("):
        remove("notes", _NOTE, _GAP)
        remove("notes", _ASIDE, _GAP)
    if _GAP in text:
        text = _closed(text)
    if "\n" in clean and ("\u2010" in text or _WRAPPED.search(text)):
        text, count = _HYPHEN_AT_WRAP.subn(lambda found: _hyphen(found, language), text)
        counts["hyphens"] += count
    return text.strip()


def _has(text: str, characters: str) -> bool:
    return any(map(text.__contains__, characters))


def _characters(text: str) -> str:
    """Decode what was decoded wrongly, compose accents, and drop what cannot be seen."""
    text = (text.replace("\r\n", "\n") if "\r" in text else text).replace("\f", "\n")
    if not text.isascii():
        if _has(text, "ÃÂâ") and _MOJIBAKE.search(text):
            from ftfy import fix_encoding

            text = fix_encoding(text)
        text = _SOFT_WRAP.sub("", text)
        if not unicodedata.is_normalized("NFKC", text):
            text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
            text = unicodedata.normalize("NFC", text)
    return visible(_COLOUR.sub("", text) if "\x1b" in text else text)


def _unless_mid_sentence(counts: Counter[str], found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 9, 0) : found.start()].rstrip(" ")
    if before[-1:] not in ".?!]\n" + _GAP:
        return found[0]
    counts["notes"] += 1
    return _GAP


def _closed(text: str) -> str:
    """Put a space in each gap, unless punctuation or the end of a line is next to it."""
    pieces = list(filter(None, (piece.strip(" \t") for piece in text.split(_GAP))))
    return pieces[0] + "".join(
        after if before[-1] in "\n(—" or after[0] in "\n.,;:?!)" else f" {after}"
        for before, after in pairwise(pieces)
    )


def _hyphen(found: regex.Match[str], language: str) -> str:
    """What a hyphen at the end of a line becomes. The text's own spelling counts first.

    work-|ing    working       middle-|class    middle-class       low-|and    low- and
    """
    first, second = found[1].lower(), found[2].lower()
    nearby = found.string[max(found.start() - 20_000, 0) : found.end() + 20_000].lower()
    if (found[2][0].isupper() and not found[1].isupper()) or f"{first}-{second}" in nearby:
        return "-"
    if first + second in nearby:
        return ""
    if first + second in (words := _dictionary(language)):
        return ""
    if second in _BEFORE_A_SECOND_HALF:
        return "- "
    is_compound = min(len(first), len(second)) > 2 and first in words and second in words
    return "-" if is_compound and language not in ("de", "nl") else ""


@cache
def _dictionary(language: str) -> Container[str]:
    """pyspellchecker's word list. Its own loader takes several times as long."""
    listed = resources.files("spellchecker") / "resources" / f"{language}.json.gz"
    packed = listed.read_bytes() if listed.is_file() else b""
    return frozenset(gzip.decompress(packed).decode().split('"')[1::2])  # A JSON object's keys

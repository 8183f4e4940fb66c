"""Reading lexicons in LIWC's formats, and the built-in one."""

import re
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path

from ibc_build.io.files import bundled, kind, read_text
from ibc_build.io.spreadsheets import NO
from ibc_build.io.tables import read_header, read_table, text_column
from ibc_build.selection.lexicon import Entry, Lexicon, Slot, space_hyphens
from ibc_build.treebank.tokens import fold, is_word, tokenize
from ibc_build.util.errors import InputError

# On VADER's scale from -4 to 4. With its weaker words, most sentences would match.
STRONG = 2.3

_OTHER_NAMES = {
    "tone_pos": "posemo", "emo_pos": "posemo", "tone_neg": "negemo", "emo_neg": "negemo",
    "emo_anger": "anger", "causation": "cause",
}  # fmt: skip

# 125, or (02 134)125/464: 125 after a word of 2 or 134, else 464, or <of>131/125: 131 before "of"
_CELL = re.compile(r"(?:\(([\d ]+)\)\s*|<([^<>]+)>\s*)?(\d+)(?:/(\d+))?\s*")
_FIRST_CELL = re.compile(r" +(?=\d+(?:\s|$)|\([\d ]+\)\d|<[^<>]+>\d)")
_TERM = re.compile(r"(?:\((?P<after>[^()]+)\)\s*)?(?P<words>.+?)(?:\s*\((?P<before>[^()]+)\))?")


def category_name(header: str) -> str:
    """A category's standard name, whichever edition of LIWC the header is from.

    >>> category_name("PosEmo (Positive Emotions)"), category_name("tone_pos")
    ('posemo', 'posemo')
    """
    name = re.split(r"[(\t]", header)[0].strip().lower()
    return _OTHER_NAMES.get(name, name)


def built_in_lexicon() -> Lexicon:
    """VADER's strong words for the two emotions, with our lists for anger, cause and kill."""
    ours = read_lexicon(bundled("data", "lexicon.dic"))
    vader = read_text(Path(str(resources.files("vaderSentiment"))) / "vader_lexicon.txt")
    scores = (line.split("\t")[:2] for line in vader.splitlines())
    emotions = [
        Entry((word,), frozenset({"posemo" if float(score) > 0 else "negemo"}))
        for word, score in scores
        if abs(float(score)) >= STRONG and word.isalpha() and len(word) > 2
    ]
    return Lexicon([*ours.entries, *emotions], ours.categories | {"posemo", "negemo"})


def read_lexicon(path: Path) -> Lexicon:
    """A .dic file of any edition, or a .dicx file of LIWC-22."""
    return _read_dicx(path) if kind(path) in (".dicx", ".csv") else _read_dic(path)


def _read_dicx(path: Path) -> Lexicon:
    header = read_header(path, ["dicterm", "entry"])
    term = "entry" if "entry" in header and "dicterm" not in header else "dicterm"
    table = read_table(path, [term], "The terms go in DicTerm or Entry.")
    names = [category_name(header) for header in table.columns if header != term]
    cells = [text_column(table, header).str.lower() for header in table.columns if header != term]
    entries = [
        _entry(
            text, {name for name, mark in zip(names, marks, strict=True) if _is_member(mark)}, {}
        )
        for text, *marks in zip(text_column(table, term), *cells, strict=True)
        if text
    ]
    return Lexicon(entries, frozenset(names))


def _is_member(cell: str) -> bool:
    return cell not in {*NO, "-", "na"} and not re.fullmatch(r"0+[.,]0+", cell)


def _read_dic(path: Path) -> Lexicon:
    lines = list(enumerate(map(str.strip, read_text(path).split("\n")), 1))
    marks = [number for number, line in lines if line == "%"]
    if len(marks) < 2:
        raise InputError("a .dic file lists its categories between two lines of `%`.", path)
    names: dict[int, str] = {}
    entries: list[Entry] = []
    for number, line in lines[marks[0] :]:
        try:
            if line and number < marks[1]:
                names |= _header(line, names)
            elif line not in ("", "%"):
                entries += _entries(line, names)
        except InputError as error:
            raise InputError(str(error), path, number) from None
    return Lexicon(entries, frozenset(names.values()))


def _header(line: str, names: Mapping[int, str]) -> dict[int, str]:
    if not (found := re.fullmatch(r"(\d{1,9})\s+(.+)", line)):
        raise InputError(f"{line!r} is not a category. Write its number, a tab and its name.")
    if int(found[1]) in names:
        raise InputError(f"two categories have the number {found[1]}. Renumber one.")
    return {int(found[1]): category_name(found[2])}


def _entries(line: str, names: Mapping[int, str]) -> Iterator[Entry]:
    """One entry for the term, and one more for each condition in its cells."""

    def named(ids: str) -> set[str]:
        if unknown := [each for each in ids.split() if int(each) not in names]:
            raise InputError(f"category {unknown[0]} of {term!r} is not in the header. Add it.")
        return {names[int(each)] for each in ids.split()}

    term, *rest = line.split("\t", 1) if "\t" in line else _FIRST_CELL.split(line, maxsplit=1)
    cells = "".join(rest).strip()
    if not cells or _CELL.sub("", cells):
        raise InputError(f"cannot read {line!r}. Write the term, a tab and its category numbers.")
    found = _CELL.findall(cells)
    always = named(" ".join(then for after, before, then, _ in found if not after + before))
    yield _entry(term, always | named(" ".join(otherwise for *_, otherwise in found)), names)
    for after, before, then, _ in found:
        if after or before:
            yield _entry(term, always | named(then), names)._replace(
                after=(frozenset(named(after)),) if after else (), before=_patterns(before)
            )


def _entry(term: str, categories: set[str], names: Mapping[int, str]) -> Entry:
    """`(did not) like` is "like" after "did not", and `(53) like` is "like" after category 53."""

    def context(text: str | None) -> tuple[Slot, ...]:
        if text and text.isdecimal() and int(text) in names:
            return (frozenset({names[int(text)]}),)
        if text and text in names.values():
            return (frozenset({text}),)
        return _patterns(text or "")

    parts = _TERM.fullmatch(" ".join(term.split()))
    assert parts, "the pattern matches any line"
    return Entry(
        _patterns(parts["words"]),
        frozenset(categories),
        context(parts["after"]),
        context(parts["before"]),
    )


def _patterns(text: str) -> tuple[str, ...]:
    """The tokens of a term, each `*` kept with its word."""
    patterns = []
    for chunk in map(fold, text.split()):
        stem = chunk.removesuffix("*")
        if is_word(stem) and "*" in stem:
            patterns.append(chunk)
        elif is_word(stem):
            patterns += [part for token in tokenize(stem) for part in space_hyphens(token).split()]
            patterns[-1] += chunk[len(stem) :]
        else:
            patterns += tokenize(chunk)
    return tuple(patterns)

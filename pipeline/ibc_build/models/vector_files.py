"""Reading word2vec's text and binary formats, and GloVe's, without holding the whole file.

All three have a word and its numbers for each vector. word2vec's start with a line that gives
the count and the dimensions. In the binary one, the numbers are float32, after a space.
"""

import codecs
import gzip
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from io import BufferedReader, FileIO
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from ibc_build.models.vectors import Vectors
from ibc_build.treebank.tokens import fold
from ibc_build.util.arrays import Floats
from ibc_build.util.errors import InputError

_BUFFER = 2**20
_PLAIN = re.compile(rb"[\s!-~]*")
_STRAY_NUMBER = re.compile(rb"\s-?\d+\.\d+$")
_REMEDY = "Give a whole word2vec or GloVe file."


class _Entry(NamedTuple):
    word: bytes
    numbers: list[bytes] | Floats
    """Text is parsed only later, because most words are not needed."""
    line: int | None = None


def read_vectors(path: Path, needed: Collection[str], commonest: int = 0) -> tuple[Vectors, int]:
    """Read the vectors of the file's first `commonest` words and of the `needed` words.

    Also returns how many are of the first group. If a word has several spellings, the lower-case
    one is used, or else the first.
    """
    found: dict[str, Floats] = {}
    common = 0
    for number, entry in enumerate(_entries(path)):
        written = entry.word.decode(errors="replace")
        word = fold(written)
        if word == written if word in found else number < commonest or word in needed:
            found[word] = _vector(entry, path)
        if number < commonest:
            common = len(found)
    if found.keys().isdisjoint(needed):
        raise InputError(f"this has a vector for none of the treebank's words. {_REMEDY}", path)
    return Vectors(list(found), np.stack(list(found.values()))), common


def _vector(entry: _Entry, path: Path) -> Floats:
    with suppress(ValueError), np.errstate(all="ignore"):
        if np.isfinite(vector := np.array(entry.numbers, dtype=np.float32)).all():
            return vector
    problem = f"the vector of {entry.word.decode(errors='replace')!r} is not all finite numbers."
    raise InputError(f"{problem} Correct or remove it.", path, entry.line)


def _entries(path: Path) -> Iterator[_Entry]:
    with path.open("rb") as start:
        zipped = start.read(2) == b"\x1f\x8b"
    try:
        with BufferedReader(gzip.GzipFile(path) if zipped else FileIO(path), _BUFFER) as file:
            yield from _any_format(file, path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a whole gzip file ({error}). {_REMEDY}", path) from None


def _any_format(file: BufferedReader[Any], path: Path) -> Iterator[_Entry]:
    first = file.readline(_BUFFER).removeprefix(codecs.BOM_UTF8)
    if not (header := re.fullmatch(rb"(\d{1,9}) ([1-9]\d{0,4})\s*", first)):
        yield from _text(enumerate(chain([first], file), 1), _count_numbers(first), path)
        return
    missing, dimensions = map(int, header.groups())
    start = file.peek(_BUFFER)
    is_text = _count_numbers(start.partition(b"\n")[0]) >= dimensions or _PLAIN.fullmatch(
        start[:200]
    )
    lines = enumerate(file, 2)
    for entry in _text(lines, dimensions, path) if is_text else _binary(file, dimensions, path):
        missing -= 1
        yield entry
    if missing > 0:
        raise InputError(f"the last {missing} of its vectors are missing. {_REMEDY}", path)


def _count_numbers(line: bytes) -> int:
    """How many numbers end the line, after at least one field that is the word."""
    fields = line.split()[:0:-1]
    for count, field in enumerate(fields):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _text(lines: Iterable[tuple[int, bytes]], dimensions: int, path: Path) -> Iterator[_Entry]:
    """The last fields are the numbers, because a word can have spaces in it, as `. . .` has."""
    for number, line in lines:
        if fields := line.rsplit(None, dimensions):
            if not 0 < dimensions < len(fields) or _STRAY_NUMBER.search(fields[0]):
                problem = f"{line[:40]!r} is not a word and {dimensions or 'its'} numbers."
                raise InputError(f"{problem} {_REMEDY}", path, number)
            yield _Entry(fields[0], fields[1:], number)


def _binary(file: IO[bytes], dimensions: int, path: Path) -> Iterator[_Entry]:
    entry = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * dimensions), re.DOTALL)
    rest = b""
    while len(rest) < _BUFFER and (chunk := file.read(_BUFFER)):
        rest, done = rest + chunk, 0
        while match := entry.match(rest, done):
            done = match.end()
            yield _Entry(match[1], np.frombuffer(match[2], "<f4"))
        rest = rest[done:]
    if rest.strip():
        raise InputError(f"{rest[:20]!r} is not a word and {dimensions} numbers. {_REMEDY}", path)

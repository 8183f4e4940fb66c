"""Reading text, writing atomically, and finding the files that ship with the package."""

import codecs
import gzip
import hashlib
import io
import os
import stat
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from itertools import chain
from pathlib import Path

from ibc_build.util.errors import InputError

type AnyPath = str | os.PathLike[str]

MAX_CELL = 20_000_000
"""The most characters in a cell or a line: six times War and Peace."""
MAX_WHOLE_BYTES = 10**9
PRIVATE = 0o600
_BLOCK = 2**20


def paths(given: AnyPath | Sequence[AnyPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def bundled(folder: str, name: str) -> Path:
    """A file of the package's `data`, `gold` or `templates` folder."""
    return Path(str(resources.files(f"ibc_build.{folder}"))) / name


def kind(path: Path) -> str:
    """The extension that says what a file holds: `.csv` for `speeches.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """A whole file from a user, unpacked if it is gzipped. Its size is limited."""
    content = io.BytesIO()
    for block in _blocks(path):
        content.write(block)
        check_size(content.tell(), path)
    return content.getvalue()


def check_size(unpacked: int, path: Path) -> None:
    """Refuse a file or archive that is too large to hold in memory."""
    if unpacked > MAX_WHOLE_BYTES:
        raise InputError(
            f"this holds more than the limit of {MAX_WHOLE_BYTES // 10**6:,} MB. Divide it, or "
            "give a CSV, JSON Lines or Parquet table, which can be of any size.",
            path,
        )


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return decode(read_bytes(path), path, encoding)


def decode(content: bytes, source: Path | str, encoding: str = "utf-8") -> str:
    """The text without a byte-order mark, and with every line end as a line feed."""
    return "".join(_decoded([content], source, encoding))


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of `read_text`, without their ends, from a file of any size."""
    return decode_lines(_blocks(path), path, encoding)


def decode_lines(blocks: Iterable[bytes], source: Path | str, encoding: str) -> Iterator[str]:
    count, rest = 0, ""
    for text in _decoded(blocks, source, encoding):
        lines = (rest + text).split("\n")
        if len(lines[0]) > MAX_CELL:
            raise cell_too_long(source, count + 1)
        rest = lines.pop()
        count += len(lines)
        yield from lines
    if rest:
        yield rest


def cell_too_long(source: Path | str, line: int | None) -> InputError:
    problem = f"a line or cell has more than the limit of {MAX_CELL:,} characters."
    return InputError(f"{problem} Divide the text, or close its quotes.", source, line)


def _blocks(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while block := file.read(_BLOCK):
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a whole gzip file ({error}). Copy it again.", path) from None
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from None


def _decoded(blocks: Iterable[bytes], source: Path | str, encoding: str) -> Iterator[str]:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, mark = 1, "\ufeff"
    try:
        for block in chain(blocks, [b""]):
            if text := decoder.decode(block, final=not block):
                yield text.removeprefix(mark)
                line, mark = line + text.count("\n"), ""
    except UnicodeDecodeError as error:
        raise InputError(
            f"the bytes {error.object[error.start : error.end]!r} are not {encoding}. Save the "
            "file as UTF-8. For a corpus or a report, --encoding can name another, such as cp1252.",
            source,
            line + error.object.count(b"\n", 0, error.start),
        ) from None
    except UnicodeError as error:
        raise InputError(f"{error}. Name another --encoding.", source) from None


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Write atomically: yield a temporary path, and rename it to `path` on success.

    A link is followed, and a file that exists keeps its mode. A `private` file is its owner's alone
    from its first byte, unless they have shared it with a group and nobody else.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError("this is not an ordinary file. Move it, or choose another name.", path)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    if private and (mode is None or mode & stat.S_IRWXO):
        mode = PRIVATE
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(0o666 if mode is None else PRIVATE, exist_ok=False)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if mode is not None:
            partial.chmod(mode)
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    with replacing(path, private=private) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of the files in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = "".join(f"{file.relative_to(path).as_posix()} {digest(file)}\n" for file in files)
        return hashlib.sha256(listing.encode(errors="replace")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(path: Path) -> tuple[str, str]:
    """A file from outside the study, as provenance records it."""
    if not path.is_file():
        raise InputError("No such file. Check the path.", path)
    return path.name, digest(path)

"""Reading text, writing atomically, and finding the files that ship with the package."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from ibc_build.core.errors import InputError

AnyPath = str | os.PathLike[str]


def paths(given: AnyPath | Sequence[AnyPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def bundled(folder: str, name: str) -> Path:
    """A file of the package's `data`, `gold` or `templates` folder."""
    return Path(str(resources.files(f"ibc_build.{folder}"))) / name


def kind(path: Path) -> str:
    """The extension that says what a file holds: `.csv` for `speeches.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a whole gzip file ({error}). Copy it again.", path) from None
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from None


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return decode(read_bytes(path), path, encoding)


def decode(content: bytes, source: Path | str, encoding: str = "utf-8") -> str:
    """The text without a byte-order mark, and with every line end as a line feed."""
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"the bytes {content[error.start : error.end]!r} are not {encoding}. Save the file as "
            "UTF-8. For a corpus or a report, --encoding can name another, such as cp1252.",
            source,
            content.count(b"\n", 0, error.start) + 1,
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of the files in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = "".join(f"{file.relative_to(path).as_posix()} {digest(file)}\n" for file in files)
        return hashlib.sha256(listing.encode(errors="replace")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

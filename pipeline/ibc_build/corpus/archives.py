"""A tar or zip archive as a temporary folder, so that every format can come in one."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from ibc_build.io.files import MAX_WHOLE_BYTES, kind
from ibc_build.util.errors import InputError

MAX_EXPANSION = 100
"""How many times its own size a large archive may unpack to. Text packs to about a fifth."""

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, RuntimeError)


def is_archive(path: Path) -> bool:
    is_tar = path.name.lower().endswith((".tar.bz2", ".tar.xz"))
    return not path.is_dir() and (is_tar or kind(path) in (".tar", ".tgz", ".zip"))


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """A folder with the archive's files, without the one folder that may hold them all.

    Errors about those files name them as inside the archive.
    """
    with TemporaryDirectory(prefix="ibc-build-") as temporary:
        folder = Path(temporary)
        try:
            _unpack(archive, folder)
        except _DAMAGE:
            form = "zip" if kind(archive) == ".zip" else "tar"
            problem = f"this is not a whole {form} archive. Download it again."
            raise InputError(problem, archive) from None
        top = [each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX"))]
        try:
            yield top[0] if len(top) == 1 and top[0].is_dir() else folder
        except InputError as error:
            raise InputError(str(error).replace(temporary, str(archive))) from None


def _unpack(archive: Path, folder: Path) -> None:
    room = limit = max(MAX_WHOLE_BYTES, MAX_EXPANSION * archive.stat().st_size)
    for name, size, content in _members(archive):
        if (room := room - size) < 0:
            problem = f"this unpacks to more than the limit of {limit // 10**6:,} MB."
            raise InputError(f"{problem} Unpack it yourself, and give the folder.", archive)
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
        if ".." in parts or not (target := folder.joinpath(*parts)).is_relative_to(folder):
            raise InputError(f"{name!r} lies outside the archive. Pack it again.", archive)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(content, file)


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Each ordinary file's name, size and content. Links are never followed."""
    if kind(archive) == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
        return
    with tarfile.open(archive) as tarred:
        for member in tarred:
            if member.isfile() and (content := tarred.extractfile(member)):
                yield member.name, member.size, content

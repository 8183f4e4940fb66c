"""A backup's file: a ZIP archive of a study's files, with a manifest that lists them.

Nothing in it is compressed, so that no archive unpacks to more than its own size.
"""

import re
import shutil
import struct
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import BaseModel

from ibc_build.io.files import replacing
from ibc_build.study.provenance import FORMAT, check_format
from ibc_build.util.errors import InputError

_MANIFEST = "ibc-build-backup.json"
_PLAIN_NAME = re.compile(r"[^./\\:\0][^/\\:\0]*")
_ENCRYPTED = 0x1


class Manifest(BaseModel):
    format: int = FORMAT
    files: list[str]
    pages: int
    """How many pages workers had answered on the server. A study's count never falls."""


def write_archive(path: Path, files: Mapping[str, Path], pages: int) -> None:
    """Pack each file under its name. `path` is replaced only after all has been read back."""
    with replacing(path, private=True) as partial:
        with ZipFile(partial, "w", strict_timestamps=False) as archive:
            manifest = Manifest(files=list(files), pages=pages)
            archive.writestr(ZipInfo(_MANIFEST), manifest.model_dump_json())
            for name, file in files.items():
                if not _is_plain(name):
                    raise InputError("a backup cannot hold this name. Rename the file.", file)
                archive.write(file, name)
        with _opened(partial) as (archive, _):
            if archive.testzip():
                raise InputError("this did not read back as it was written. Check the disk.", path)


def read_manifest(path: Path) -> Manifest:
    with _opened(path) as (_, manifest):
        return manifest


def unpack_archive(path: Path, folder: Path, allowed: Collection[str]) -> None:
    """Write the files into an empty folder. Each must be, or be inside, one of `allowed`."""
    with _opened(path) as (archive, manifest):
        for name in manifest.files:
            if not _is_plain(name) or name.partition("/")[0] not in allowed:
                raise BadZipFile(f"{name[:80]!r} is not a file of a study")
        for name in manifest.files:
            target, mode = folder / name, archive.getinfo(name).external_attr >> 16
            with (
                archive.open(name) as packed,
                replacing(target, private=not mode & 0o044) as partial,
                partial.open("wb") as unpacked,
            ):
                shutil.copyfileobj(packed, unpacked)


def _is_plain(name: str) -> bool:
    """Whether the name stays inside the folder that it is unpacked in, on any system."""
    return all(map(_PLAIN_NAME.fullmatch, name.split("/")))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
            if any(m.compress_type != ZIP_STORED or m.flag_bits & _ENCRYPTED for m in members):
                raise BadZipFile("another program has packed it")
            sizes = sum(max(each.file_size, each.compress_size) for each in members)
            if sizes > path.stat().st_size or any(each.header_offset < 0 for each in members):
                raise BadZipFile("its sizes are wrong")
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            check_format(manifest.format, path)
            if sorted(archive.namelist()) != sorted({_MANIFEST, *manifest.files}):
                raise BadZipFile("its files are not those that it lists")
            yield archive, manifest
    except InputError:
        raise
    except (
        *(BadZipFile, EOFError, KeyError, ValueError, NotImplementedError, struct.error),
        *(FileExistsError, NotADirectoryError),  # One name is both a file and a folder.
    ) as error:
        why = f" ({error})" if isinstance(error, BadZipFile) else ""
        problem = f"this is not a whole backup from `ibc-build backup`{why}."
        raise InputError(f"{problem} Choose another file.", path) from None

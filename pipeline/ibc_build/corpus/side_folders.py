"""A subfolder for each side, with text, Word and PDF files."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ibc_build.corpus.folder import Folder, Record
from ibc_build.io.files import check_size, kind, read_bytes, read_text
from ibc_build.util.errors import InputError


def own_files(folder: Folder) -> list[Path]:
    return [file for file in folder.files if kind(file) in (".txt", ".docx", ".pdf")]


def read(folder: Folder, files: list[Path]) -> Iterator[Record]:
    """In `left/smith/1.txt` and in `left/smith.pdf`, the side is left and the author left/smith."""
    for file in files:
        name = folder.name(file)
        text = read_text(file, folder.encoding) if kind(file) == ".txt" else _extract(file)
        if kind(file) != ".txt" and not text.strip():  # A scan holds only pictures of text.
            folder.omissions.files.append(name)
            continue
        parts = name.split("/")
        yield {
            "text": text,
            "side": parts[0] if len(parts) > 1 else "",
            "author": re.sub(r"(?i)\.(txt|docx|pdf)(\.gz)?$", "", "/".join(parts[:2])),
            "document": name,
        }


def _extract(file: Path) -> str:
    content = io.BytesIO(read_bytes(file))
    try:
        return _pdf_text(content) if kind(file) == ".pdf" else _word_text(content, file)
    except InputError:
        raise
    except Exception as error:  # On a damaged file, both libraries raise errors of many kinds.
        problem = f"cannot read this ({error!s:.80}). Save it again with no password, or as .txt."
        raise InputError(problem, file) from None


def _pdf_text(content: io.BytesIO) -> str:
    from pypdf import PdfReader

    return "\n".join(page.extract_text().strip() for page in PdfReader(content).pages)


def _word_text(content: io.BytesIO, file: Path) -> str:
    """The body's paragraphs, also those in tables, with any tracked changes accepted."""
    import docx

    check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), file)
    runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom)]//w:r"
    paragraphs = docx.Document(content).element.body.xpath(".//w:p[not(ancestor::w:p)]")
    return "\n\n".join("".join(run.text for run in each.xpath(runs)) for each in paragraphs)

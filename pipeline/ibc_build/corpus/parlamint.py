"""ParlaMint (Erjavec et al. 2023), as TEI or as plain text. It is read one sitting at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from babel.core import get_global

from ibc_build.corpus.folder import Folder, Record
from ibc_build.corpus.parlamint_tei import Parliament
from ibc_build.io.files import read_lines
from ibc_build.io.tables import read_table
from ibc_build.study.languages import language_code
from ibc_build.util.errors import InputError

_SITTING = re.compile(r"ParlaMint-([A-Za-z-]+)_.*(?<!\.ana)\.(?:xml|txt)")
_LIST = re.compile(r"ParlaMint[^_]*\.xml")
_ROLES = ("Chairperson", "Regular", "Guest", "")
_REGIONAL_LANGUAGES = {"ES-CT": "ca", "ES-GA": "gl", "ES-PV": "eu"}


def own_files(folder: Folder) -> list[Path]:
    """The sittings, their tables and the lists. A sitting in both releases is read as TEI."""
    found = [file for file in folder.files if _SITTING.fullmatch(file.name)]
    chosen = {file.stem: file for file in sorted(found, key=lambda file: file.suffix == ".xml")}
    sittings = sorted(chosen.values())
    tables = [_table_of(file) for file in sittings if file.suffix == ".txt"]
    lists = [file for file in folder.files if _LIST.fullmatch(file.name)]
    return sittings and sittings + tables + lists


def read(folder: Folder, files: list[Path]) -> Iterator[Record]:
    """Each speech but the chair's, with the columns of the release's -meta.tsv."""
    parliament_near = lru_cache(1)(_parliament_near)
    for file in files:
        if not (named := _SITTING.fullmatch(file.name)):
            continue
        is_tei = file.suffix == ".xml"
        speeches = list(
            parliament_near(file.parent).speeches(file) if is_tei else _plain(file, folder.encoding)
        )
        language = _language(speeches[0].get("lang", "") if speeches else "", named[1])
        # Where one party governs alone, the corpus may give it no status. Its ministers tell.
        ruling = {s["speaker_party"] for s in speeches if s.get("speaker_minister") == "Minister"}
        for speech in speeches:
            if speech["speaker_role"] == "Chairperson":
                folder.omissions.documents["by the chair"] += 1
                continue
            party = speech["speaker_party"]
            status = speech.get("party_status") or ("Coalition" if party in ruling - {""} else "")
            yield speech | {
                "side": party,
                "author": speech.get("speaker_id") or speech.get("speaker_name"),
                "document": speech["id"],
                "government": status,
                "party_status": status,
                "corpus_language": language,
            }


def _parliament_near(sittings: Path) -> Parliament:
    """The lists lie beside the sittings, or in the folder above. Older roots hold them inline."""
    for home in sittings, sittings.absolute().parent:
        lists = sorted(file for file in home.iterdir() if _LIST.fullmatch(file.name))
        if (parliament := Parliament(lists)).people:
            return parliament
    raise InputError("ParlaMint's listPerson.xml is missing. Give the whole release.", sittings)


def _table_of(text: Path) -> Path:
    english = text.with_name(f"{text.stem}-meta-en.tsv")
    return english if english.exists() else text.with_name(f"{text.stem}-meta.tsv")


def _plain(file: Path, encoding: str) -> Iterator[Record]:
    """Each line of `file` is an id, a tab and a speech. The table beside it has the rest."""
    meta, remedy = _table_of(file), "Give the -meta-en.tsv of the release."
    table = read_table(meta, ["id", "speaker_role", "speaker_party"], remedy, encoding)
    rows = {row["id"]: row for row in table.replace("-", "").to_dict("records")}
    for number, line in enumerate(read_lines(file, encoding), 1):
        name, _, text = line.partition("\t")
        if not line.strip():
            continue
        if name not in rows:
            problem = f"{name!r:.60} is not in {meta.name}. Download both files again."
            raise InputError(problem, file, number)
        if (role := rows[name]["speaker_role"]) not in _ROLES:
            problem = f"the role {role!r:.40} is not in English, so the chair is unknown."
            raise InputError(f"{problem} {remedy}", meta)
        yield {str(column): cell for column, cell in rows[name].items()} | {"text": text}


def _language(stated: str, corpus: str) -> str:
    """The language that a sitting states, or else that of its country or region.

    >>> _language("Spanish", "ES-CT"), _language("Multilingual", "AT"), _language("", "ES-en")
    ('es', 'de', 'en')
    """
    if corpus.endswith("-en"):  # A machine translation
        return "en"
    usual = _REGIONAL_LANGUAGES.get(corpus) or get_global("likely_subtags").get(f"und_{corpus}", "")
    for name in stated, usual:
        with suppress(InputError):
            return language_code(name)
    return ""

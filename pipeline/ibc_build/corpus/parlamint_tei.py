"""ParlaMint's TEI release: a file for each sitting, and dated lists of people and parties."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ibc_build.corpus.folder import Record
from ibc_build.io.files import read_bytes
from ibc_build.util.errors import InputError

_TEI = "{http://www.tei-c.org/ns/1.0}"
_ID, _LANGUAGE = (f"{{http://www.w3.org/XML/1998/namespace}}{name}" for name in ("id", "lang"))
_NOTES = {_TEI + name for name in ("note", "gap", "vocal", "kinesic", "incident")}
_ROLES = {"#chair": "Chairperson", "#guest": "Guest", "#regular": "Regular"}
_MEMBERS = ("member", "candidateMP", "president", "vicePresident", "secretary", "representative")
_STATUSES = {"coalition": "mutual", "opposition": "active"}


class Parliament:
    """Who was in which party, and which parties governed, on any date."""

    def __init__(self, lists: Iterable[Path]):
        roots = list(map(_parse, lists))
        self.people, self._orgs = (
            {f"#{each.get(_ID)}": each for root in roots for each in root.iter(_TEI + tag)}
            for tag in ("person", "org")
        )
        self._relations = [each for root in roots for each in root.iter(_TEI + "relation")]

    def speeches(self, sitting: Path) -> Iterator[Record]:
        """A sitting's speeches, with the columns of the plain-text release."""
        root = _parse(sitting)
        when = root.find(f".//{_TEI}setting/{_TEI}date")
        date = "" if when is None else when.get("when") or when.get("from", "")
        language = root.get(_LANGUAGE, "")
        for speech in root.iter(_TEI + "u"):
            roles = (_ROLES[each] for each in speech.get("ana", "").split() if each in _ROLES)
            try:
                text = " ".join(_spoken(speech).split())
            except RecursionError:
                raise InputError("elements are nested too deeply.", sitting) from None
            yield {
                "text_id": root.get(_ID, ""),
                "id": speech.get(_ID, ""),
                "date": date[:10],
                "lang": language,
                "speaker_role": next(roles, ""),
                "text": text,
            } | self._speaker(speech.get("who", ""), date[:10], language)

    def _speaker(self, who: str, date: str, language: str) -> Record:
        person = self.people.get(who, Element(""))
        posts = [each for each in person.findall(_TEI + "affiliation") if _holds(each, date)]
        refs = dict.fromkeys(each.get("ref", "") for each in posts if each.get("role") in _MEMBERS)
        orgs = [self._orgs[ref] for ref in refs if ref in self._orgs]
        groups, parties = (
            [org for org in orgs if org.get("role") == role]
            for role in ("parliamentaryGroup", "politicalParty")
        )
        statuses = (
            status.capitalize()
            for status, attribute in _STATUSES.items()
            for relation in self._relations
            if relation.get("name") == status
            and _holds(relation, date)
            and refs.keys() & relation.get(attribute, "").split()
        )
        is_minister = any(post.get("role") == "minister" for post in posts)
        sex, birth = person.find(_TEI + "sex"), person.find(_TEI + "birth")
        return {
            "speaker_id": who.removeprefix("#"),
            "speaker_name": _person_name(person),
            "speaker_gender": "" if sex is None else sex.get("value", ""),
            "speaker_birth": "" if birth is None else birth.get("when", "")[:4],
            "speaker_minister": "Minister" if is_minister else "notMinister",
            "speaker_party": ";".join(_name(org, "abb", language) for org in groups or parties),
            "speaker_party_name": ";".join(
                _name(org, "yes", language) for org in groups or parties
            ),
            "party_status": next(statuses, ""),
        }


def _parse(file: Path) -> Element:
    """Entities are refused and includes ignored, so no file can read another, or expand."""
    try:
        root: Element = ElementTree.fromstring(read_bytes(file))
    except DefusedXmlException:
        raise InputError("this XML declares entities. Remove its DOCTYPE.", file) from None
    except ParseError as error:
        raise InputError(f"this is not whole XML ({error}). Download it again.", file) from None
    return root


def _spoken(element: Element) -> str:
    """The text, with each transcriber's note marked as in the plain-text release."""
    if element.tag in _NOTES:
        return "[[note]]"
    inner = "".join(_spoken(child) + (child.tail or "") for child in element)
    return (element.text or "") + inner + " " * (element.tag == _TEI + "seg")


def _holds(element: Element, date: str) -> bool:
    """Whether the date lies from `from` to `to`. Either may be missing, or only a year or month."""
    start, end = element.get("from", "")[:10], element.get("to", "")[:10]
    return start <= date and date[: len(end)] <= end


def _name(org: Element, full: str, language: str) -> str:
    """A party's name, preferably in the corpus's language, or else the end of its id."""
    names = [name for name in org.findall(_TEI + "orgName") if name.get("full") == full]
    own = [name for name in names if name.get(_LANGUAGE, language) == language] or names
    return " ".join((own[-1].text or "").split()) if own else re.sub(r".*\.", "", org.get(_ID, ""))


def _person_name(person: Element) -> str:
    surnames, forenames = (
        " ".join(each.text or "" for each in person.findall(f"{_TEI}persName[1]/{_TEI}{part}"))
        for part in ("surname", "forename")
    )
    return ", ".join(filter(None, [surnames, forenames]))

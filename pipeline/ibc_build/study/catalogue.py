"""Every text that workers see, in their language.

data/text has a file for each language, and `[text]` in study.toml replaces any text by its key.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from babel import Locale, UnknownLocaleError

from ibc_build.io.files import bundled, read_text
from ibc_build.study.languages import ENGLISH, language_code
from ibc_build.util.errors import InputError

LANGUAGES = ("en", "es", "fr", "de")
"""Those that are shipped. All but English are model-translated."""

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Catalogue:
    """Call it with a key, and a value for each of the text's placeholders.

    >>> say = catalogue("es", {"start": "Vamos"})
    >>> say("start"), say("piece", number=1, total=3)
    ('Vamos', 'Parte 1 de 3')
    """

    language: str
    texts: Mapping[str, str]
    untranslated: tuple[str, ...] = ()
    """The keys whose text is in English, for want of one in `language`."""

    def __call__(self, key: str, /, **values: object) -> str:
        text = self.texts[key]
        return _PLACEHOLDER.sub(lambda name: str(values[name[1]]), text) if values else text

    def __contains__(self, key: str) -> bool:
        return key in self.texts

    @property
    def direction(self) -> str:
        return text_direction(self.language)

    def require_complete(self, source: Path) -> None:
        """Refuse to show workers a mix of languages that the researcher has not chosen."""
        if missing := self.untranslated:
            raise InputError(
                f"workers' pages have no text in the language {self.language!r} for "
                f"{len(missing)} keys, such as {missing[0]}. Under [text], set language to one of "
                f"{', '.join(LANGUAGES)}, or translate every key of "
                f"{bundled('data', 'text') / 'en.toml'}.",
                source,
            )


def catalogue(language: str = ENGLISH, own: Mapping[str, str] | None = None) -> Catalogue:
    """The texts for a study in `language`, whose `[text]` table is `own`."""
    texts = dict(own or {})
    language = language_code(texts.pop("language", "") or language)
    if language in LANGUAGES:
        return Catalogue(language, shipped(language) | texts)
    english = shipped(ENGLISH)
    return Catalogue(language, english | texts, tuple(key for key in english if key not in texts))


@cache
def shipped(language: str) -> dict[str, str]:
    return tomllib.loads(read_text(bundled("data", "text") / f"{language}.toml"))


@cache
def text_direction(language: str) -> str:
    """The value of HTML's `dir`.

    >>> text_direction("de"), text_direction("ar")
    ('ltr', 'rtl')
    """
    try:
        return Locale(language).text_direction
    except UnknownLocaleError:
        return "auto"


def placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


def check_own_text(own: dict[str, str]) -> dict[str, str]:
    """Validate `[text]`, so that no page can fail on it later."""
    english = shipped(ENGLISH)
    for key, text in own.items():
        if key == "language":
            try:
                language_code(text or ENGLISH)
            except InputError as error:
                raise ValueError(str(error)) from None
        elif key not in english:
            raise ValueError(f"there is no text {key!r}. See {bundled('data', 'text') / 'en.toml'}")
        elif not text.strip():
            raise ValueError(f"{key} is empty. Give it a text, or delete its line")
        elif unknown := placeholders(text) - placeholders(english[key]):
            raise ValueError(f"{key} cannot fill in {{{min(unknown)}}}. It reads {english[key]!r}")
    return own

"""One code for each language, however the user spells it."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

from ibc_build.util.errors import InputError

ENGLISH = "en"


@cache
def language_code(given: str) -> str:
    """The language's shortest ISO 639 code, without any region or script.

    >>> {language_code(each) for each in ("de", "DE", "de-AT", "de_CH", "deu", "ger", "German")}
    {'de'}
    """
    names, spelled = Locale(ENGLISH).languages, given.strip().lower()
    code = re.split("[-_]", spelled)[0]
    code = str(get_global("language_aliases").get(code, code)).partition("_")[0]
    if code not in names:
        code = next((str(each) for each in names if names[each].lower() == spelled), "")
    if not code:
        raise InputError(f"{given!r} is not a language. Give an ISO 639 code, such as en or de")
    return code.partition("_")[0]

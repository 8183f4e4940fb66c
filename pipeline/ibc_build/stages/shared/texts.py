"""The texts that a program gives to `parse` or `predict`."""

from collections.abc import Iterable, Mapping
from typing import Any

from ibc_build.util.errors import InputError


def numbered_texts(given: object) -> dict[int, str]:
    """One text or many, counted from 1 unless they come numbered. A missing value is empty.

    >>> numbered_texts(["Go.", float("nan"), None])
    {1: 'Go.', 2: '', 3: ''}
    """
    many = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    texts: dict[int, Any] = dict(many.items() if isinstance(many, Mapping) else enumerate(many, 1))
    for number, text in texts.items():
        if not isinstance(text, str):
            from pandas import isna  # Slow to import, and the command line never needs it.

            if isna(text) is not True:
                raise InputError(f"text {number} is {text!r:.40}. Give a string.")
            texts[number] = ""
    return texts

"""The named choices of `select`. This module imports nothing slow."""

from enum import StrEnum


class Filter(StrEnum):
    """Which usable sentences become candidates."""

    PAPER = "paper"
    NONE = "none"

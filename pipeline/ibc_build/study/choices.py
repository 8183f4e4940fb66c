"""The parsers' names, which the command line needs before it loads anything else."""

from enum import StrEnum


class ParserName(StrEnum):
    BUNDLED = "bundled"
    STANZA = "stanza"

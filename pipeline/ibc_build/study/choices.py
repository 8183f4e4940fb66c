"""The named choices that the command line offers. This module imports nothing slow."""

from enum import StrEnum


class Template(StrEnum):
    """What a new study starts from."""

    PAPER = "paper"
    PARTIES = "parties"
    SCALE = "scale"


class ParserName(StrEnum):
    BUNDLED = "bundled"
    STANZA = "stanza"


class Draw(StrEnum):
    """How candidates become tasks."""

    RANKED = "ranked"
    RANDOM = "random"


class PathRule(StrEnum):
    """Which phrases of a sentence workers judge."""

    LEAN = "lean"
    FULL = "full"
    SENTENCE = "sentence"


class VotingMethod(StrEnum):
    MAJORITY = "majority"
    BAYES = "bayes"


class LabelsFrom(StrEnum):
    """Whose judgments make the labels: people's, language models', or both."""

    PEOPLE = "people"
    MIXED = "mixed"
    MODELS = "models"


class Screening(StrEnum):
    """What decides whether a worker's answers count."""

    AGREEMENT = "agreement"
    GOLD = "gold"


class Platform(StrEnum):
    CROWDFLOWER = "crowdflower"
    LABELSTUDIO = "labelstudio"


class Others(StrEnum):
    """What `pay` does with workers who came from none of the exported Prolific studies."""

    KEEP = "keep"
    DROP = "drop"

"""What `export-tasks` and `gold` both need before they parse sentences and choose paths."""

import pandas as pd

from ibc_build.corpus.words import stop_words
from ibc_build.io.tables import text_column
from ibc_build.parsing.parser import Parser
from ibc_build.study.choices import ParserName
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks.partisan_words import partisan_words
from ibc_build.util.errors import InputError

PARTISAN_SAMPLE = 100_000
"""Partisan words are found in at most this many candidates."""


def study_partisan_words(study: Study) -> list[str]:
    """The words that steer paths: those of study.toml, or else those found in the candidates."""
    settings = study.settings
    if settings.tasks.partisan_words:
        return list(settings.tasks.partisan_words)
    ids = read_output(study.candidates, ["id"])["id"][:PARTISAN_SAMPLE]  # in order of a hash
    sample = read_output(study.candidates, ["id", "text", "side", "author"], ids)
    stop = stop_words(settings.select.language, settings.select.stop_words)
    return partisan_words(sample, settings.scheme.sides, stop)


def check_language(parser: Parser, drawn: pd.DataFrame, study: Study) -> None:
    """Refuse to parse another language as English: workers would judge meaningless phrases."""
    language = parser.settings.select.language
    by_default = parser.name == ParserName.BUNDLED and not parser.choice
    if (
        by_default
        and not language.lower().startswith("en")
        and "" in set(text_column(drawn, "tree"))
    ):
        raise InputError(
            f"select.language is {language!r}, but the bundled parser is for English. Set "
            'parser.name to "stanza", give trees with select --tree-column, or insist with '
            "--parser bundled.",
            study.toml,
        )

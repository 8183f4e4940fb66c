"""What `export-tasks` and `gold` both need before they parse sentences and choose paths."""

from ibc_build.corpus.words import stop_words
from ibc_build.study.choices import PathRule
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks.partisan_words import partisan_words

PARTISAN_SAMPLE = 100_000
"""Partisan words are found in at most this many candidates."""


def study_partisan_words(study: Study) -> list[str]:
    """The words that steer paths: those of study.toml, or else those found in the candidates."""
    settings = study.settings
    if settings.tasks.path == PathRule.SENTENCE:
        return []
    if settings.tasks.partisan_words:
        return list(settings.tasks.partisan_words)
    ids = read_output(study.candidates, ["id"])["id"][:PARTISAN_SAMPLE]  # in order of a hash
    sample = read_output(study.candidates, ["id", "text", "side", "author"], ids)
    stop = stop_words(settings.select.language, settings.select.stop_words)
    return partisan_words(sample, settings.scheme.sides, stop)

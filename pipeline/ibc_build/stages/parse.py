"""`parse`: a tree for each sentence."""

from collections.abc import Iterable

from ibc_build.parsing.parser import Parser
from ibc_build.stages.shared.texts import numbered_texts
from ibc_build.study.folder import Study
from ibc_build.study.settings import Settings
from ibc_build.treebank.trees import Tree
from ibc_build.util.errors import InputError


def parse(
    sentences: Iterable[str],
    *,
    tokenized: bool = False,
    parser: str | None = None,
    study: Study | None = None,
    scheduler: str | None = None,
) -> list[Tree | None]:
    """The trees, with None for a sentence that is empty or too long.

    In `tokenized` text, spaces and tabs separate the tokens. With a `study`, its parser settings
    and cache are used.
    """
    texts = list(numbered_texts(sentences).values())
    return open_parser(parser, study, scheduler).trees(texts, tokenized=tokenized)


def open_parser(name: str | None, study: Study | None, scheduler: str | None) -> Parser:
    """A parser with the study's settings and cache, or with the defaults if there is no study."""
    if study and not study.toml.exists():
        raise InputError(f"this does not exist. Run `{study.command('init')}`.", study.toml)
    settings, cache = (study.settings, study.parses) if study else (Settings(), None)
    return Parser(settings, cache, name, scheduler)

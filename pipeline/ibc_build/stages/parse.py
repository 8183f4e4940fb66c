"""`parse`: a tree for each sentence."""

from collections.abc import Iterable, Iterator

from ibc_build.parsing.parser import Parser
from ibc_build.study.folder import Study
from ibc_build.study.settings import Settings
from ibc_build.treebank.trees import Tree, read_tree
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

    In `tokenized` text, spaces and tabs separate the tokens. A `study` lends its parser's settings
    and its cache.
    """
    # Building trees meanwhile would hold up the threads that parse.
    trees = list(brackets(sentences, tokenized, parser, study, scheduler))
    return [read_tree(tree) if tree else None for tree in trees]


def brackets(
    sentences: Iterable[str],
    tokenized: bool,
    parser: str | None,
    study: Study | None,
    scheduler: str | None,
) -> Iterator[str]:
    """The same trees as text, one at a time, so that there can be any number."""
    if study and not study.toml.exists():
        raise InputError(f"this does not exist. Run `{study.command('init')}`.", study.toml)
    settings, cache = (study.settings, study.parses) if study else (Settings(), None)
    texts = [sentences] if isinstance(sentences, str) else sentences
    return Parser(settings, cache, parser, scheduler).brackets(texts, tokenized)

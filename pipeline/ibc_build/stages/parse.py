"""`parse`: a tree for each sentence."""

from collections.abc import Sequence

from ibc_build.core.tokens import tokenize
from ibc_build.core.trees import Tree, read_tokens
from ibc_build.methods.parsing.bundled import BundledParser


def parse(sentences: Sequence[str], *, tokenized: bool = False) -> list[Tree | None]:
    """The trees, with None for a sentence that is empty or longer than `MAX_TOKENS`.

    In `tokenized` text, spaces and tabs separate the tokens.
    """
    tokens = list(map(read_tokens if tokenized else tokenize, sentences))
    return BundledParser().parse_all(tokens)

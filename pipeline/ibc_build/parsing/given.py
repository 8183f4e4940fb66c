"""Trees that come with a corpus."""

import re
from itertools import accumulate

from ibc_build.corpus.sentences import detokenize, is_tokenized
from ibc_build.treebank.tokens import locate, single_spaced, visible
from ibc_build.treebank.trees import Tree, read_parses
from ibc_build.util.errors import InputError


def with_trees(document: str, brackets: str) -> list[tuple[str, str]]:
    """Each sentence with its tree. The trees say where sentences end.

    >>> with_trees("Go. Stay .", "(S (VB Go) (. .)) (S (VB Stay) (. .))")[1]
    ('Stay.', '(ROOT (S (VB Stay) (. .)))')
    """
    trees, text = read_parses(visible(brackets)), visible(document)
    places = locate([word for tree in trees for word in tree.words()], text)
    ends = accumulate(tree.span.end for tree in trees)
    return [
        (_shown(text[places[end - tree.span.end][0] : places[end - 1][1]], tree), str(tree))
        for tree, end in zip(trees, ends, strict=True)
    ]


def _shown(sentence: str, tree: Tree) -> str:
    """The sentence on one line, detokenised if its text then still matches the tree's words."""
    joined = single_spaced(detokenize(sentence) if is_tokenized(sentence) else sentence)
    try:
        locate(tree.words(), joined)
    except InputError:
        return re.sub(r"\s+", " ", sentence, flags=re.ASCII).strip()
    return joined

"""Syntactic pseudo-words, after Greene and Resnik 2009, read off a constituency tree.

A verb and its subject or object give `verb:relation` and `relation:word`. A verb with both is
`TRANS-verb`, and one without an object is `NOOBJ-verb`. So "mistakes were made" and "we made
mistakes" differ, as they do in whom they blame.
"""

from collections.abc import Iterator

from ibc_build.treebank.tokens import fold
from ibc_build.treebank.trees import Tree

_BE = {"be", "am", "is", "are", "was", "were", "been", "being", "'m", "'re", "get", "gets", "got"}

type Feature = tuple[int, int, str]
"""Where a word or pseudo-word starts and ends among the tokens, and its name."""


def pseudo_words(tree: Tree) -> Iterator[Feature]:
    """
    >>> from ibc_build.treebank.trees import read_tree
    >>> tree = read_tree("(S (NP (NNS Taxes)) (VP (MD will) (VP (VB kill) (NP (NNS jobs)))))")
    >>> [name for *_, name in pseudo_words(tree)]
    ['kill:subject', 'subject:taxes', 'kill:object', 'object:jobs', 'TRANS-kill']
    """
    for node in tree.nodes():
        subject = None
        for child in node.children if node.category != "VP" else ():
            if child.category == "NP" and node.category.startswith("S"):
                subject = _head_noun(child)
            elif child.category == "VP":
                yield from _clause(child, subject, after_be=False)


def _clause(phrase: Tree, subject: Tree | None, after_be: bool) -> Iterator[Feature]:
    verb = next((child for child in phrase.children if child.category.startswith("VB")), None)
    if lower := _children(phrase, "VP"):
        for each in lower:
            yield from _clause(each, subject, fold(verb.word) in _BE if verb else after_be)
    elif verb:
        passive = after_be and verb.category == "VBN"
        objects = [_head_noun(each) for each in _children(phrase, "NP")]
        relations = [("passive-subject" if passive else "subject", subject)] if subject else []
        relations += [("object", each) for each in objects]
        for each in _children(phrase, "PP"):
            preposition = fold(each.leaves()[0].word)
            relations += [(preposition, _head_noun(noun)) for noun in _children(each, "NP")]
        for relation, word in relations:
            yield *verb.span, f"{fold(verb.word)}:{relation}"
            yield *word.span, f"{relation}:{fold(word.word)}"
        if subject or not objects:
            yield *verb.span, f"{'TRANS' if objects else 'NOOBJ'}-{fold(verb.word)}"


def _head_noun(phrase: Tree) -> Tree:
    """The head: the last noun child, or else the first NP child's head, or else the last word."""
    if nouns := [child for child in phrase.children if child.category.startswith(("NN", "PRP"))]:
        return nouns[-1]
    inner = _children(phrase, "NP")
    return _head_noun(inner[0]) if inner else phrase.leaves()[-1]


def _children(tree: Tree, category: str) -> list[Tree]:
    return [child for child in tree.children if child.category == category]

"""Penn-style treebanks, with the bundled parser's tokens, and scored as evalb does."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

import nltk

from ibc_build.treebank.trees import Tree, bare, read_tree

_NOT_TEXT = {"-NONE-", "CODE", "SU", "EDITED"}
_COMPOUND = re.compile(r"(?:\(\S+ )*(\(\S+ [^\s()]+-[^\s()]+\))\)*")
_BRACKETS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-", "-LCB-": "-LRB-", "-RCB-": "-RRB-"}
_PUNCTUATION = {",", ":", ".", "``", "''"}


def clean(brackets: str) -> Tree | None:
    """The tree without empty elements, function tags or split hyphens."""
    raw = nltk.Tree.fromstring(brackets)
    _join_hyphens(raw)
    tops = raw if raw.label() in ("", "ROOT") else [raw]
    kept = [node for top in tops for node in _simplify(top)]
    return read_tree(f"(ROOT {' '.join(kept)})") if len(kept) == 1 else None


def _join_hyphens(tree: nltk.Tree) -> None:
    """Move `middle`, `-` and `class` into the last of the three, and leave the others empty."""
    leaves = [leaf for leaf in tree.subtrees(_is_leaf) if leaf.label() not in _NOT_TEXT]
    for left, hyphen, right in zip(leaves, leaves[1:], leaves[2:], strict=False):
        is_hyphen = hyphen.label() == "HYPH" and hyphen[0] == "-"
        if is_hyphen and left[0][-1].isalnum() and right[0][0].isalnum():
            right[0] = f"{left[0]}-{right[0]}"
            if not right.label().startswith(("NN", "CD", "VB")) or right.label() in ("VBN", "VBG"):
                right.set_label("JJ")
            left.set_label("-NONE-")
            hyphen.set_label("-NONE-")


def _is_leaf(node: nltk.Tree) -> bool:
    return len(node) == 1 and isinstance(node[0], str)


def _simplify(node: nltk.Tree, is_premodifier: bool = False) -> list[str]:
    category = bare(node.label())
    if category in _NOT_TEXT:
        return []
    if _is_leaf(node):
        tag = ":" if category in ("HYPH", "NFP") else category
        return [f"({_BRACKETS.get(tag, tag)} {_BRACKETS.get(node[0], node[0])})"]
    is_nominal = category in ("NP", "NML", "WHNP")
    children = [
        kept
        for child in node
        for kept in _simplify(
            child, is_nominal and child is not node[-1] and bare(child.label()) != "NP"
        )
    ]
    only = children[0] if len(children) == 1 else ""
    if (compound := _COMPOUND.fullmatch(only)) and "-" in node.leaves():
        children = [compound[1]]  # The phrases inside a hyphenated word go with its hyphens.
        if is_premodifier:
            return children
    elif not children or only.startswith(f"({category} "):
        return children
    return [f"({category} {' '.join(children)})"]


def f1(pairs: Iterable[tuple[Tree, Tree]], category: str | None = None) -> float:
    """Labelled bracket F1 over (gold, parsed), without punctuation or ROOT. PRT is ADVP."""
    matched, total = map(sum, zip(*(count(*pair, category) for pair in pairs), strict=True))
    return 200 * matched / total


def count(gold: Tree, parsed: Tree, category: str | None = None) -> tuple[int, int]:
    """How many brackets match, and how many the two trees have together."""
    position = [0, *accumulate(leaf.category not in _PUNCTUATION for leaf in gold.leaves())]
    wanted, found = (_brackets(tree, position, category) for tree in (gold, parsed))
    return (wanted & found).total(), wanted.total() + found.total()


def _brackets(tree: Tree, position: list[int], only: str | None) -> Counter[tuple[str, int, int]]:
    brackets = (
        (node.category.replace("PRT", "ADVP"), position[node.span.start], position[node.span.end])
        for node in tree.children[0].nodes()
        if node.children
    )
    return Counter(b for b in brackets if b[1] < b[2] and only in (None, b[0]))

"""Penn-style treebanks, put into the bundled parser's conventions, and scored as evalb does."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

import nltk

from ibc_build.core.trees import Tree, read_tree

_NOT_TEXT = {"-NONE-", "CODE", "SU", "EDITED"}
_INSIDE_NOUN_PHRASES = {"NML", "NX"}
_BRACKETS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-", "-LCB-": "-LRB-", "-RCB-": "-RRB-"}
_PUNCTUATION = {",", ":", ".", "``", "''"}


def clean(brackets: str) -> Tree | None:
    """The tree without empty elements, function tags, NML nodes or split hyphens."""
    raw = nltk.Tree.fromstring(brackets)
    _join_hyphens(raw)
    tops = raw if raw.label() in ("", "ROOT") else [raw]
    kept = [node for top in tops for node in _simplify(top)]
    return read_tree(f"(ROOT {' '.join(kept)})") if len(kept) == 1 else None


def _join_hyphens(tree: nltk.Tree) -> None:
    """Move `middle`, `-` and `class` into the last of the three, and leave the others empty."""
    leaves = [leaf for leaf in tree.subtrees(_is_leaf) if leaf.label() not in _NOT_TEXT]
    for left, hyphen, right in zip(leaves, leaves[1:], leaves[2:], strict=False):
        if hyphen.label() == "HYPH" and left[0][-1].isalnum() and right[0][0].isalnum():
            right[0] = f"{left[0]}-{right[0]}"
            if not right.label().startswith(("NN", "CD")):
                right.set_label("JJ")
            left.set_label("-NONE-")
            hyphen.set_label("-NONE-")


def _bare(category: str) -> str:
    return re.sub(r"(?<=[A-Z])[-=|].+", "", category)


def _is_leaf(node: nltk.Tree) -> bool:
    return len(node) == 1 and isinstance(node[0], str)


def _simplify(node: nltk.Tree) -> list[str]:
    category = _bare(node.label())
    if category in _NOT_TEXT:
        return []
    if _is_leaf(node):
        tag = ":" if category in ("HYPH", "NFP") else category
        return [f"({_BRACKETS.get(tag, tag)} {_BRACKETS.get(node[0], node[0])})"]
    children = [kept for child in node for kept in _simplify(child)]
    only = children[0] if len(children) == 1 else ""
    is_one_word_compound = bool(re.fullmatch(r"\(\S+ \w+-[^\s()]+\)", only)) and len(node) > 2
    if (
        not children
        or category in _INSIDE_NOUN_PHRASES
        or only.startswith(f"({category} ")
        or (is_one_word_compound and category != "NP")
    ):
        return children
    return [f"({category} {' '.join(children)})"]


def as_scored(brackets: str) -> Tree:
    """A gold tree as evalb sees it: whole, but for empty elements and function tags."""

    def strip(node: Tree) -> str:
        if not node.children:
            return "" if node.category == "-NONE-" else str(node)
        inside = "".join(map(strip, node.children))
        return inside and f"({_bare(node.category)} {inside})"

    return read_tree(strip(read_tree(brackets)))


def f1(pairs: Iterable[tuple[Tree, Tree]], category: str | None = None) -> float:
    """Labelled bracket F1 over (gold, parsed), without punctuation or ROOT. PRT is ADVP."""
    matched = total = 0
    for gold, parsed in pairs:
        tags = [leaf.category for leaf in gold.leaves()]
        position = [0, *accumulate(tag not in _PUNCTUATION for tag in tags)]
        wanted, found = (_brackets(tree, position, category) for tree in (gold, parsed))
        matched += (wanted & found).total()
        total += wanted.total() + found.total()
    return 200 * matched / total


def _brackets(tree: Tree, position: list[int], only: str | None) -> Counter[tuple[str, int, int]]:
    brackets = (
        (node.category.replace("PRT", "ADVP"), position[node.span.start], position[node.span.end])
        for node in tree.children[0].nodes()
        if node.children
    )
    return Counter(b for b in brackets if b[1] < b[2] and only in (None, b[0]))

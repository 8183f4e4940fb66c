"""Rules that bring trees into one style: Penn Treebank II's (Bies et al. 1995), less its NX.

MASC follows the revised guidelines, and GUM's automatic trees have slips of their own. Each rule
takes a phrase's category and children, and returns the children as they should be.
"""

import re
from collections.abc import Callable

from ibc_build.treebank.trees import Tree

Rule = Callable[[str, list[Tree]], list[Tree]]

_WH_TAGS = {"WDT", "WP", "WP$"}
_ABOUT = (
    "about|approximately|around|nearly|almost|roughly|over|(?<!the )only|some|up to|at least"
    "|(?:more|less|fewer) than|as (?:much|many|little|few) as"
)
_AMOUNT = re.compile(
    rf"(?<!\S)(?P<about>(?:{_ABOUT}) )?(?P<dollars>\$ )?0 "
    r"(?P<scale>(?:thousand|[mb]illion|trillion) )?(?P<percent>(?:%|percent) )?"
)


def wh_phrases(category: str, children: list[Tree]) -> list[Tree]:
    """(SBAR (NP who) ...) becomes (SBAR (WHNP who) ...)."""

    def marked(node: Tree) -> Tree:
        is_wh = node.category == "NP" and any(word.category in _WH_TAGS for word in node.children)
        return Tree.phrase("WHNP", *node.children) if is_wh else node

    return list(map(marked, children)) if category in ("SBAR", "SBARQ", "WHPP") else children


def adverbs(category: str, children: list[Tree]) -> list[Tree]:
    """(S we (VP (ADVP now) (VP go))) becomes (S we (ADVP now) (VP go))."""
    return _spliced(children, lambda node: _shape(node) == ["VP", "ADVP", "VP"])


def parentheses(category: str, children: list[Tree]) -> list[Tree]:
    """(NP (NP tax) [ (NP VAT) ]) becomes (NP (NP tax) (PRN [ (NP VAT) ]))."""
    categories = [child.category for child in children]
    if "-LRB-" not in categories[1:]:
        return children
    start = categories.index("-LRB-", 1)
    if "-RRB-" not in categories[start:] or category == "PRN":
        return children
    return _grouped(children, start, categories.index("-RRB-", start) + 1, "PRN")


def flat_nouns(category: str, children: list[Tree]) -> list[Tree]:
    """NML and NX go, but (NML Secretary (PP of State)) before a name becomes a NAC."""
    named = [
        Tree.phrase("NAC", *child.children)
        if child.category == "NML" and _shape(child)[-1] == "PP" and child is not children[-1]
        else child
        for child in children
    ]
    return _spliced(named, lambda node: node.category in ("NML", "NX"))


def amounts(category: str, children: list[Tree]) -> list[Tree]:
    """(NP a $ 5 million loss) becomes (NP a (ADJP (QP $ 5 million)) loss)."""
    if category != "NP":
        return children
    flat = _spliced(children, lambda node: node.category in ("QP", "ADJP") and _is_amount(node))
    text = _spelled(flat)
    for match in reversed(list(_AMOUNT.finditer(text))):
        start, end = (text.count(" ", 0, offset) for offset in match.span())
        has_unit = match["dollars"] or match["percent"]
        modifies = end < len(flat) and flat[end].category.startswith(("NN", "JJ"))
        inside = flat[start:end]
        if match["about"] or match["scale"]:
            inside = _grouped(inside, 0, len(inside) - bool(match["percent"]), "QP")
        flat[start:end] = [Tree.phrase("ADJP", *inside)] if has_unit and modifies else inside
    return flat


def _spelled(nodes: list[Tree] | tuple[Tree, ...]) -> str:
    """The words in lower case, with 0 for a number and _ for a phrase."""
    words = (
        "0"
        if node.category == "CD" and not node.word.endswith(("illion", "thousand"))
        else node.word
        for node in nodes
    )
    return "".join(f"{word.lower() or '_'} " for word in words)


def _is_amount(node: Tree) -> bool:
    return bool(_AMOUNT.fullmatch(_spelled(node.leaves())))


def _shape(node: Tree) -> list[str]:
    return [node.category, *(child.category for child in node.children)]


def _spliced(nodes: list[Tree], goes: Callable[[Tree], bool]) -> list[Tree]:
    return [kept for n in nodes for kept in (_spliced([*n.children], goes) if goes(n) else [n])]


def _grouped(nodes: list[Tree], start: int, end: int, category: str) -> list[Tree]:
    return [*nodes[:start], Tree.phrase(category, *nodes[start:end]), *nodes[end:]]


RULES: list[Rule] = [wh_phrases, adverbs, flat_nouns, parentheses, amounts]


def restyle(tree: Tree) -> Tree:
    if not tree.children:
        return tree
    children = list(map(restyle, tree.children))
    if tree.category != "ROOT":
        for rule in RULES:
            children = rule(tree.category, children)
    return Tree.phrase(tree.category, *children)

"""Constituency trees, and their Penn Treebank brackets."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from ibc_build.util.errors import InputError

if TYPE_CHECKING:
    import nltk

MAX_DEPTH = 200
MAX_TOKENS = 300
MAX_CHARACTERS = 15_000


def is_too_long(tokens: Any, characters: Any) -> Any:
    """Whether a sentence is too long to parse. Takes two counts, or two arrays of counts."""
    return (tokens > MAX_TOKENS) | (characters > MAX_CHARACTERS)


class Span(NamedTuple):
    """Tokens `start` up to, but not including, `end`."""

    start: int
    end: int

    def covers(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(slots=True, unsafe_hash=True)  # Never changed, but a frozen one is slow to make.
class Tree:
    """A phrase with children, or a word under its part of speech.

    >>> tree = read_tree("(NP (DT the) (NN death) (NN tax))")
    >>> tree.category, tree.span, tree.words()
    ('NP', Span(start=0, end=3), ['the', 'death', 'tax'])
    """

    category: str
    span: Span
    children: tuple[Tree, ...] = ()
    word: str = ""

    @classmethod
    def leaf(cls, tag: str, word: str, position: int) -> Tree:
        return cls(tag, Span(position, position + 1), word=word)

    @classmethod
    def phrase(cls, category: str, *children: Tree) -> Tree:
        return cls(category, Span(children[0].span.start, children[-1].span.end), children)

    @classmethod
    def from_nltk(cls, tree: nltk.Tree, start: int = 0) -> Tree:
        """Convert an `nltk.Tree` in which each word stands alone under its part of speech."""
        if isinstance(tree, str | tuple) or not tree:
            raise InputError(f"{tree!r:.40} is not a phrase or a tagged word. Write (TAG word).")
        if len(tree) == 1 and isinstance(tree[0], str):
            return cls.leaf(str(tree.label()), _unescape(tree[0]), start)
        children: list[Tree] = []
        for child in tree:
            children.append(cls.from_nltk(child, children[-1].span.end if children else start))
        return cls.phrase(str(tree.label()) or "ROOT", *children)

    def to_nltk(self) -> nltk.Tree:
        """Convert to an `nltk.Tree`. As in the Penn Treebank, the word "(" becomes -LRB-."""
        import nltk

        children = [child.to_nltk() for child in self.children]
        return nltk.Tree(self.category, children or [escape_brackets(self.word)])

    def nodes(self) -> Iterator[Tree]:
        """Every node, parents first and left to right."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += node.children[::-1]

    def spans(self) -> list[Span]:
        """The span of every node, once each."""
        return list(dict.fromkeys(node.span for node in self.nodes()))

    def leaves(self) -> list[Tree]:
        found: list[Tree] = []
        _add_leaves((self,), found)
        return found

    def words(self) -> list[str]:
        return [leaf.word for leaf in self.leaves()]

    def __str__(self) -> str:
        return write_tree(self)


def _add_leaves(nodes: Iterable[Tree], found: list[Tree]) -> None:
    for node in nodes:
        if node.children:
            _add_leaves(node.children, found)
        else:
            found.append(node)


def flat(words: Iterable[str]) -> Tree:
    """The tree of a sentence that has not been parsed.

    >>> str(flat(["Cut", "taxes"]))
    '(ROOT (X (X Cut) (X taxes)))'
    """
    leaves = (Tree.leaf("X", word, position) for position, word in enumerate(words))
    return Tree.phrase("ROOT", Tree.phrase("X", *leaves))


def write_tree(tree: Tree, name: Callable[[Tree], str] = lambda node: node.category) -> str:
    """Brackets on one line, with each node called `name(node)`."""
    if not tree.children:
        return write_leaf(name(tree), tree.word)
    return f"({name(tree)} {' '.join([write_tree(child, name) for child in tree.children])})"


def write_leaf(tag: str, word: str) -> str:
    space = " " if word.endswith("\\") else ""  # NLTK would read the backslash as an escape.
    return f"({tag} {escape_brackets(word)}{space})"


_span = lru_cache(maxsize=2**14)(Span)  # Trees share them, which saves time and memory.

# With re.ASCII a no-break space stays inside its word.
_PIECE = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|\(\s*([^\s()]*)|(\))|([^\s()]+)", re.ASCII)


def read_tree(brackets: str) -> Tree:
    """The tree in `brackets`. A bracket without a category is the ROOT."""
    # For each bracket that has yet to close: its category, its start, and its siblings so far
    stack: list[tuple[str, int, list[Tree]]] = []
    nodes, position = list[Tree](), 0
    for tag, word, category, close, stray in _PIECE.findall(brackets):
        if word:
            nodes.append(Tree(tag, _span(position, position + 1), (), _unescape(word)))
            position += 1
        elif stray:
            raise InputError(f"the tree has {stray!r} outside a word's brackets. Write (TAG word).")
        elif not close:
            stack.append((category or "ROOT", position, nodes))
            nodes = []
            if len(stack) >= MAX_DEPTH:
                raise InputError(f"the tree is deeper than the limit of {MAX_DEPTH}. Remove it.")
        elif stack and nodes:
            children, (category, start, nodes) = tuple(nodes), stack.pop()
            nodes.append(Tree(category, _span(start, position), children))
        else:
            raise InputError(f"the tree has an empty or extra bracket after word {position}.")
    if stack or len(nodes) != 1:
        raise InputError(f"{brackets[:40]!r} is not one whole tree. Check that its brackets match.")
    return nodes[0]


def read_parses(brackets: str) -> list[Tree]:
    """Read another parser's trees. Each gets a ROOT, and loses empty elements and function tags.

    >>> print(*read_parses("( (S (NP-SBJ (-NONE- *)) (VP (VB Go)))) (NP (NN now))"))
    (ROOT (S (VP (VB Go)))) (ROOT (NP (NN now)))
    """

    def plain(node: Tree) -> str:
        if not node.children:
            return "" if node.category == "-NONE-" else str(node)
        inside = "".join(map(plain, node.children))
        is_root = node.category in ("ROOT", "TOP")
        return inside if is_root else inside and f"({bare(node.category)} {inside})"

    trees = map(plain, read_tree(f"(TOP {brackets})").children)
    return [read_tree(f"(ROOT {tree})") for tree in trees if tree]


def bare(category: str) -> str:
    """A category without its function tags and indices: NP for NP-SBJ-1 or NP=2."""
    return re.sub(r"(?<=[A-Z])[-=|].+", "", category)


def read_words(brackets: str) -> list[str]:
    """`read_tree(brackets).words()`, without the cost of building the tree."""
    return [_unescape(word) for _, word, *_ in _PIECE.findall(brackets) if word]


def read_tokens(line: str) -> list[str]:
    """Split an already tokenised line at spaces, and turn -LRB- and -RRB- back into brackets."""
    return [_unescape(word) for word in re.findall(r"\S+", line, re.ASCII)]


def escape_brackets(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def _unescape(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")

"""The Ideological Books Corpus as its authors give it out: a Python 2 pickle.

It holds three lists of binary trees. A phrase has `c1`, `c2`, `pos` and perhaps a `label`, and a
word has `word` and `pos`. A pickle can name any function for the reader to call, so this reader
knows only the two classes of node, and makes them as objects that have no behaviour.
"""

import io
import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from ibc_build.io.files import read_bytes
from ibc_build.treebank.trees import MAX_DEPTH, Span, Tree
from ibc_build.util.errors import InputError

_REMEDY = "Give ibcData.pkl or sampleData.pkl as its authors made it."
_TUPLES = pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3


def _as_list(load: Callable[[Any], None], unpickler: Any) -> None:
    """Nested tuples could be keys, and hashing them can take for ever or overflow the stack."""
    load(unpickler)
    unpickler.stack[-1] = list(unpickler.stack[-1])


# The unpickler that is written in C lets four bytes of a file claim all the machine's memory.
class _NodesOnly(pickle._Unpickler):
    # BYTEARRAY8 claims its memory before it reads.
    dispatch: ClassVar = {
        code: partial(_as_list, load) if code in _TUPLES else load
        for code, load in pickle._Unpickler.dispatch.items()
        if code not in pickle.BYTEARRAY8
    }

    def __init__(self, content: bytes):
        super().__init__(io.BytesIO(content), encoding="utf-8", errors="replace")
        self.node = type("Node", (), {})  # A pickle can change its classes, so each gets a new one.

    def find_class(self, module: str, name: str) -> type:
        if (module, name) not in {("treeUtil", "nodeObj"), ("treeUtil", "leafObj")}:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which was not run")
        return self.node


def read_pickle(path: Path) -> list[tuple[Tree, dict[Span, str]]]:
    """Each tree, and the labels of its annotated nodes."""
    content = read_bytes(path)
    try:
        seen: set[int] = set()
        match _NodesOnly(content).load():
            case [list(liberal), list(conservative), list(neutral)]:
                return [_convert(root, seen) for root in liberal + conservative + neutral]
        raise ValueError("it does not hold three lists of trees")
    except Exception as error:  # Unpickling damaged bytes can raise almost anything.
        why = str(error) or type(error).__name__
        problem = f"this is not a pickle of the IBC ({why:.100}). {_REMEDY}"
        raise InputError(problem, path) from None


def _convert(root: Any, seen: set[int]) -> tuple[Tree, dict[Span, str]]:
    """Undo NLTK's binarisation, in which `S+VP` is a chain and `NP|<JJ-NN>` an added node."""
    labels: dict[Span, str] = {}

    def visit(node: Any, start: int, depth: int) -> list[Tree]:
        if id(node) in seen or depth > MAX_DEPTH:
            raise ValueError(f"a node has two parents, or a tree is deeper than {MAX_DEPTH}")
        seen.add(id(node))
        fields = {name: value for name, value in vars(node).items() if isinstance(value, str)}
        name, added, _ = fields.get("pos", "X").partition("|")
        *chain, category = name.split("+", 5)
        if fields.get("word"):
            tree = Tree.leaf(category, fields["word"], start)
        else:
            children = visit(node.c1, start, depth + len(chain) + 1)
            children += visit(node.c2, children[-1].span.end, depth + len(chain) + 1)
            if added and not fields.get("label"):
                return children
            tree = Tree.phrase(category, *children)
        if fields.get("label"):
            labels[tree.span] = fields["label"].lower()
        for category in reversed(chain):
            tree = Tree.phrase(category, tree)
        return [tree]

    tree, *others = visit(root, 0, 1)
    if others or tree.span not in labels:
        raise ValueError(f"the sentence that starts {tree.words()[:5]} has no label")
    return tree, labels

"""The treebank formats, and how labels spread through a tree."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ibc_build.io.files import AnyPath, kind, read_text
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import read_table, text_column
from ibc_build.study.provenance import read_provenance
from ibc_build.treebank.columns import CANDIDATES, SPAN_FIELDS
from ibc_build.treebank.ibc_pickle import read_pickle
from ibc_build.treebank.sentence import Sentence, propagate
from ibc_build.treebank.tokens import locate, sentence_id
from ibc_build.treebank.trees import Span, Tree, read_tree, write_tree
from ibc_build.util.errors import InputError

_REASON = re.compile(r"(?:lexicon|bigram):[\w-]+:[\w -]*\w")
_PICKLES = (".pkl", ".pickle")
_BRACKETS = (".txt", ".mrg", ".ptb", ".trees")
_LABEL = [
    *SPAN_FIELDS,
    ("label", pa.string()),
    ("votes", pa.int32()),
    ("judgments", pa.int32()),
    ("probability", pa.float32()),
]

TREEBANK = pa.schema(
    [
        *CANDIDATES,
        ("tree", pa.string()),
        ("labels", pa.list_(pa.struct(_LABEL))),
        ("simulated", pa.bool_()),
    ]
)


def bracketed(sentence: Sentence) -> str:
    """The tree with a label in place of each category, as in the Stanford Sentiment Treebank."""
    labels = propagate(sentence.tree, sentence.labels)
    return write_tree(sentence.tree, lambda node: labels[node.span])


def read_treebank(path: AnyPath) -> list[Sentence]:
    """A treebank in our format, in labelled brackets, or in the IBC's pickle."""
    path = Path(path)
    if kind(path) in _PICKLES:
        return [_named(tree, labels) for tree, labels in read_pickle(path)]
    if kind(path) in _BRACKETS:
        return _read_brackets(path)
    table = read_table(path, ["id", "tree", "labels"], "A treebank needs id, tree and labels.")
    if path.suffix == ".parquet":
        read_provenance(path)
    return sentences(table, path)


def _read_brackets(path: Path) -> list[Sentence]:
    """What `bracketed` writes, a tree per line. In a chain, the top node's label counts."""
    treebank, simulated = [], "-simulated." in path.name
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                tree = read_tree(line)
            except InputError as error:
                raise InputError(str(error), path, number) from None
            nodes = [node for node in tree.nodes() if node.category != "ROOT"]
            labels = {node.span: node.category.lower() for node in reversed(nodes)}
            if tree.span not in labels:
                problem = f"{line[:40]!r} has no label at its root. Write one after the bracket."
                raise InputError(problem, path, number)
            if {"np", "vp"} <= set(labels.values()):
                problem = "these nodes have categories such as NP, and no labels. Label them."
                raise InputError(problem, path, number)
            treebank.append(_named(tree, labels, simulated))
    return treebank


def _named(tree: Tree, labels: Mapping[Span, str], simulated: bool = False) -> Sentence:
    return Sentence(sentence_id("".join(tree.words())), tree, labels, simulated=simulated)


def reasons_column(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Why each sentence was selected, if the table says. In a CSV, the list has become text."""
    cells: Any = table["reasons"] if "reasons" in table else [None] * len(table)
    return [
        tuple(map(str, cell) if pd.api.types.is_list_like(cell) else _REASON.findall(str(cell)))
        for cell in cells
    ]


def sentences(table: pd.DataFrame, source: Path | str = "the treebank") -> list[Sentence]:
    """The rows of a treebank table, checked."""
    ids, trees, texts, authors, flags = (
        text_column(table, name) for name in ("id", "tree", "text", "author", "simulated")
    )
    reasons, checked = reasons_column(table), []
    for line, name, brackets, text, labels, author, why, flag in zip(
        table.index, ids, trees, texts, table["labels"], authors, reasons, flags, strict=True
    ):
        try:
            tree = read_tree(brackets)
            if text:
                locate(tree.words(), text)
            given, simulated = _labels(labels, tree), flag.lower() in YES
            checked.append(
                Sentence(name, tree, given, author, why, simulated, _probabilities(labels))
            )
        except InputError as error:
            raise InputError(f"in sentence {name}, {error}", source, line) from None
    return checked


def _labels(cell: Any, tree: Tree) -> dict[Span, str]:
    try:
        pairs = [(Span(item["start"], item["end"]), item["label"].strip().lower()) for item in cell]
        labels = dict(pairs)
    except (TypeError, KeyError, AttributeError):
        problem = f"labels is {cell!r:.60}. Give a list of objects with start, end and label."
        raise InputError(problem) from None
    nodes = {node.span for node in tree.nodes()}
    for span, label in pairs:
        if span not in nodes:
            raise InputError(
                f"no node covers tokens {span.start!r} to {span.end!r}. "
                "Count tokens from 0, and leave out the end."
            )
        if not label or label != labels[span]:
            raise InputError(f"tokens {span.start} to {span.end} need exactly one label.")
    if tree.span not in labels:
        raise InputError(f"the root has no label. Add one for tokens 0 to {tree.span.end}.")
    return labels


def _probabilities(cell: Any) -> dict[Span, float]:
    given = {Span(item["start"], item["end"]): item.get("probability") for item in cell}
    known = {span: value for span, value in given.items() if value is not None}
    for span, value in known.items():
        if not (isinstance(value, int | float) and 0 < value <= 1):
            raise InputError(
                f"tokens {span.start} to {span.end} have the probability {value!r:.40}. "
                "Give a number above 0 and up to 1, or leave it out."
            )
    return known

"""Reading a treebank from a table, labelled brackets or the IBC's pickle, and writing brackets."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ibc_build.io.files import AnyPath, kind, read_text
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import read_table, text_column
from ibc_build.study.migrations import upgrade_treebank
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.study.scheme import Scheme
from ibc_build.treebank.columns import CANDIDATES, SPAN_FIELDS, read_labels, read_probabilities
from ibc_build.treebank.ibc_pickle import read_pickle
from ibc_build.treebank.sentence import USUAL, Sentence, propagate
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
    ("mean", pa.float32()),
    ("median", pa.float32()),
    ("rests_on", pa.string()),
]

TREEBANK = pa.schema(
    [
        *CANDIDATES,
        ("tree", pa.string()),
        ("labels", pa.list_(pa.struct(_LABEL))),
        ("simulated", pa.bool_()),
        ("rests_on", pa.string()),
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
        return [_sentence(tree, labels) for tree, labels in read_pickle(path)]
    if kind(path) in _BRACKETS:
        return _read_brackets(path)
    table = read_table(path, ["id", "tree", "labels"], "A treebank needs id, tree and labels.")
    made = read_provenance(path) if path.suffix == ".parquet" else Provenance()
    return sentences(upgrade_treebank(table, made.format), path, made.codebook or USUAL)


def _read_brackets(path: Path) -> list[Sentence]:
    """Read labelled brackets, a tree per line. In a unary chain, the top node's label counts."""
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
            treebank.append(_sentence(tree, labels, simulated))
    return treebank


def _sentence(tree: Tree, labels: Mapping[Span, str], simulated: bool = False) -> Sentence:
    return Sentence(sentence_id("".join(tree.words())), tree, labels, simulated=simulated)


def reasons_column(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Why each sentence was selected, if the table says. In a CSV, the list has become text."""
    cells: Any = table["reasons"] if "reasons" in table else [None] * len(table)
    return [
        tuple(map(str, cell) if pd.api.types.is_list_like(cell) else _REASON.findall(str(cell)))
        for cell in cells
    ]


def sentences(
    table: pd.DataFrame, source: Path | str = "the treebank", codebook: Scheme = USUAL
) -> list[Sentence]:
    """Check the rows of a treebank table, and convert them to sentences."""
    ids, trees, texts, authors, flags, bases = (
        text_column(table, name)
        for name in ("id", "tree", "text", "author", "simulated", "rests_on")
    )
    is_copy = pd.MultiIndex.from_arrays([ids, trees]).duplicated()  # Training drops those.
    if (repeated := ids.duplicated() & ~is_copy).any():
        problem = f"the id {ids[repeated].iloc[0]!r:.40} is also that of another sentence."
        raise InputError(f"{problem} Give each its own.", source, table.index[repeated][0])
    reasons, checked = reasons_column(table), []
    for line, name, brackets, text, labels, author, why, flag, basis in zip(
        table.index, ids, trees, texts, table["labels"], authors, reasons, flags, bases, strict=True
    ):
        try:
            tree = read_tree(brackets)
            if text:
                locate(tree.words(), text)
            given, simulated = read_labels(labels, tree), flag.lower() in YES
            chances = read_probabilities(labels)
            checked.append(
                Sentence(name, tree, given, author, why, simulated, chances, codebook, basis)
            )
        except InputError as error:
            raise InputError(f"in sentence {name}, {error}", source, line) from None
    return checked

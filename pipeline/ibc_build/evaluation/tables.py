"""Training sentences from a table of texts, which has no trees of its own."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.evaluation.protocol import EvaluationRules, Protocol
from ibc_build.io.files import kind
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import TABLE_KINDS, read_header, read_table, text_column
from ibc_build.parsing.parser import Parser, unparsed_tree
from ibc_build.study.provenance import read_provenance
from ibc_build.study.scheme import MOST_ANSWERS
from ibc_build.treebank.formats import reasons_column
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import sentence_id, visible
from ibc_build.treebank.trees import read_tree
from ibc_build.util.errors import InputError

ROUNDED_POINTS = 5
"""Numbers with more values than a codebook can have, such as mean codes, are rounded to these."""
_NUMBER = re.compile(r"[-+]?(?:\d{1,15}\.?\d*|\.\d+)(?:e-\d+)?")

type LeftOut = dict[str, int]


def is_plain_table(source: Path) -> bool:
    """Whether this is a table of `text` and `label`, and not a treebank."""
    if kind(source) not in TABLE_KINDS:
        return False
    return not {"tree", "labels"} & set(read_header(source, ["text", "label"]))


def is_selected(source: Path) -> bool:
    """Whether `select` wrote this file, and so has checked that its trees are its texts'."""
    return source.suffix == ".parquet" and read_provenance(source).stage == "select"


def by_lexicon(reasons: Sequence[str]) -> bool:
    """Whether a sentence would have been selected without knowing anybody's side."""
    return any(reason.startswith("lexicon:") for reason in reasons)


def is_blind_pick(table: pd.DataFrame) -> list[bool]:
    """False for the rows that only a sticky bigram selected. The bigrams were chosen by comparing
    the authors' sides, so those rows give them away."""
    return [not why or by_lexicon(why) for why in reasons_column(table)]


def numeric_values(labels: Iterable[str]) -> dict[str, float]:
    """The labels that are numbers, if there are enough of them for a scale.

    >>> numeric_values(["2", "-1", "0.5", "other"]), numeric_values(["0", "1"])
    ({'-1': -1.0, '0.5': 0.5, '2': 2.0}, {})
    """
    numbers = sorted(filter(_NUMBER.fullmatch, set(labels)), key=float)
    return {label: float(label) for label in numbers} if len(numbers) > 2 else {}


def labelled_by_column(source: Path, parser: Parser | None) -> tuple[list[Sentence], LeftOut]:
    remedy = "Give a table of text and label, or a treebank of id, tree and labels."
    table = read_table(source, ["text", "label"], remedy)
    labels = text_column(table, "label").str.lower()
    values = pd.Series(numeric_values(labels), dtype=float)
    if values.nunique() > MOST_ANSWERS:
        points = np.linspace(values.min(), values.max(), ROUNDED_POINTS)
        values[:] = points[np.abs(values.to_numpy()[:, None] - points).argmin(axis=1)]
    labels = labels.map(lambda label: f"{values[label] + 0:g}" if label in values else label)
    sentences, left_out = _sentences(table.assign(label=labels, tree="")[labels != ""], parser)
    return sentences, {"unlabelled": int((labels == "").sum()), **left_out}


def labelled_by_side(
    source: Path, rules: EvaluationRules, parser: Parser | None
) -> tuple[list[Sentence], LeftOut]:
    """Label each sentence with its author's side. The honest protocol keeps blind picks only."""
    table = read_table(source, ["text", "side"], "--labels side needs text and side.")
    sides = text_column(table, "side").str.lower()
    if (blank := sides == "").any():
        raise InputError("the side is empty. Fill it in.", source, table.index[blank][0])
    given = text_column(table, "tree") if is_selected(source) else ""
    rows = table.assign(label=sides, tree=given, simulated="", rests_on="")
    if rules.protocol == Protocol.HONEST:
        rows = rows.loc[is_blind_pick(rows)]
    if len(table) and rows.empty:
        raise InputError(
            "sticky bigrams alone picked these sentences, and they give the sides away. "
            "Set select.categories in study.toml and select again, or use --protocol paper.",
            source,
        )
    sentences, left_out = _sentences(rows, parser)
    return sentences, {"picked_by_bigram": len(table) - len(rows), **left_out}


def _sentences(table: pd.DataFrame, parser: Parser | None) -> tuple[list[Sentence], LeftOut]:
    """Without a `parser`, a row that has no `tree` gets a flat one."""
    names = ["text", "tree", "label", "author", "simulated", "rests_on"]
    texts, given, *rest = (text_column(table, name).tolist() for name in names)
    texts = list(map(visible, texts))
    if parser:
        trees = parser.trees(texts, given)
    else:
        trees = [read_tree(g) if g else unparsed_tree(t) for t, g in zip(texts, given, strict=True)]
    sentences = [
        Sentence(
            sentence_id(text),
            tree,
            {tree.span: label},
            author,
            why,
            simulated=flag.lower() in YES,
            rests_on=basis,
        )
        for text, tree, why, label, author, flag, basis in zip(
            texts, trees, reasons_column(table), *rest, strict=True
        )
        if tree
    ]
    return sentences, {"empty_or_too_long": len(table) - len(sentences)}

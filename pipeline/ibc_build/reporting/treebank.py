"""A treebank as readers are shown it. Its trees stay in brackets, which keeps a large one quick."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from ibc_build.aggregation.statistics import depth
from ibc_build.corpus.sentences import detokenize
from ibc_build.io.files import kind
from ibc_build.io.tables import TABLE_KINDS, read_table, text_column
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.study.scheme import Scheme, codebook_for
from ibc_build.treebank.formats import read_treebank
from ibc_build.treebank.sentence import USUAL, polarity_switches
from ibc_build.treebank.tokens import locate
from ibc_build.treebank.tree_arrays import Spans
from ibc_build.treebank.trees import Span
from ibc_build.util.errors import InputError

_COLUMNS = "id", "text", "author", "tree", "rests_on"
_BY_MODEL = "model", "mixed"


class Row(NamedTuple):
    id: str
    text: str
    author: str
    tree: str
    rests_on: str
    labels: Mapping[Span, str]
    """The sentence's own comes first."""
    bases: Mapping[Span, str]
    """What each label rests on, if a model had a part in the sentence."""

    @property
    def label(self) -> str:
        return next(iter(self.labels.values()))


@dataclass(frozen=True)
class Treebank:
    rows: list[Row]
    codebook: Scheme
    simulated: bool
    by_depth: Counter[tuple[int, str]]
    """How often each label occurs at each depth."""

    @classmethod
    def read(cls, path: Path, scheme: Scheme) -> Self:
        """The study's `scheme` is the codebook if the file records none and its labels fit."""
        made = (
            read_provenance(path) if path.suffix == ".parquet" and path.exists() else Provenance()
        )
        if made.stage == "aggregate" and made.summary:
            rows, simulated = _read_own(path), made.simulated
            levels = enumerate(made.summary["treebank"]["labels_by_depth"])
            counts = Counter({(n, name): count for n, at in levels for name, count in at.items()})
        else:
            rows, simulated, counts = _read_checked(path)
        used = {label for _, label in +counts}
        return cls(rows, codebook_for(used, made.codebook, scheme, USUAL), simulated, +counts)

    @cached_property
    def labels(self) -> list[str]:
        """The codebook's labels in chart order, and "unsure" if another program kept it."""
        used = sorted(label for _, label in self.by_depth)
        return list(dict.fromkeys((*self.codebook.chart_order, *used)))

    @cached_property
    def switches(self) -> list[bool]:
        """Whether each sentence switches polarity."""
        sides = set(filter(self.codebook.takes_position, self.labels))
        return [
            len(sides.intersection(row.labels.values())) > 1
            and bool(polarity_switches(row.labels, self.codebook))
            for row in self.rows
        ]

    @cached_property
    def rests_on(self) -> str:
        kinds = {row.rests_on for row in self.rows} or {""}
        return "" if "" in kinds else "mixed" if len(kinds) > 1 else kinds.pop()


def written_out(words: Sequence[str]) -> str:
    """The words as their author wrote them, unless they could then not be found again."""
    try:
        locate(words, text := detokenize(" ".join(words)))
    except InputError:
        return " ".join(words)
    return text


def _read_own(path: Path) -> list[Row]:
    """What `aggregate` wrote needs no checking."""
    table = read_output(path, [*_COLUMNS, "labels"], lists_in_arrow=True)
    sentence, start, end = Spans.of(table["labels"])
    ends = sentence.searchsorted(range(len(table) + 1)).tolist()
    spans = list(map(cache(Span), start.tolist(), end.tolist(), strict=True))
    nodes = table["labels"].list.flatten()
    labels = nodes.struct.field("label").astype("category").to_numpy().tolist()
    columns = (text_column(table, name, verbatim=True).tolist() for name in _COLUMNS)
    rows = []
    for number, (name, text, author, tree, rests_on) in enumerate(zip(*columns, strict=True)):
        own = slice(ends[number], ends[number + 1])
        bases = _bases(table["labels"].iloc[number], rests_on) if rests_on in _BY_MODEL else {}
        by_span = dict(zip(spans[own], labels[own], strict=True))
        rows.append(Row(name, text, author, tree, rests_on, by_span, bases))
    return rows


def _read_checked(path: Path) -> tuple[list[Row], bool, Counter[tuple[int, str]]]:
    sentences, rows = read_treebank(path), []
    texts, cells = [""] * len(sentences), list[Any]([()] * len(sentences))
    if kind(path) in TABLE_KINDS:
        table = read_table(path, [])
        texts, cells = text_column(table, "text").tolist(), table["labels"].tolist()
    for each, text, cell in zip(sentences, texts, cells, strict=True):
        tree, bases = each.tree, _bases(cell, each.rests_on)
        labels, text = {tree.span: each.label, **each.labels}, text or written_out(tree.words())
        rows.append(Row(each.id, text, each.author, str(tree), each.rests_on, labels, bases))
    counts = Counter((depth(s.tree, at), name) for s in sentences for at, name in s.labels.items())
    return rows, any(each.simulated for each in sentences), counts


def _bases(cell: Iterable[Mapping[str, Any]], rests_on: str) -> dict[Span, str]:
    if rests_on not in _BY_MODEL:
        return {}
    return {Span(each["start"], each["end"]): each.get("rests_on") or rests_on for each in cell}

"""A treebank, with what a reader must be told about it besides its labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ibc_build.io.files import kind
from ibc_build.io.tables import TABLE_KINDS, read_table, text_column
from ibc_build.study.scheme import Scheme, codebook_for
from ibc_build.treebank.columns import spans
from ibc_build.treebank.formats import read_treebank
from ibc_build.treebank.sentence import USUAL, Sentence
from ibc_build.treebank.trees import Span


@dataclass(frozen=True)
class Treebank:
    sentences: list[Sentence]
    codebook: Scheme
    texts: list[str]
    """Each sentence as it was written, or "" if the file has only its tokens."""
    rests_on: str
    bases: list[dict[Span, str]]
    """What each sentence's labels rest on. They are empty unless the treebank is mixed."""

    @classmethod
    def read(cls, path: Path, scheme: Scheme) -> Self:
        """The study's `scheme` is the codebook if the file records none and its labels fit."""
        sentences = read_treebank(path)
        recorded = next((each.codebook for each in sentences if each.codebook is not USUAL), None)
        used = {label for each in sentences for label in each.labels.values()}
        codebook = codebook_for(used, recorded, scheme, USUAL)
        if not recorded:
            sentences = [replace(each, codebook=codebook) for each in sentences]
        kinds = {each.rests_on for each in sentences}
        rests_on = "" if "" in kinds else "mixed" if len(kinds) > 1 else next(iter(kinds), "")
        texts, bases = [""] * len(sentences), [dict[Span, str]()] * len(sentences)
        if kind(path) in TABLE_KINDS:
            table = read_table(path, [])
            texts = text_column(table, "text").tolist()
            if kinds & {"model", "mixed"} and kinds != {"model"}:
                bases = [
                    {
                        span: label.get("rests_on") or each.rests_on
                        for span, label in zip(spans(cell), cell, strict=True)
                    }
                    for each, cell in zip(sentences, table["labels"], strict=True)
                ]
        return cls(sentences, codebook, texts, rests_on, bases)

    @property
    def labels(self) -> list[str]:
        """The codebook's labels in chart order, and "unsure" if another program kept it."""
        used = {label for each in self.sentences for label in each.labels.values()}
        return list(dict.fromkeys((*self.codebook.chart_order, *sorted(used))))

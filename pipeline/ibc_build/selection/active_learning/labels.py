"""A researcher's triage labels, and the model that they make of the candidates."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ibc_build.io.spreadsheets import from_text
from ibc_build.io.tables import read_table, text_column, write_csv
from ibc_build.selection.active_learning.dualist import BIASED, Bags, Dualist
from ibc_build.study.scheme import NEUTRAL
from ibc_build.treebank.tokens import fold, is_word, sentence_id, tokenize
from ibc_build.util.errors import InputError

SENTENCE, WORD = "sentence", "word"
_SPELLINGS = {"partisan": BIASED, "keep": BIASED, "non-biased": NEUTRAL, "drop": NEUTRAL}


class TriageLabel(NamedTuple):
    kind: str
    text: str
    label: str

    @classmethod
    def checked(cls, kind: str, text: str, label: str) -> "TriageLabel":
        label = _SPELLINGS.get(label.lower(), label.lower())
        if label not in (BIASED, NEUTRAL):
            raise InputError(f"the label is {label!r}. Write {BIASED} or {NEUTRAL}.")
        text = from_text(text)
        words = list(filter(is_word, tokenize(text)))
        if kind not in (SENTENCE, WORD):
            raise InputError(f"the kind is {kind!r}. Write {SENTENCE} or {WORD}.")
        if not words or (kind == WORD and len(text.split()) > 1):
            raise InputError(f"{text[:80]!r} is not a {kind}. Give one {kind} at a time.")
        return cls(kind, fold(words[0]) if kind == WORD else text, label)


def read_labels(path: Path, kind: str | None = None, encoding: str = "utf-8") -> list[TriageLabel]:
    """Read labelled sentences (`text`, `label`), words (`word`, `label`), or triage.csv."""
    column = WORD if kind == WORD else "text"
    table = read_table(
        path, [column, "label"], f"It needs the columns {column} and label.", encoding
    )
    cells = (text_column(table, name) for name in ("kind", column, "label"))
    labels = []
    for line, own_kind, text, label in zip(table.index, *cells, strict=True):
        try:
            labels += [TriageLabel.checked(kind or own_kind.lower(), text, label)] if label else []
        except InputError as error:
            raise InputError(str(error), path, line) from None
    return labels


def write_labels(path: Path, labels: Iterable[TriageLabel]) -> None:
    write_csv(path, pd.DataFrame(labels, columns=list(TriageLabel._fields)))


class ActiveLearner:
    """Fits DUALIST. Its rows are the candidates, then any labelled sentences from elsewhere."""

    def __init__(self, candidates: pd.DataFrame, stop_words: Sequence[str]):
        self.size, self._stop_words = len(candidates), stop_words
        self.texts: list[str] = candidates["text"].tolist()
        self._rows = {name: row for row, name in enumerate(candidates["id"].tolist())}
        self._bags = Bags.of(self.texts, stop_words)

    def fit(self, labels: Sequence[TriageLabel]) -> Dualist:
        """Train on these labels. If a sentence or word has two, the later one counts."""
        sentences = {sentence_id(each.text): each for each in labels if each.kind == SENTENCE}
        self._add_sentences({name: each.text for name, each in sentences.items()})
        return Dualist.fit(
            self._bags,
            {self._rows[name]: each.label for name, each in sentences.items()},
            {each.text: each.label for each in labels if each.kind == WORD},
        )

    def _add_sentences(self, texts: Mapping[str, str]) -> None:
        if new := [name for name in texts if name not in self._rows]:
            self._rows |= {name: row for row, name in enumerate(new, len(self.texts))}
            self.texts += [texts[name] for name in new]
            self._bags = Bags.of(self.texts, self._stop_words)

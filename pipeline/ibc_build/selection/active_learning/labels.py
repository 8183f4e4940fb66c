"""The labels that triage learns from: the researcher's, in triage.csv, and the workers'."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from ibc_build.io.editable import update_csv
from ibc_build.io.spreadsheets import from_text
from ibc_build.io.tables import read_table, text_column
from ibc_build.study.outputs import read_output
from ibc_build.study.scheme import Scheme
from ibc_build.treebank.tokens import CLITIC, fold, is_word, sentence_id, tokenize
from ibc_build.util.errors import InputError

BIASED, NEUTRAL = "biased", "neutral"
CLASSES = (BIASED, NEUTRAL)
SENTENCE, WORD = "sentence", "word"
_SPELLINGS = {"partisan": BIASED, "keep": BIASED, "non-biased": NEUTRAL, "drop": NEUTRAL}


@dataclass(frozen=True)
class TriageLabel:
    kind: str
    text: str
    label: str

    @cached_property
    def key(self) -> str:
        """What is labelled, however it is spelled: a sentence's id, or a word."""
        return sentence_id(self.text) if self.kind == SENTENCE else ",".join(_words(self.text))


def parse_labels(kind: str, text: str, label: str) -> list[TriageLabel]:
    """Check what a user has written. Commas separate words.

    >>> [each.text for each in parse_labels("word", "Abortion,guns, women's", "keep")]
    ['abortion', 'guns', 'women']
    """
    label = _SPELLINGS.get(label.lower(), label.lower())
    if label not in CLASSES:
        raise InputError(f"the label is {label!r}. Write {BIASED} or {NEUTRAL}.")
    if kind not in (SENTENCE, WORD):
        raise InputError(f"the kind is {kind!r}. Write {SENTENCE} or {WORD}.")
    words = _words(text)
    if kind == SENTENCE and not words:
        raise InputError(f"{text[:80]!r} is not a sentence. Give one with words in it.")
    if kind == WORD and (not words or re.search(r"\w\s+\w", text)):
        raise InputError(f"{text[:80]!r} is not a word. Give single words, with commas between.")
    return [TriageLabel(kind, each, label) for each in (words if kind == WORD else [text])]


def _words(text: str) -> list[str]:
    return [t for t in map(fold, tokenize(text)) if is_word(t) and not re.fullmatch(CLITIC, t)]


def latest(labels: Iterable[TriageLabel], kind: str) -> dict[str, str]:
    """The label of each sentence or word, by key. Of two labels for one thing, the later stands."""
    return {each.key: each.label for each in labels if each.kind == kind}


def missing_class(labels: Sequence[TriageLabel]) -> str | None:
    """A class that no sentence or word has. Without the ranker, there must be both."""
    given = {*latest(labels, SENTENCE).values(), *latest(labels, WORD).values()}
    return next((label for label in CLASSES if label not in given), None)


def read_labels(path: Path, kind: str | None = None, encoding: str = "utf-8") -> list[TriageLabel]:
    """Read labelled sentences (`text`, `label`), words (`word`, `label`), or triage.csv."""
    labels = []
    for line, row in _rows(path, kind, encoding):
        try:
            labels += parse_labels(row.kind, row.text, row.label) if row.label else []
        except InputError as error:
            raise InputError(str(error), path, line) from None
    return labels


def _rows(
    path: Path, kind: str | None = None, encoding: str = "utf-8"
) -> Iterator[tuple[int, TriageLabel]]:
    """Each line's number and cells, unchecked. A study need not have a triage.csv."""
    if kind is None and not path.exists():
        return
    column = WORD if kind == WORD else "text"
    remedy = f"It needs the columns {column} and label."
    table = read_table(path, [column, "label"], remedy, encoding)
    cells = (text_column(table, name) for name in ("kind", column, "label"))
    for line, own_kind, text, label in zip(table.index, *cells, strict=True):
        yield line, TriageLabel(kind or own_kind.lower(), from_text(text), label)


def save_labels(path: Path, labels: Sequence[TriageLabel]) -> Callable[[], None]:
    """Add labels to triage.csv, or change those it has. Returns a function that undoes this."""
    before = {(row.kind, row.key): row.label for _, row in _rows(path)}
    _update(path, labels)
    restored = [TriageLabel(e.kind, e.text, before.get((e.kind, e.key), "")) for e in labels]
    added = [each for each in labels if (each.kind, each.key) not in before]
    return partial(_update, path, restored, added)


def _update(path: Path, labels: Iterable[TriageLabel], remove: Iterable[TriageLabel] = ()) -> None:
    def identify(cells: tuple[str, ...]) -> tuple[str, str]:
        row = TriageLabel(cells[0].lower(), cells[1], "")
        return row.kind, row.key

    rows = pd.DataFrame(list(labels), columns=["kind", "text", "label"])
    keys = [(each.kind, each.text) for each in remove]
    update_csv(path, rows, ["kind", "text"], remove=keys, identify=identify)


def judged_labels(treebank: Path, codebook: Scheme) -> list[TriageLabel]:
    """The sentences that real workers have judged, if any.

    One that takes a side is biased, which means worth asking about. So is one at a scale's centre.
    """
    if not treebank.exists():
        return []
    table = read_output(treebank, ["text", "labels", "simulated"])
    unwanted = set(codebook.no_side) - set(codebook.values)
    real = table[~table["simulated"]]
    roots = (max(nodes, key=lambda node: node["end"] - node["start"]) for nodes in real["labels"])
    return [
        TriageLabel(SENTENCE, text, NEUTRAL if root["label"] in unwanted else BIASED)
        for text, root in zip(real["text"], roots, strict=True)
    ]


def study_labels(treebank: Path, triage_labels: Path, codebook: Scheme) -> list[TriageLabel]:
    """The workers' labels and then the researcher's, which overrule them."""
    return judged_labels(treebank, codebook) + read_labels(triage_labels)

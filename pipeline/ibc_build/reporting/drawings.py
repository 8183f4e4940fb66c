"""Sentences as templates/report/trees.js draws them (Iyyer et al. 2014, Figure 5)."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from ibc_build.reporting.sources import givers, source_line
from ibc_build.reporting.treebank import Row, Treebank, written_out
from ibc_build.study.figures import Figures
from ibc_build.treebank.trees import Span, read_words

EXAMPLES = 4

type Drawing = dict[str, Any]


_HAS_PHRASES = re.compile(r"\)\) \(|\) \([^\s()]+ \(")


class Mark(NamedTuple):
    """What is known of one node."""

    start: int
    end: int
    label: str | None = None
    predicted: str | None = None
    probability: float | None = None
    giver: str | None = None
    """Who gave the label, in a treebank whose labels do not all have the same source."""


def drawing(text: str, author: str, tree: str, marks: Iterable[Mark]) -> Drawing:
    """The first mark is the sentence's own. A sentence without phrases has no tree to draw.

    >>> drawing("Tax it", "Lee", "(S (X Tax) (X it))", [Mark(0, 2, "left")])
    {'text': 'Tax it', 'author': 'Lee', 'marks': [(0, 2, 'left')]}
    """
    trimmed = [mark[: 6 if mark.giver else 5 if mark.predicted else 3] for mark in marks]
    return _drawing(text, author, tree, trimmed)


def _drawing(text: str, author: str, tree: str, marks: Sequence[tuple[Any, ...]]) -> Drawing:
    """Each mark has the fields of a `Mark`, up to the last that is known."""
    drawn = {"text": text, "author": author, "marks": marks}
    return drawn | {"tree": tree} if len(marks) > 1 or _HAS_PHRASES.search(tree) else drawn


def treebank_drawings(treebank: Treebank, rows: Sequence[Figures]) -> list[Drawing]:
    """Every sentence, with the predictions for it in one model's `rows` of evaluation.parquet."""
    tested, drawings = {(row["id"], row["tree"]): row for row in rows}, []
    simulated, is_mixed = treebank.simulated, treebank.rests_on == "mixed"
    for each, switches in zip(treebank.rows, treebank.switches, strict=True):
        if (row := tested.get((each.id, each.tree))) or is_mixed:
            marks = _marks(each, row, treebank)
            drawings.append(drawn := drawing(each.text, each.author, each.tree, marks))
        else:  # Most sentences, for speed
            plain = [(start, end, label) for (start, end), label in each.labels.items()]
            drawings.append(drawn := _drawing(each.text, each.author, each.tree, plain))
        if switches:
            drawn["switches"] = True
        if is_mixed:
            drawn["source"] = source_line(each.rests_on, simulated)
    return drawings


def _marks(sentence: Row, tested: Figures | None, treebank: Treebank) -> Iterator[Mark]:
    predicted = _predicted(tested, next(iter(sentence.labels))) if tested else {}
    for span, label in sentence.labels.items():
        basis = sentence.bases.get(span, sentence.rests_on)
        giver = givers(basis, treebank.simulated) if treebank.rests_on == "mixed" else None
        guess, probability = predicted.get(span, (None, None))
        yield Mark(span.start, span.end, label, guess, probability, giver)


def is_tested(drawn: Drawing) -> bool:
    return bool(Mark(*drawn["marks"][0]).predicted)


def examples(
    rows: Sequence[Figures], drawn: Mapping[str, Drawing], source: str, rng: np.random.Generator
) -> list[Drawing]:
    """A few tested sentences, if possible of those that switch polarity. One that is `drawn`
    already has its own text there, and the labels that were not tested."""
    pool, found = [row for row in rows if row["switches"]] or rows, []
    for row in (pool[index] for index in rng.permutation(len(pool))[:EXAMPLES].tolist()):
        words = read_words(row["tree"])
        given = [row["label"], *(phrase["label"] for phrase in row["phrases"])]
        predicted = _predicted(row, Span(0, len(words))).items()
        marks = (
            Mark(*at, label, *guess) for label, (at, guess) in zip(given, predicted, strict=True)
        )
        alone = drawing(written_out(words), row["author"], row["tree"], marks)
        found.append(drawn.get(row["id"], alone | {"source": source}))
    return found


def _predicted(row: Figures, root: Span) -> dict[tuple[int, int], tuple[str, float]]:
    """Each span's predicted label and its probability, in a row of evaluation.parquet."""
    nodes = {root: row} | {(phrase["start"], phrase["end"]): phrase for phrase in row["phrases"]}
    return {
        span: (node["predicted"], round(node["probability"], 2)) for span, node in nodes.items()
    }


def payload(palette: Mapping[str, str], **data: object) -> str:
    """JSON that is safe inside a script element. The scripts read `sentences`, `examples`, the
    `source` line of a tree that has none of its own, the name of the evaluated `model`, and whether
    it was `tested` on the labels of the `sentences`."""
    data["colours"] = list(palette.items())
    return htmlsafe_json_dumps(
        data, ensure_ascii=False, check_circular=False, separators=(",", ":")
    )

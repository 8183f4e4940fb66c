"""`predict`: a trained model's labels for new sentences and their phrases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ibc_build.core.errors import InputError
from ibc_build.core.files import AnyPath, read_bytes
from ibc_build.core.study import Study
from ibc_build.core.tables import write_csv
from ibc_build.core.tasks import cut
from ibc_build.core.tokens import tokenize
from ibc_build.core.trees import Span, Tree
from ibc_build.methods.models.base import Floats
from ibc_build.methods.models.catalogue import load_model
from ibc_build.methods.parsing.bundled import BundledParser
from ibc_build.methods.paths import OPEN_CLASS
from ibc_build.methods.text.sentences import split_sentences

COLUMNS = ["line", "sentence", "kind", "text", "label", "probability", "simulated"]


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    text: str
    label: str
    probability: float


@dataclass(frozen=True)
class Prediction:
    line: int
    """Which of the texts the sentence is from, counting from 1 unless they came numbered."""
    text: str
    label: str
    probability: float
    tree: str
    phrases: list[Phrase]
    """Its NP, VP and ADJP nodes: the kinds that workers judge."""


@dataclass(frozen=True)
class Predictions:
    simulated: bool
    sentences: list[Prediction]
    too_long: list[int]
    """The line of each sentence that was too long to parse."""

    def table(self, phrases: bool = True) -> pd.DataFrame:
        """A row for each sentence, followed by a row for each of its phrases."""
        rows = [
            (each.line, number, kind, part.text, part.label, part.probability, self.simulated)
            for number, each in enumerate(self.sentences, 1)
            for kind, parts in (("sentence", [each]), ("phrase", each.phrases if phrases else []))
            for part in parts
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    def save(self, path: Path, phrases: bool = True) -> None:
        """Write the table as CSV. It replaces earlier predictions, and no other file."""
        if path.suffix.lower() != ".csv":
            raise InputError("predictions are written as CSV. End the name in .csv.", path)
        if path.exists() and not ",".join(COLUMNS).encode().startswith(read_bytes(path)[:40]):
            raise InputError(
                "this exists and does not hold predictions. Choose another name.", path
            )
        write_csv(path, self.table(phrases))


def predict(
    study: Study, model: AnyPath, texts: str | Iterable[str] | Mapping[int, str]
) -> Predictions:
    """Label each sentence of each text. `model` is a name in the study, or a model's folder."""
    trained, provenance = load_model(_find(study, model))
    language = study.settings.select.language
    if not isinstance(texts, Mapping):
        texts = dict(enumerate([texts] if isinstance(texts, str) else texts, 1))
    sentences = [
        (line, sentence)
        for line, text in texts.items()
        for sentence in split_sentences(text, language)
    ]
    trees = BundledParser().parse_all([tokenize(text) for _, text in sentences])
    parsed = [(*sentence, tree) for sentence, tree in zip(sentences, trees, strict=True) if tree]
    probabilities = trained.predict([tree for _, _, tree in parsed])
    return Predictions(
        simulated=provenance.simulated,
        sentences=[
            _prediction(*sentence, nodes, trained.labels)
            for sentence, nodes in zip(parsed, probabilities, strict=True)
        ],
        too_long=[line for (line, _), tree in zip(sentences, trees, strict=True) if not tree],
    )


def _find(study: Study, model: AnyPath) -> Path:
    for folder in study.models / model, Path(model):
        if (folder / "model.json").is_file():
            return folder
    names = sorted(record.parent.name for record in study.models.glob("*/model.json"))
    remedy = f"Choose one of {', '.join(names)}" if names else f"Run `{study.command('train')}`"
    raise InputError(f"there is no model {str(model)!r}. {remedy}.", study.models)


def _prediction(
    line: int, text: str, tree: Tree, nodes: Mapping[Span, Floats], labels: Sequence[str]
) -> Prediction:
    def verdict(span: Span) -> tuple[str, float]:
        return labels[int(nodes[span].argmax())], round(float(nodes[span].max()), 4)

    open_class = (node.span for node in tree.nodes() if node.category in OPEN_CLASS)
    spans = [span for span in dict.fromkeys(open_class) if span != tree.span]
    phrases = [
        Phrase(*span, phrase, *verdict(span))
        for span, phrase in zip(spans, cut(text, tree.words(), spans), strict=True)
    ]
    return Prediction(line, text, *verdict(tree.span), str(tree), phrases)

"""The models by name, and how a trained one is kept in a folder."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, Field

from ibc_build.io.files import fingerprint, replacing, write_text
from ibc_build.models.base import Arrays, Fit, Model
from ibc_build.models.encoder import Encoder, require_extra
from ibc_build.models.hyperparameters import BUILT_IN, ENCODER, Hyperparameters, Optimizer
from ibc_build.models.linear import BagOfPseudoWords, BagOfWords, MeanVector, TfIdf, TokenCounts
from ibc_build.models.origin import Origin
from ibc_build.models.random_baseline import RandomBaseline
from ibc_build.models.rnn.model import RecursiveNetwork
from ibc_build.models.training_data import TrainingData
from ibc_build.models.vector_files import read_vectors
from ibc_build.models.vectors import Vectors, vocabulary_of
from ibc_build.models.whole_sentences import needs_trees
from ibc_build.study.languages import ENGLISH
from ibc_build.study.migrations import upgrade_model
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import single_spaced
from ibc_build.treebank.trees import read_tree
from ibc_build.util.errors import InputError

COMMONEST_WORDS = 20_000
ENCODER_EPOCHS = 2
ITERATIONS = {Optimizer.LBFGS: 20, Optimizer.ADAM: 4}
_MOST_FITS = 5
"""Each holds its own features or weights in memory."""
_ENGLISH = {"vectors": BUILT_IN, "encoder": ENCODER}


class ModelSpec(NamedTuple):
    model: type[Model]
    phrases: bool = False
    """Whether it learns from the labels of phrases."""
    vectors: bool = False
    settings: Callable[[Hyperparameters], dict[str, Any]] = lambda given: {}
    """The other `Hyperparameters` that it uses, with its defaults filled in."""

    @property
    def needs_trees(self) -> bool:
        return needs_trees(self.model)

    @property
    def options(self) -> set[str]:
        return {*self.settings(Hyperparameters()), *(["vectors"] if self.vectors else [])}


def _rnn(given: Hyperparameters, default: Optimizer = Optimizer.ADAM) -> dict[str, Any]:
    optimizer = Optimizer(given.optimizer or default)
    iterations = given.iterations or ITERATIONS[optimizer]
    return {"optimizer": optimizer, "iterations": iterations, "l2": given.l2}


def _random_rnn(given: Hyperparameters) -> dict[str, Any]:
    return _rnn(given, Optimizer.LBFGS) | {"dimensions": given.dimensions}


def _encoder(given: Hyperparameters) -> dict[str, Any]:
    return {"encoder": os.fspath(given.encoder), "iterations": given.iterations or ENCODER_EPOCHS}


MODELS = {
    "random": ModelSpec(RandomBaseline),
    "lr1": ModelSpec(BagOfWords),
    "lr2": ModelSpec(BagOfWords, phrases=True),
    "lr3": ModelSpec(BagOfPseudoWords),
    "lr-w2v": ModelSpec(MeanVector, vectors=True),
    "lr-tfidf": ModelSpec(TfIdf, phrases=True),
    "rnn1": ModelSpec(RecursiveNetwork, settings=_random_rnn),
    "rnn2": ModelSpec(RecursiveNetwork, phrases=True, settings=_random_rnn),
    "rnn1-w2v": ModelSpec(RecursiveNetwork, vectors=True, settings=_rnn),
    "rnn2-w2v": ModelSpec(RecursiveNetwork, phrases=True, vectors=True, settings=_rnn),
    "encoder": ModelSpec(Encoder, phrases=True, settings=_encoder),
}
TABLE_1 = [name for name in MODELS if name not in ("lr-tfidf", "rnn2", "encoder")]
_SAVED = {name: spec.model for name, spec in MODELS.items()} | {"token-counts": TokenCounts}
"""The class of each loadable model, including those that only older releases could train."""


class Trainer:
    """Fits one named model to any subset of `sentences`, reading its word vectors only once."""

    def __init__(self, name: str, given: Hyperparameters, sentences: Sequence[Sentence]):
        self.name = name
        if self._spec.model is Encoder:
            require_extra()
        self.settings = self._spec.settings(given)
        self._hyperparameters = replace(given, **self.settings)
        self._vectors, self._common = None, 0
        if self._spec.vectors and given.vectors and str(given.vectors) != BUILT_IN:
            file = Path(given.vectors)
            self.settings["vectors"], self.settings["vectors_sha256"] = fingerprint(file)
            needed = set(vocabulary_of(sentence.tree for sentence in sentences))
            self._vectors, self._common = read_vectors(file, needed, COMMONEST_WORDS)
            if not 0 < (largest := np.abs(self._vectors.matrix).max()) < 1e9:
                raise InputError(f"its largest number is {largest:g}. Give trained vectors.", file)
        elif self._spec.vectors:
            self.settings["vectors"], self._vectors = BUILT_IN, Vectors.built_in()
            self._common = len(self._vectors.words)

    @property
    def _spec(self) -> ModelSpec:
        return spec_of(self.name)  # A spec cannot be pickled, and a trainer goes to Dask's workers.

    @property
    def fits_at_once(self) -> int:
        """How many fits it takes to keep this machine busy."""
        if self.settings.get("optimizer") != Optimizer.ADAM:
            return 1  # L-BFGS and PyTorch use all cores, and the regressions hold Python's lock.
        return min(os.process_cpu_count() or 1, _MOST_FITS)

    def fit(
        self, sentences: Sequence[Sentence], labels: list[str], rng: np.random.Generator
    ) -> Fit[Model]:
        if not self._spec.phrases:
            sentences = [sentence.without_phrases() for sentence in sentences]
        vectors = self._vectors_for(sentences)
        data = TrainingData(sentences, labels, self._hyperparameters, rng, vectors)
        return self._spec.model.fit(data)

    def _vectors_for(self, sentences: Sequence[Sentence]) -> Vectors | None:
        """The vectors of common words and of the words in `sentences`. A saved model keeps only
        these, so using others in testing would overstate its accuracy."""
        if not self._vectors:
            return None
        seen = set(vocabulary_of(sentence.tree for sentence in sentences))
        words = self._vectors.words
        kept = words[: self._common] + [word for word in words[self._common :] if word in seen]
        return Vectors(kept, self._vectors.of(kept))


def spec_of(name: str) -> ModelSpec:
    if name not in MODELS:
        raise InputError(f"there is no model {name!r}. Choose one of {', '.join(MODELS)}.")
    return MODELS[name]


def given_options(*values: Any) -> dict[str, Any]:
    """Those that the user has set, out of a value for each of the `Hyperparameters` in turn."""
    options = zip(fields(Hyperparameters), values, strict=True)
    return {option.name: value for option, value in options if value is not None}


def check_options(names: Sequence[str], given: Collection[str]) -> None:
    """Refuse a name that is not a model's, and an option that none of the models would use."""
    used = {option for name in names for option in spec_of(name).options}
    for option in given:
        if option not in used:
            users = ", ".join(name for name, spec in MODELS.items() if option in spec.options)
            raise InputError(
                f"--{option} is not for {' or '.join(names)}. "
                f"Leave it out, or choose one of {users}."
            )


def english_defaults(name: str, given: Collection[str], language: str) -> list[str]:
    """The options whose English default this model would use on text in another `language`."""
    unset = spec_of(name).options - set(given)
    return [] if language == ENGLISH else [option for option in _ENGLISH if option in unset]


def check_language(names: Sequence[str], given: Collection[str], language: str) -> None:
    for name in names:
        for option in english_defaults(name, given, language):
            raise InputError(
                f"the language is {language!r}, but the default --{option} of {name} is English. "
                f"Give one for that language, or insist with --{option} {_ENGLISH[option]}."
            )


def save_model(
    folder: Path, name: str, model: Model, provenance: Provenance, origin: Origin
) -> None:
    """Save atomically: the arrays' file is named by its hash, and model.json is replaced last."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **model.arrays())
    arrays = folder / f"arrays-{hashlib.sha256(buffer.getbuffer()).hexdigest()[:12]}.npz"
    with replacing(arrays) as partial:
        partial.write_bytes(buffer.getbuffer())
    record = {"model": name, "labels": model.labels, "arrays": arrays.name}
    record |= provenance.model_dump() | origin.model_dump() | {"vocabulary": model.vocabulary}
    write_text(folder / "model.json", json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    for earlier in set(folder.glob("arrays-*.npz")) - {arrays}:
        earlier.unlink()


def load_model(folder: Path) -> tuple[Model, Provenance]:
    try:
        provenance = read_provenance(folder / "model.json")
        record = _Record.model_validate_json((folder / "model.json").read_bytes())
        with (folder / record.arrays).open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        name, arrays = upgrade_model(record.model, arrays, provenance.format)
        model = _SAVED[name].from_arrays(record.labels, record.vocabulary, arrays)
        _check_fit(model, arrays)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, EOFError, BadZipFile, FileNotFoundError) as error:
        cause = single_spaced(str(error))[:120]
        raise InputError(f"this model is damaged ({cause}). Train it again.", folder) from None
    return model, provenance


class _Record(BaseModel):
    model: str
    labels: list[str] = Field(min_length=2)
    arrays: str
    vocabulary: list[str]


def _check_fit(model: Model, arrays: Arrays) -> None:
    """Check that model.json, which can be edited, has a word and a label for each weight."""
    if len(model.vocabulary) != len(arrays.get("words", arrays.get("weights", ()))):
        raise ValueError("its vocabulary does not fit its weights")
    tree = read_tree("(S (X a) (X b))")
    if not len(model.predict([tree])[0][tree.span]) == len(set(model.labels)) == len(model.labels):
        raise ValueError("its labels do not fit its weights")

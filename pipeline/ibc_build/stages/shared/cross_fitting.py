"""Scoring text with a saved model, or with copies that never learnt from the text's author."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ibc_build.evaluation.examples import Examples, read_examples
from ibc_build.evaluation.protocol import EvaluationRules
from ibc_build.evaluation.splitting import downsample
from ibc_build.io.files import AnyPath, digest
from ibc_build.models.base import Model
from ibc_build.models.hyperparameters import BUILT_IN, Hyperparameters
from ibc_build.models.origin import Seen, author_id, read_origin, seen_by
from ibc_build.models.registry import MODELS, Trainer, load_model
from ibc_build.models.whole_sentences import needs_trees, of_texts, of_trees
from ibc_build.parsing.parser import Parser
from ibc_build.study.folder import Study
from ibc_build.study.scheme import codebook_for
from ibc_build.treebank.tokens import id_number, sentence_id
from ibc_build.treebank.trees import read_tree
from ibc_build.util.arrays import Floats, Integers
from ibc_build.util.batches import in_chunks
from ibc_build.util.blas import one_blas_thread
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError
from ibc_build.util.folds import author_groups, label_counts, stratified_folds
from ibc_build.util.progress import track

FOLDS = 12
UNSEEN, UNFAIR = -1, -2
"""In place of a fold: the saved model may score this sentence, or no model may."""
_SENTENCES_AT_ONCE = 2000


class _Copy(NamedTuple):
    model: Model
    odds: Floats | float
    """For each label, the factor that gives it the base rate of the whole treebank. Without an
    author, their usual labels are rarer, which would push that author towards the other end."""


class SavedModel:
    """A model's folder, with what is needed to apply the model as it was trained."""

    def __init__(
        self, study: Study, name: AnyPath, parser: str | None = None, scheduler: str | None = None
    ):
        self._study, self.folder = study, study.find_model(name)
        self.model, self.made = load_model(self.folder)
        self._origin = read_origin(self.folder)
        self.codebook = codebook_for(self.model.labels, self.made.codebook, study.settings.scheme)
        self.rests_on = self.made.summary.get("rests_on", "simulated" * self.made.simulated)
        self.needs_trees = needs_trees(type(self.model))
        settings = self._origin.parsing.applied_to(study.settings)
        self.parser = Parser(settings, study.parses, parser, scheduler)
        self.language = settings.select.language

    def cross_fitted(
        self,
        sentences: pd.DataFrame,
        seed: int,
        treebank: Path | None = None,
        everything: bool = False,
    ) -> tuple[Floats, list[str]]:
        """[sentence, label]: the probabilities for each `text` and `author`, and any warnings.

        If the model learnt from a sentence or its author, a copy that was trained without them
        scores it. Without the training `treebank` it gets NaN, as does one that is too long.
        With `everything`, the copies score the other sentences too.
        """
        ids = pd.Series(list(map(sentence_id, sentences["text"].tolist())), sentences.index)
        authors = sentences["author"].map({a: author_id(a) for a in sentences["author"].unique()})
        seen, notes = self._seen, []
        if not seen:
            notes.append("The model has no record of what it learnt from. Train it again.")
        elif not seen.authors:
            notes.append(
                "The model's training sentences name no authors, so only the sentences themselves "
                "were kept from the model that scored them."
            )
        seen = seen or Seen(sentences=[], authors=None)
        is_seen = (ids.isin(seen.sentences) | authors.isin(seen.authors or [])).to_numpy()
        fold, models = np.where(is_seen, UNFAIR, UNSEEN), {UNSEEN: _Copy(self.model, 1.0)}
        if is_seen.any() and (training := self._training(treebank)):
            own_fold = _deal(training[1], np.random.default_rng(seed))
            fold = _folds_of(ids, authors, training[1], own_fold)
            spare = np.array([id_number(each) % (int(own_fold.max()) + 1) for each in ids])
            fold = np.where(fold == UNSEEN, spare, fold) if everything else fold
            fold = fold if everything else np.where(is_seen, fold, UNSEEN)
            for number in track(np.unique(fold[fold >= 0]).tolist(), "Training without authors"):
                rng = np.random.default_rng([seed, number])
                models[number] = _fit(*training, own_fold != number, rng)
        elif is_seen.any():
            notes.append(
                f"{is_seen.sum():,} sentences were left out, because the model learnt from them or "
                "their authors, and the file that it learnt from has moved or changed. To place "
                "them too, train it again, or give that file to estimate as --treebank."
            )
        return self._score(sentences["text"].tolist(), fold, models), notes

    def _score(self, texts: list[str], fold: Integers, models: Mapping[int, _Copy]) -> Floats:
        order = np.argsort(fold, kind="stable")  # A batch then needs few of the models.
        inputs = [texts[row] for row in order]
        inputs = list(self.parser.brackets(inputs)) if self.needs_trees else inputs
        pairs = list(zip(inputs, fold[order].tolist(), strict=True))
        work = partial(_probabilities, models, self.model.labels)
        with one_blas_thread():
            batches = map_batches(work, in_chunks(pairs, _SENTENCES_AT_ONCE), self.parser.scheduler)
            parts = [np.empty((0, len(self.model.labels))), *track(batches, "Scoring", weight=len)]
        return np.concatenate(parts)[np.argsort(order)]

    @cached_property
    def _own_files(self) -> list[Path]:
        homes = self._study, Study(self.folder.resolve().parent.parent)
        return [file for home in homes for file in (home.treebank, home.candidates)]

    @cached_property
    def _seen(self) -> Seen | None:
        return seen_by(self.folder, self._own_files)

    def _training(self, treebank: Path | None) -> tuple[Trainer, Examples] | None:
        """What it takes to train the model again, if the very same files can be found."""
        options, made = self.made.options, self.made
        hashes = [*made.inputs.values(), *(content for _, content in made.sources)][:1]
        if treebank and digest(treebank) not in hashes:
            raise InputError("the model did not learn from this file. Give that one.", treebank)
        source = treebank or self._find("treebank", hashes, self._own_files)
        name = json.loads((self.folder / "model.json").read_bytes())["model"]
        given = {f.name: options[f.name] for f in fields(Hyperparameters) if f.name in options}
        if given.get("vectors", BUILT_IN) != BUILT_IN:
            given["vectors"] = self._find("vectors", [options.get("vectors_sha256", "")], [])
        if not source or name not in MODELS or not given.get("vectors", BUILT_IN):
            return None
        rules = {f.name: options[f.name] for f in fields(EvaluationRules) if f.name in options}
        parser = self.parser if self.needs_trees else None
        examples = read_examples(source, EvaluationRules(**rules), self.codebook, parser)
        return Trainer(name, Hyperparameters(**given), examples.sentences), examples

    def _find(self, role: str, hashes: Sequence[str], others: Iterable[Path]) -> Path | None:
        files = [(self.folder.resolve() / self._origin.files.get(role, "")).resolve(), *others]
        return next((file for file in files if file.is_file() and digest(file) in hashes), None)


def _deal(examples: Examples, rng: np.random.Generator) -> Integers:
    """Each training sentence's fold. An author is never divided."""
    groups = author_groups([each.author for each in examples.sentences])
    counts = label_counts(groups, [each.label for each in examples.sentences])
    return stratified_folds(counts, min(FOLDS, len(counts)), rng)[groups]


def _folds_of(
    ids: pd.Series[str], authors: pd.Series[str], examples: Examples, own_fold: Integers
) -> Integers:
    """The fold that holds each sentence or its author. If those differ, no copy may score it."""
    pairs = list(zip(examples.sentences, own_fold.tolist(), strict=True))
    by_id = ids.map({sentence_id("".join(each.tree.words())): fold for each, fold in pairs})
    by_author = authors.map({author_id(each.author): fold for each, fold in pairs if each.author})
    fold = by_author.fillna(by_id).fillna(UNSEEN)
    return fold.mask(by_id.notna() & (by_id != fold), UNFAIR).to_numpy(int)


def _fit(
    trainer: Trainer, examples: Examples, kept: Iterable[bool], rng: np.random.Generator
) -> _Copy:
    sentences = downsample(list(compress(examples.sentences, kept)), examples.rules, rng)
    found = Counter(each.label for each in sentences)
    if len(found) < 2:
        raise InputError(
            "the model learnt from too few authors to be trained again without each of them. "
            "Train it on more, or give text by other authors."
        )
    labels = [label for label in examples.labels if label in found]
    whole = Counter(each.label for each in downsample(examples.sentences, examples.rules, rng))
    odds = np.array([whole[label] / found[label] for label in labels])
    return _Copy(trainer.fit(sentences, labels, rng).model, odds)


def _probabilities(
    models: Mapping[int, _Copy], labels: list[str], batch: Sequence[tuple[str, int]]
) -> Floats:
    """`batch` has each sentence's text or brackets, and its fold. A copy may lack a rare label."""
    found = np.full((len(batch), len(labels)), np.nan)
    for number in {fold for _, fold in batch} & models.keys():
        model, odds = models[number]
        rows = [row for row, (_, fold) in enumerate(batch) if fold == number]
        inputs = [batch[row][0] for row in rows]
        if needs_trees(type(model)):
            own = of_trees(model, [read_tree(each) if each else None for each in inputs])
        else:
            own = of_texts(model, inputs)
        own = own * odds / (own * odds).sum(axis=1, keepdims=True)
        found[rows] = own @ np.equal.outer(model.labels, labels)
    return found

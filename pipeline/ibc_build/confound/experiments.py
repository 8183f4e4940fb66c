"""The experiments of Hirst, Riabinin and Graham 2010, on one set of speakers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.confound import svm
from ibc_build.confound.features import (
    DEFAULT,
    VECTORIZERS,
    Vectorizer,
    VectorizerConfig,
    lexicon_features,
    standardised_kernel,
)
from ibc_build.confound.resemblance import Resemblance, resemblance
from ibc_build.confound.speakers import Documents, headcount
from ibc_build.confound.svm import FOLDS, SpeakerAccuracy
from ibc_build.util.arrays import Flags, Floats
from ibc_build.util.cluster import map_batches
from ibc_build.util.progress import track

TOP_WORDS = 10


@dataclass(frozen=True)
class Transfer:
    """A classifier of one period, tested on other speakers of that period and of the other."""

    government: str
    within: SpeakerAccuracy
    across: SpeakerAccuracy | None


@dataclass(frozen=True)
class Variant:
    recipe: VectorizerConfig
    transfers: list[Transfer]


@dataclass(frozen=True)
class TopWords:
    government: str
    side: str
    words: list[str]
    swapped: list[str]
    """Those that are also top words of the other side in the other period."""


@dataclass(frozen=True)
class Findings:
    """The experiments' results. One is empty if a side has fewer speakers than there are folds."""

    speakers: dict[str, dict[str, int]]
    """Under each government, the number on each side."""
    transfers: list[Transfer] = field(default_factory=list)
    """The paper's Tables 1, 3 and 5."""
    resemblance: Resemblance | None = None
    variants: list[Variant] = field(default_factory=list)
    top_words: list[TopWords] = field(default_factory=list)
    """Tables 2 and 4."""
    pooled: dict[str, SpeakerAccuracy] = field(default_factory=dict)
    """Tables 6 and 7."""
    all_opposition: list[Transfer] = field(default_factory=list)
    """Table 8. The classes are government and opposition, so across is high if status matters."""
    lexicon: dict[str, list[Transfer]] = field(default_factory=dict)
    """Table 9."""


def run_experiments(
    everyone: Documents,
    sides: tuple[str, str],
    language: str,
    rng: np.random.Generator,
    configs: Sequence[VectorizerConfig] = VECTORIZERS,
) -> Findings:
    """`everyone` has a document for each speaker, those of other parties included."""
    speakers = headcount(everyone.table, sides)
    periods = [period for period, counts in speakers.items() if min(counts.values()) >= FOLDS]
    if not periods:
        return Findings(speakers)
    everyone = everyone.subset(everyone.table["government"].isin(periods).to_numpy())
    documents = everyone.subset(~everyone.marked("side", ""))
    by_side = _CrossValidation(documents, documents.marked("side", sides[0]), rng)
    governs = (everyone.table["side"] == everyone.table["government"]).to_numpy()
    by_status = _CrossValidation(everyone, governs, rng)
    whole, stemmed = ([each for each in configs if each.stemmed == flag] for flag in (False, True))
    stems = documents.stems(language) if stemmed else None
    categories = lexicon_features(documents)

    def train_on(government: str) -> _Period:
        period = documents.marked("government", government)
        words = Vectorizer(documents.counts, period, whole)
        variants = by_side.variants(government, words, whole)
        weights, _ = svm.fit(words.kernel()[period], by_side.labels[period])
        leaning = words.weighted_sum(weights)
        if len(everyone) > len(documents):
            words = Vectorizer(everyone.counts, everyone.marked("government", government))
        all_opposition = by_status.transfer(government, words.kernel())
        if stems is not None:
            words = Vectorizer(stems, period, stemmed)
            variants |= by_side.variants(government, words, stemmed)
        lexicon = {
            name: by_side.transfer(government, standardised_kernel(features, period))
            for name, features in categories.items()
        }
        return _Period(variants, leaning, all_opposition, lexicon)

    trained = list(track(map_batches(train_on, periods), "Cross-validating", len(periods)))
    variants = {c: [each.variants[c] for each in trained] for c in trained[0].variants}
    leanings = {period: each.leaning for period, each in zip(periods, trained, strict=True)}
    changed = len(periods) == 2
    return Findings(
        speakers,
        transfers=variants[DEFAULT],
        resemblance=resemblance(documents, sides[0]) if changed else None,
        variants=[Variant(*each) for each in variants.items()],
        top_words=_top_words(leanings, documents.vocabulary, sides),
        pooled=_pooled(documents, sides, rng) if changed else {},
        all_opposition=[each.all_opposition for each in trained],
        lexicon={name: [each.lexicon[name] for each in trained] for name in categories},
    )


class _Period(NamedTuple):
    """The results of training on one period."""

    variants: dict[VectorizerConfig, Transfer]
    leaning: Floats
    """Each word's weight in the SVM. The first side's words are positive."""
    all_opposition: Transfer
    lexicon: dict[str, Transfer]


class _CrossValidation:
    """Trains on one period and tests on both, always with the same labels and folds."""

    def __init__(self, documents: Documents, labels: Flags, rng: np.random.Generator):
        self.labels, self._folds = labels, svm.speaker_folds(documents.table, rng)
        self._governments = documents.table["government"].to_numpy()
        self._authors = pd.factorize(documents.table["author"])[0]

    def transfer(self, government: str, kernel: Floats, raw: bool = False) -> Transfer:
        period = self._governments == government
        margins = svm.margins(kernel, self.labels, self._folds, period, raw)

        def score(tested: Flags) -> SpeakerAccuracy:
            return SpeakerAccuracy.of(margins[tested], self.labels[tested], self._authors[tested])

        return Transfer(government, score(period), None if period.all() else score(~period))

    def variants(
        self, government: str, words: Vectorizer, configs: Sequence[VectorizerConfig]
    ) -> dict[VectorizerConfig, Transfer]:
        return {
            each: self.transfer(government, words.kernel(each), each.is_raw) for each in configs
        }


def _top_words(
    leanings: Mapping[str, Floats], vocabulary: pa.Array, sides: tuple[str, str]
) -> list[TopWords]:
    top = {}
    for government, leaning in leanings.items():
        for side, lean in zip(sides, (leaning, -leaning), strict=True):
            best = pd.Series(lean)[lean > 0].nlargest(TOP_WORDS).index
            top[government, side] = vocabulary.take(best.to_numpy()).to_pylist()
    other = dict(zip(sides, sides[::-1], strict=True))
    return [
        TopWords(
            period,
            side,
            words,
            [w for w in words if w in top.get((other[period], other[side]), [])],
        )
        for (period, side), words in top.items()
    ]


def _pooled(
    documents: Documents, sides: tuple[str, str], rng: np.random.Generator
) -> dict[str, SpeakerAccuracy]:
    in_both = documents.table.groupby("author")["government"].transform("nunique").to_numpy() == 2
    scores = {}
    for name, members in ("in both periods", in_both), ("in one period", ~in_both):
        group = documents.subset(members)
        labels, authors = group.marked("side", sides[0]), group.table["author"]
        if min(authors[labels].nunique(), authors[~labels].nunique()) >= FOLDS:
            everything = np.ones_like(labels)
            kernel = Vectorizer(group.counts, everything).kernel()
            margins = svm.margins(kernel, labels, svm.speaker_folds(group.table, rng), everything)
            scores[name] = SpeakerAccuracy.of(margins, labels, authors)
    return scores

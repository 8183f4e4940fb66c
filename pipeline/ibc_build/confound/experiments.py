"""The experiments of Hirst, Riabinin and Graham 2010, on one set of speakers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from ibc_build.confound import svm
from ibc_build.confound.features import (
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
from ibc_build.util.progress import track

TOP_WORDS = 10

Kernel = Callable[[str], Floats]
"""Given the training period, every document's inner products with that period's."""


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
    labels = documents.marked("side", sides[0])
    by_side = _experiment(documents, labels, periods, rng)
    governs = (everyone.table["side"] == everyone.table["government"]).to_numpy()
    by_status = _experiment(everyone, governs, periods, rng)

    forms = {False: documents, True: documents.stemmed(language)}
    kernels = {stemmed: _word_kernels(form, periods) for stemmed, form in forms.items() if form}
    variants = {
        config: by_side(partial(kernels[config.stemmed], config), config.is_raw)
        for config in track(configs, "Cross-validating")
        if config.stemmed in kernels
    }

    def lexicon_kernel(features: pd.DataFrame, government: str) -> Floats:
        return standardised_kernel(features, documents.marked("government", government))

    changed = len(periods) == 2
    return Findings(
        speakers,
        transfers=variants[VectorizerConfig()],
        resemblance=resemblance(documents, sides[0]) if changed else None,
        variants=[Variant(*each) for each in variants.items()],
        top_words=_top_words(documents, sides, periods),
        pooled=_pooled(documents, sides, rng) if changed else {},
        all_opposition=by_status(
            partial(_word_kernels(everyone, periods), VectorizerConfig()), False
        ),
        lexicon={
            name: by_side(partial(lexicon_kernel, features), False)
            for name, features in lexicon_features(documents).items()
        },
    )


def _word_kernels(
    documents: Documents, periods: Sequence[str]
) -> Callable[[VectorizerConfig, str], Floats]:
    vectorizers = {
        government: Vectorizer(documents.counts, documents.marked("government", government))
        for government in periods
    }
    return lambda config, government: vectorizers[government].kernel(config)


def _experiment(
    documents: Documents, labels: Flags, periods: Sequence[str], rng: np.random.Generator
) -> Callable[[Kernel, bool], list[Transfer]]:
    """A function that trains on each period and tests on both, always with the same folds.
    Its second argument says whether the vectors are raw counts."""
    folds, authors = svm.speaker_folds(documents.table, rng), documents.table["author"]

    def transfer(government: str, kernel: Kernel, raw: bool) -> Transfer:
        period = documents.marked("government", government)
        margins = svm.margins(kernel(government), labels, folds, period, raw)

        def score(tested: Flags) -> SpeakerAccuracy:
            return SpeakerAccuracy.of(margins[tested], labels[tested], authors[tested])

        return Transfer(government, score(period), None if period.all() else score(~period))

    return lambda kernel, raw: [transfer(government, kernel, raw) for government in periods]


def _top_words(
    documents: Documents, sides: tuple[str, str], periods: Sequence[str]
) -> list[TopWords]:
    top = {}
    for government in periods:
        period = documents.marked("government", government)
        vectors = Vectorizer(documents.counts, period).vectors(VectorizerConfig())
        labels = documents.marked("side", sides[0])[period]
        weights, _ = svm.fit(svm.inner_products(vectors, period)[period], labels)
        leaning = weights @ vectors[period]
        for side, lean in zip(sides, (leaning, -leaning), strict=True):
            best = np.argsort(-lean, kind="stable")[:TOP_WORDS]
            top[government, side] = [documents.vocabulary[word] for word in best if lean[word] > 0]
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
            kernel = Vectorizer(group.counts, everything).kernel(VectorizerConfig())
            margins = svm.margins(kernel, labels, svm.speaker_folds(group.table, rng), everything)
            scores[name] = SpeakerAccuracy.of(margins, labels, authors)
    return scores

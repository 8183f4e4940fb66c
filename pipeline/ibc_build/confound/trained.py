"""The cross-period test for a model that has been trained already."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ibc_build.confound.speakers import SPEAKER, headcount
from ibc_build.confound.speeches import SpooledCorpus
from ibc_build.confound.svm import SpeakerAccuracy
from ibc_build.confound.verdict import Verdict, judge_model, untestable
from ibc_build.corpus.sentences import split_sentences
from ibc_build.models.base import Model
from ibc_build.models.origin import Seen, author_id
from ibc_build.parsing.parser import Parser
from ibc_build.study.settings import Settings
from ibc_build.treebank.tokens import sentence_id

SENTENCES = 20
"""How many sentences to sample from each speaker in each period."""


@dataclass(frozen=True)
class ModelTest:
    verdict: Verdict
    periods: dict[str, SpeakerAccuracy]
    known_speakers: int | None
    """How many of those tested are in its training data. None if that is not known."""


def across_periods(
    model: Model,
    training: Seen | None,
    speeches: pd.DataFrame,
    corpus: SpooledCorpus,
    parser: Parser,
    rng: np.random.Generator,
) -> ModelTest:
    """Test a model in both periods, on sentences that are not in `training`. Its training authors
    are left out too, if enough other speakers remain."""
    settings = parser.settings
    sides = settings.scheme.sides[0], settings.scheme.sides[1]
    seen, known = set[str](), set[str]()
    if training is not None:
        seen, known = set(training.sentences), set(training.authors or ())
    some = speeches[speeches["side"] != ""].sample(frac=1, random_state=rng)
    some = some.groupby(SPEAKER).head(SENTENCES)
    some = some.assign(text=pd.concat(corpus.texts(some.index)) if len(some) else "")
    sentences = _sample(some, seen, settings, rng)
    strangers = sentences[~sentences["author"].map(author_id).isin(known)]
    if not untestable(headcount(strangers, sides)):
        sentences = strangers
    speakers = _margins(model, parser, sentences, sides)
    familiar = len(known & set(map(author_id, speakers["author"]))) if known else None
    scores, p_values = {}, []
    for government in sides:
        period = speakers[speakers["government"] == government]
        margins, labels = period["margin"].to_numpy(), (period["side"] == sides[0]).to_numpy()
        if 0 < labels.sum() < len(labels):
            scores[government] = SpeakerAccuracy.of(margins, labels, period["author"])
            p_values.append(float(stats.mannwhitneyu(margins[labels], margins[~labels]).pvalue))
    verdict = untestable(headcount(speakers, sides)) or judge_model(scores, max(p_values), familiar)
    return ModelTest(verdict, scores, familiar)


def _sample(
    speeches: pd.DataFrame, seen: Collection[str], settings: Settings, rng: np.random.Generator
) -> pd.DataFrame:
    rules = settings.select
    rows = [
        (*speaker, sentence)
        for *speaker, text in speeches[[*SPEAKER, "text"]].itertuples(index=False)
        for sentence in split_sentences(text, rules.language)
        if rules.min_words <= len(sentence.split()) <= rules.max_words
        and sentence_id(sentence) not in seen
    ]
    sentences = pd.DataFrame(rows, columns=[*SPEAKER, "text"])
    return sentences.sample(frac=1, random_state=rng).groupby(SPEAKER).head(SENTENCES)


def _margins(
    model: Model, parser: Parser, sentences: pd.DataFrame, sides: tuple[str, str]
) -> pd.DataFrame:
    """A row for each speaker, with the mean `margin` of the first side's probability."""
    trees = parser.trees(sentences["text"].tolist())
    parsed = [tree for tree in trees if tree]
    roots = [nodes[tree.span] for tree, nodes in zip(parsed, model.predict(parsed), strict=True)]
    first, second = map(model.labels.index, sides)
    sentences = sentences[np.array([tree is not None for tree in trees], bool)]
    sentences = sentences.assign(margin=[root[first] - root[second] for root in roots])
    return sentences.groupby(SPEAKER)["margin"].mean().reset_index()

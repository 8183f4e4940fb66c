"""Intervals must cover planted truths as often as they say."""

import numpy as np
import pandas as pd
import pytest

from ibc_build.evaluation.positions.corrected import corrected
from ibc_build.evaluation.positions.pooling import from_scores

WIDE = (-10, 10)


def covered(table, truth):
    return ((table["low"] <= truth) & (truth <= table["high"])).mean()


@pytest.mark.parametrize("most_authors", [1, 6])
def test_intervals_allow_for_documents_and_authors(most_authors):
    rng, rows = np.random.default_rng(0), []
    truth = rng.normal(0, 0.5, 600)
    for group, centre in enumerate(truth):
        for author in range(rng.integers(1, most_authors + 1)):
            own = centre + rng.normal(0, 0.4) * (most_authors > 1)
            for document in range(rng.integers(1, 4)):
                scores = rng.normal(own + rng.normal(0, 0.4), 1, rng.integers(1, 20))
                rows += [(group, author, document, score, 1.0) for score in scores]
    sentences = pd.DataFrame(rows, columns=["group", "author", "document", "score", "weight"])
    table = from_scores(sentences, WIDE)
    assert 0.93 <= covered(table, truth) <= 0.97
    raw = sentences.groupby("group")["score"].mean()
    assert (table["position"] - truth).std() < 0.9 * (raw - truth).std()


def test_one_sentence_a_group_gives_no_precision():
    sentences = pd.DataFrame({"group": range(5), "author": 0, "document": 0, "weight": 1.0})
    table = from_scores(sentences.assign(score=np.linspace(0, 0.5, 5)), (-1, 1))
    assert set(table["low"]) == {-1}
    assert set(table["high"]) == {1}


def planted(rng, groups, size):
    """A model that is informative, but biased in another way for each group and stratum."""
    group, stratum = np.repeat(range(groups), size), np.tile([0, 1], groups * size // 2)
    answer, on_topic = rng.normal(stratum, 1), rng.random(len(group)) < 0.7
    score = answer + rng.normal(group % 3 + stratum, 0.7)
    population = pd.DataFrame({"group": group, "score": score, "weight": 0.3 + 0.5 * on_topic})
    people = {"stratum": stratum, "answer": answer, "answer_weight": 1.0 * on_topic}
    return population, pd.DataFrame(people)


def test_a_biased_model_narrows_intervals_that_still_cover():
    population, people = planted(np.random.default_rng(0), 1000, 400)
    sample = pd.concat(
        rows.sample(frac=share, random_state=0).assign(inclusion=share)
        for share, (_, rows) in zip([0.1, 0.3], people.groupby("stratum"), strict=True)
    )
    truth = people["answer"][people["answer_weight"] > 0].groupby(population["group"]).mean()
    table = corrected(population, sample, (-2, 2))
    alone = corrected(population.assign(weight=0.0), sample, (-2, 2))
    assert 0.93 <= covered(table, truth) <= 0.97
    assert 0.93 <= covered(alone, truth) <= 0.97
    assert (table["high"] - table["low"]).mean() < 0.8 * (alone["high"] - alone["low"]).mean()


def test_unanswered_tasks_cannot_bias_the_interval():
    population, people = planted(np.random.default_rng(0), 1, 4000)
    people = people.assign(answer=people["answer"].clip(-1, 1), answer_weight=1.0)
    sample = people.sample(frac=0.25, random_state=0).assign(inclusion=0.25)
    sample.loc[sample["answer"] < -0.5, ["answer", "answer_weight"]] = np.nan
    [(position, low, high)] = corrected(population, sample, (-1, 1)).to_numpy()
    assert low < people["answer"].mean() < position - 0.1 < high

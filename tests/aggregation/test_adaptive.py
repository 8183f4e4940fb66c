from itertools import product

import pandas as pd
import pytest

from ibc_build.aggregation.adaptive import until_decided
from ibc_build.aggregation.judgments import Judgment
from ibc_build.aggregation.majority_vote import majority
from ibc_build.study.settings import VoteSettings


@pytest.mark.parametrize(("judgments", "min_votes"), [(3, 2), (3, 3), (4, 2), (5, 2), (5, 3)])
def test_stopping_early_changes_no_majority_label(judgments, min_votes):
    rules, stopped = VoteSettings(judgments=judgments, min_votes=min_votes), []
    everything = list(product("abc", repeat=judgments))
    for answers in everything:
        given = 0
        while more := until_decided(rules, [Judgment("", [each]) for each in answers[:given]]):
            given += more
        stopped.append(answers[:given])

    def labels(rows):
        counts = pd.DataFrame([{answer: row.count(answer) for answer in "abc"} for row in rows])
        return majority(counts, min_votes)["label"].tolist()

    assert labels(stopped) == labels(everything)
    assert sum(map(len, stopped)) < judgments * len(everything) or judgments == min_votes


@pytest.mark.parametrize(("second", "needed"), [("aab", 0), ("bab", 1), (["a", "", "b"], 1)])
def test_the_third_worker_is_skipped_only_if_two_agree_throughout(second, needed):
    assert (
        until_decided(VoteSettings(), [Judgment("1", list("aab")), Judgment("2", list(second))])
        == needed
    )

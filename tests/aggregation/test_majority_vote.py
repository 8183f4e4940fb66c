from itertools import permutations

import pandas as pd
import pytest

from ibc_build.aggregation.majority_vote import majority, tally


@pytest.mark.parametrize(
    ("votes", "label", "outcome"),
    [
        ("left left right", "left", "agreed"),
        ("right right", "right", "agreed"),
        ("left", "", "split"),
        ("left right neutral", "", "split"),
        ("left left right right", "", "tie"),
        ("neutral neutral left right", "neutral", "agreed"),
    ],
)
def test_a_label_needs_two_votes_and_the_lead_in_any_order(votes, label, outcome):
    for order in set(permutations(votes.split())):
        answers = pd.DataFrame({"node": 1, "answer": order})
        result = majority(tally(answers, ["node"], ["left", "right", "neutral"]), min_votes=2)
        assert result.loc[1, ["label", "outcome"]].tolist() == [label, outcome]

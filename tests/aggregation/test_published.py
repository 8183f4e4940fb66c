"""Figures that others have published, from their real judgments."""

import pandas as pd
import pytest

import ibc_build as ibc


@pytest.mark.parametrize("name", ["framing", "cebab_aspects", "cebab_stars", "wax"])
def test_the_alt_test_gives_its_authors_results(real_data, name):
    published = pd.read_csv(real_data / "alttest/published.csv", index_col="set").loc[name]
    models = ibc.vote(
        real_data / f"alttest/{name}.csv.gz",
        kind_column="kind",
        epsilon=0.15 if name == "framing" else 0.1,
        order="1,2,3,4,5" if name == "cebab_stars" else None,
    ).tally.models
    ours = {
        m: (t.passed, round(t.winning_rate, 2), round(t.advantage, 2)) for m, t in models.items()
    }
    assert ours == {m: (verdict == "PASSED", *rest) for m, verdict, *rest in published.to_numpy()}


def test_parties_positions_on_immigration_match_the_expert_survey(real_data):
    folder = real_data / "manifestos"
    labels = ibc.vote(folder / "immigration_judgments.csv.gz", order="open,neutral,closed").table
    labels = labels.merge(pd.read_csv(folder / "immigration_tasks.csv.gz", dtype=str))
    survey = pd.read_csv(folder / "immigration_survey.csv", index_col="manifesto")["position"]
    assert labels.groupby("manifesto")["mean"].mean().corr(survey) >= 0.95

import numpy as np
import pandas as pd
import pytest

from ibc_build.tasks.drawing import best_buys, quotas

SIZE = 1000


@pytest.fixture
def pool():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": range(SIZE),
            "side": ["left", "right"] * (SIZE // 2),
            "author": [f"author {number}" for number in rng.integers(50, size=SIZE)],
            "sided": rng.uniform(0, 0.8, SIZE),
            "steps": 3,
        }
    )


def draw(pool, vectors=None):
    rng = np.random.default_rng(1)
    vectors = rng.normal(size=(SIZE, 8)) if vectors is None else vectors
    wanted = {"left": 100, "right": 100}
    return best_buys(pool, vectors, wanted, lambda rows: rows["steps"].to_numpy(), rng)


def test_each_side_gives_its_best_even_if_the_other_has_better(pool):
    pool.loc[pool["side"] == "left", "sided"] /= 2
    sides = draw(pool).groupby("side")["sided"].agg(["size", "min"])
    assert sides["size"].tolist() == [100, 100]
    assert (sides["min"] > [0.28, 0.56]).all()


def test_a_shorter_path_wins_only_among_the_likeliest(pool):
    pool["steps"] = np.where(pool["id"] % 4 < 2, 2, 6)
    drawn = draw(pool)
    assert drawn["steps"].mean() < 3.3
    assert drawn["sided"].min() > 0.45


def test_no_author_crowds_out_the_rest(pool):
    pool.loc[:299, ["author", "sided"]] = "zealot", 0.9
    assert 0.05 <= (draw(pool)["author"] == "zealot").mean() < 0.1


def test_no_topic_crowds_out_the_rest(pool):
    vectors = np.random.default_rng(2).normal(size=(SIZE, 8))
    vectors[:300] = 10 + vectors[:300] / 100
    pool.loc[:299, "sided"] = 0.9
    assert 0.1 <= (draw(pool, vectors)["id"] < 300).mean() < 0.2


@pytest.mark.parametrize(
    ("count", "wanted"), [(5, [2, 0]), (7, [3, 1]), (100, [4, 3]), (2, [0, 0])]
)
def test_quotas_even_out_the_sides_as_far_as_the_candidates_go(count, wanted):
    tasks = pd.DataFrame({"side": list("abb")})
    spare = pd.DataFrame({"side": list("aaaaaaaabbb")})
    assert list(quotas(spare, tasks, count, ["a", "b"]).values()) == wanted

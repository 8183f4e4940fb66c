import krippendorff
import numpy as np
import pytest

from ibc_build.aggregation.agreement import Alpha


@pytest.mark.parametrize("seed", range(10))
def test_alpha_is_that_of_an_independent_library(seed):
    rng = np.random.default_rng(seed)
    counts = np.array(
        [rng.multinomial(rng.integers(6), rng.dirichlet([0.3] * 4)) for _ in range(50)]
    )
    theirs = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert Alpha.of(counts).alpha == pytest.approx(theirs)


def test_the_interval_covers_the_truth_and_copies_within_a_task_do_not_narrow_it():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        right = rng.binomial(3, rng.choice([0.1, 0.9], 150))
        counts = np.column_stack([right, 3 - right])
        low, high = Alpha.of(counts).interval
        covered.append(low < 0.64 < high)  # 1 - (2 * 0.9 * 0.1) / 0.5
    assert 0.88 < np.mean(covered) < 0.99
    copied = Alpha.of(np.repeat(counts, 7, axis=0), np.repeat(np.arange(150), 7))
    assert copied.interval == pytest.approx((low, high), abs=0.01)


@pytest.mark.parametrize("counts", [[[1, 0], [0, 1]], [[3, 0], [2, 0]], np.zeros((0, 2), int)])
def test_without_pairs_or_variety_there_is_no_alpha(counts):
    assert Alpha.of(np.array(counts)).alpha is None


@pytest.mark.parametrize("level", ["ordinal", "interval"])
@pytest.mark.parametrize("seed", range(5))
def test_on_a_scale_too_and_answers_outside_it_are_left_out(level, seed):
    rng = np.random.default_rng(seed)
    counts = np.array([rng.multinomial(n % 6, rng.dirichlet([0.3] * 5)) for n in range(50)])
    ours = Alpha.of(counts, level=level, values=np.array([7, np.nan, -1, 2, 0.5]))
    theirs = krippendorff.alpha(
        value_counts=counts[:, [2, 4, 3, 0]],
        value_domain=[-1, 0.5, 2, 7],
        level_of_measurement=level,
    )
    assert (ours.alpha, ours.level) == (pytest.approx(theirs), level)

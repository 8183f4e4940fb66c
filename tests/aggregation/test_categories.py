import numpy as np
import pandas as pd

from ibc_build.aggregation.categories import combined, concat


def test_joined_categories_sort_as_their_text_does():
    parts = [pd.DataFrame({"task": names, "step": 1}) for names in (["c", "b"], ["a", "c"])]
    assert combined(concat(parts), ["task", "step"]).argsort(stable=True).tolist() == [2, 1, 0, 3]


def test_large_numbers_do_not_overflow():
    table = pd.DataFrame(
        np.random.default_rng(0).integers(0, 3, (50, 4)) * 2**40, columns=[*"abcd"]
    )
    order = combined(table, [*"abcd"]).argsort(stable=True)
    assert order.tolist() == table.sort_values([*"abcd"]).index.tolist()

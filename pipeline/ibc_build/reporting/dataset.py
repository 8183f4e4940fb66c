"""A treebank and its judgments, made fit to hand to strangers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.evaluation.splitting import author_groups
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.columns import SPAN_FIELDS, spans

SHARES = {"train": 0.8, "test": 0.1, "validation": 0.1}
"""In the order in which they get an author if there are too few for all."""

PUBLIC_JUDGMENTS = pa.schema(
    [
        ("id", pa.string()),
        ("step", pa.int32()),
        *SPAN_FIELDS,
        ("phrase", pa.string()),
        ("worker", pa.string()),
        ("answer", pa.string()),
        ("counted", pa.bool_()),
        ("simulated", pa.bool_()),
    ]
)


def assign_splits(
    authors: Sequence[str], sides: Sequence[str], rng: np.random.Generator
) -> list[str]:
    """Each sentence's split. An author is never divided, and each side is shared out by itself."""
    rows = pd.DataFrame({"author": author_groups(authors), "side": sides})
    groups = rows.groupby("author")["side"].agg(["first", "size"]).sample(frac=1, random_state=rng)
    split: dict[object, str] = {}
    for _, side in groups.sort_values("size", ascending=False, kind="stable").groupby("first"):
        split |= zip(side.index, _share_out(side["size"].tolist()), strict=True)
    return [split[author] for author in rows["author"]]


def _share_out(sizes: Sequence[int]) -> list[str]:
    """Each size, largest first, goes to the split that it would leave least full. The last ones
    go to any split that is still empty.

    >>> _share_out([50, 40, 30, 5]), _share_out([9, 9])
    (['train', 'train', 'test', 'validation'], ['train', 'test'])
    """
    filled, chosen = dict.fromkeys(SHARES, 0), []
    for place, size in enumerate(sizes):
        empty = [name for name, count in filled.items() if not count]
        choices = empty if len(empty) >= len(sizes) - place else list(SHARES)
        fullness = {name: (filled[name] + size) / SHARES[name] for name in choices}
        chosen.append(min(fullness, key=fullness.__getitem__))
        filled[chosen[-1]] += size
    return chosen


def public_judgments(answers: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """The answers to `tasks`, with nothing that a platform also has but the answers themselves."""
    phrases = phrases_by_task(tasks)
    steps = pd.DataFrame(
        [
            (task, step, *span, phrase)
            for task, path in zip(tasks["id"], map(spans, tasks["path"]), strict=True)
            for step, (span, phrase) in enumerate(zip(path, phrases[task], strict=True), 1)
        ],
        columns=["id", "step", "start", "end", "phrase"],
    )
    rows = steps.merge(answers.rename(columns={"task": "id"}), on=["id", "step"])
    rows["worker"] = rows["worker"].map(_pseudonyms(rows))
    return rows.filter(PUBLIC_JUDGMENTS.names).sort_values(
        ["id", "step", "worker"], ignore_index=True
    )


def _pseudonyms(rows: pd.DataFrame) -> Mapping[str, str]:
    """Workers are numbered in the order of their published answers. So a pseudonym tells nothing
    that its rows do not, and there is no hash to reverse or key to lose."""
    answers = rows.set_index(["id", "step", "answer", "counted"]).groupby("worker").groups
    in_order = sorted(answers, key=lambda worker: sorted(answers[worker]))
    width = len(str(len(in_order)))
    return {str(worker): f"annotator-{n:0{width}}" for n, worker in enumerate(in_order, 1)}

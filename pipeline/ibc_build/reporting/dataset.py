"""Preparing a public dataset: splits by author, and judgments under pseudonyms."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.aggregation.judgments import Kind
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.columns import SPAN_FIELDS, spans
from ibc_build.util.folds import assign_folds, author_groups

SHARES = {"train": 0.8, "test": 0.1, "validation": 0.1}
"""Each split's share. With too few authors for all, the earlier splits are filled first."""

PUBLIC_JUDGMENTS = pa.schema(
    [
        ("id", pa.string()),
        ("step", pa.int32()),
        *SPAN_FIELDS,
        ("phrase", pa.string()),
        ("worker", pa.string()),
        ("kind", pa.string()),
        ("answer", pa.string()),
        ("counted", pa.bool_()),
        ("simulated", pa.bool_()),
    ]
)


def assign_splits(
    authors: Sequence[str], sides: Sequence[str], rng: np.random.Generator
) -> list[str]:
    """Each sentence's split. Authors stay whole, and each side is divided separately."""
    rows = pd.DataFrame({"author": author_groups(authors), "side": sides})
    groups = rows.groupby("author")["side"].agg(["first", "size"]).sample(frac=1, random_state=rng)
    names = list(SHARES)
    split: dict[object, int] = {}
    for _, side in groups.sort_values("size", ascending=False, kind="stable").groupby("first"):
        folds = assign_folds(side[["size"]].to_numpy(), list(SHARES.values()))
        split |= zip(side.index, folds.tolist(), strict=True)
    return [names[split[author]] for author in rows["author"]]


def public_judgments(answers: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """The answers to `tasks`, without the ids and times that could identify a worker. A
    language model keeps its name, so that no one takes it for a person."""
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
    is_model = rows["kind"] == Kind.MODEL
    rows["worker"] = rows["worker"].where(
        is_model, rows["worker"].map(_pseudonyms(rows[~is_model]))
    )
    return rows.filter(PUBLIC_JUDGMENTS.names).sort_values(
        ["id", "step", "worker"], ignore_index=True
    )


def behind_labels(judgments: pd.DataFrame, treebank: pd.DataFrame) -> pd.Series[bool]:
    """Which of the public `judgments` are a model's, of a span whose label rests on a model."""
    rested = {
        (task, label["start"], label["end"])
        for task, labels in zip(treebank["id"], treebank["labels"], strict=True)
        for label in labels
        if label.get("rests_on") in ("model", "mixed")
    }
    nodes = pd.MultiIndex.from_frame(judgments[["id", "start", "end"]])
    return (judgments["kind"] == Kind.MODEL) & nodes.isin(list(rested))


def _pseudonyms(rows: pd.DataFrame) -> Mapping[str, str]:
    """Number workers in the sort order of their published answers. A pseudonym then reveals
    nothing beyond those answers, and there is no hash to reverse or key to keep secret."""
    answers = rows.set_index(["id", "step", "answer", "counted"]).groupby("worker").groups
    in_order = sorted(answers, key=lambda worker: sorted(answers[worker]))
    width = len(str(len(in_order)))
    return {str(worker): f"annotator-{n:0{width}}" for n, worker in enumerate(in_order, 1)}

"""The alternative annotator test (Calderon, Reichart and Dror 2025): may a model replace a worker?

Each worker is left out in turn. On each of their items, they and the model are scored against the
other workers, and each wins if its score is at least the other's:

    others         worker    model      worker wins    model wins
    left, left     left      left       yes            yes
    left, left     right     left       no             yes
    left, right    left      neutral    yes            no

The model beats a worker if a t-test shows that the worker wins less than `epsilon` more often.
It passes if it beats half of them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ibc_build.util.arrays import Flags, Floats, Integers

FEWEST_TASKS = 30
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5
NOTABLE_LEAN = 0.05


@dataclass(frozen=True)
class AltTest:
    winning_rate: float | None
    """The share of tested workers whom the model beat. None if no worker could be tested."""
    advantage: float | None
    """How often the model does at least as well as a tested worker, on average over them."""
    passed: bool
    verdict: str
    epsilon: float
    tasks: int
    """How many tasks the model and two or more workers answered."""
    workers: int
    tested_workers: int
    """Those with `FEWEST_TASKS` such tasks."""
    pooled_gap: tuple[float, float] | None
    """The 95% interval of how much more often a worker wins than the model, all workers pooled."""
    agreement: float | None
    """The share of workers' answers that the model gave too."""
    agreement_by_answer: dict[str, float]
    """The same, for each answer of the workers."""
    lean: dict[str, float]
    """For each answer, its share of the model's answers less its share of the workers'."""
    leans_to: str | None
    """The side, or end of the scale, that the model clearly favours more than workers do."""


def alt_tests(
    people: pd.DataFrame,
    models: pd.DataFrame,
    epsilon: float,
    answers: Sequence[str],
    values: Floats,
    sides: Collection[str],
) -> dict[str, AltTest]:
    """Test each model. Both tables have `task`, `step`, `worker` and `answer`, one of `answers`.

    `values` are the answers' places on an ordered scale, or NaN. The steps of a task are not
    independent, so a task is one observation: the mean over its steps.
    """
    if models.empty:
        return {}
    both = pd.concat([people, models], ignore_index=True)
    coded = both[["task", "worker"]].assign(
        node=both.groupby(["task", "step"]).ngroup(),
        answer=pd.Index(answers).get_indexer(pd.Index(both["answer"])),
    )
    given = coded[: len(people)].query("answer >= 0")
    counts = np.zeros((coded["node"].max() + 1, len(answers)), int)
    np.add.at(counts, (given["node"], given["answer"]), 1)
    given = given[counts.sum(axis=1)[given["node"]] > 1]
    tests, distances = {}, _distances(values)
    for name, theirs in coded[len(people) :].groupby("worker"):
        said = theirs.query("answer >= 0")[["node", "answer"]].rename(columns={"answer": "model"})
        pairs = given.merge(said, on="node")
        node, worker, model = (pairs[name].to_numpy() for name in ("node", "answer", "model"))
        pairs["worker_wins"], pairs["model_wins"] = _wins(counts[node], worker, model, distances)
        tests[str(name)] = _summarise(pairs, epsilon, answers, values, sides)
    return tests


def _distances(values: Floats) -> Floats:
    """[answer, answer]: squared on a scale, which ranks as the paper's RMSE does. An answer that
    is on no scale is as far from every other as the scale is long."""
    squared = np.subtract.outer(values, values) ** 2
    farthest = np.nanmax(squared, initial=0) or 1
    return np.asarray(np.nan_to_num(squared, nan=farthest) * (1 - np.eye(len(values))))


def _wins(
    counts: Integers, worker: Integers, model: Integers, distances: Floats
) -> tuple[Flags, Flags]:
    """Whether each is at least as near to the other workers. `counts` includes the worker's."""
    worker_far = (counts * distances[worker]).sum(axis=1)
    model_far = (counts * distances[model]).sum(axis=1) - distances[model, worker]
    is_tie = np.isclose(worker_far, model_far)
    return is_tie | (worker_far < model_far), is_tie | (model_far < worker_far)


def _summarise(
    pairs: pd.DataFrame,
    epsilon: float,
    answers: Sequence[str],
    values: Floats,
    sides: Collection[str],
) -> AltTest:
    """`pairs` has a row for each answer of a worker, beside the `model`'s."""
    pairs = pairs.assign(gap=pairs["worker_wins"].astype(float) - pairs["model_wins"])
    by_task = pairs.groupby(["worker", "task"])[["gap", "model_wins"]].mean()
    workers = by_task.groupby("worker")["gap"].agg(["mean", "sem", "size"])
    workers["advantage"] = by_task.groupby("worker")["model_wins"].mean()
    tested = workers[workers["size"] >= FEWEST_TASKS]
    t = (tested["mean"] - epsilon) / tested["sem"]
    beaten = _discoveries(stdtr(tested["size"].to_numpy() - 1, t.to_numpy(float)))
    passed = beaten >= PASS_MARK * len(tested) > 0
    pooled = _interval(pairs["gap"], pairs["task"])
    agrees = pairs["answer"] == pairs["model"]
    by_model = np.bincount(pairs["model"], minlength=len(answers))
    lean = (by_model - np.bincount(pairs["answer"], minlength=len(answers))) / max(len(pairs), 1)
    return AltTest(
        winning_rate=beaten / len(tested) if len(tested) else None,
        advantage=float(tested["advantage"].mean()) if len(tested) else None,
        passed=passed,
        verdict=(
            _verdict(passed, beaten, len(tested), len(workers))
            if len(tested)
            else _without_the_test(pooled, epsilon)
        ),
        epsilon=epsilon,
        tasks=pairs["task"].nunique(),
        workers=len(workers),
        tested_workers=len(tested),
        pooled_gap=pooled,
        agreement=float(agrees.mean()) if len(pairs) else None,
        agreement_by_answer={
            answers[n]: float(agrees[pairs["answer"] == n].mean())
            for n in np.unique(pairs["answer"])
        },
        lean=dict(zip(answers, lean.tolist(), strict=True)),
        leans_to=_leans_to(pairs, answers, values, sides),
    )


def _discoveries(p_values: Floats) -> int:
    """How many null hypotheses the procedure of Benjamini and Yekutieli rejects.

    >>> _discoveries(np.array([0.001, 0.015, 0.04]))
    2
    """
    rank = np.arange(1, len(p_values) + 1)
    is_low = np.sort(p_values) * len(rank) * (1 / rank).sum() <= FALSE_DISCOVERY_RATE * rank
    return int(rank[is_low].max(initial=0))


def _interval(figures: pd.Series[float], task: pd.Series[str]) -> tuple[float, float] | None:
    """The 95% interval of the mean over tasks, if there are enough of them."""
    means = figures.dropna().groupby(task).mean()
    if len(means) < FEWEST_TASKS:
        return None
    mean, margin = means.mean(), stdtrit(len(means) - 1, 0.975) * means.std() / len(means) ** 0.5
    return float(mean - margin), float(mean + margin)


def _leans_to(
    pairs: pd.DataFrame, answers: Sequence[str], values: Floats, sides: Collection[str]
) -> str | None:
    """The side that gains on the other sides when the model answers. A model that takes every side
    more often than workers do has no lean."""
    if np.isnan(values).all():
        is_side = np.isin(answers, list(sides))
        others = max(int(is_side.sum()) - 1, 1)
        towards: dict[str, Floats] = {
            answers[n]: np.where(np.arange(len(answers)) == n, 1, is_side / -others)
            for n in np.flatnonzero(is_side).tolist()
        }
    else:
        up = 2 * values / (np.nanmax(values) - np.nanmin(values))
        towards = {answers[int(np.nanargmax(values))]: up, answers[int(np.nanargmin(values))]: -up}
    clear = {}
    for side, slant in towards.items():
        shift = pd.Series(slant[pairs["model"]] - slant[pairs["answer"]], pairs.index)
        interval = _interval(shift, pairs["task"])
        if interval and interval[0] > 0 and shift.mean() >= NOTABLE_LEAN:
            clear[side] = shift.mean()
    return max(clear, key=clear.__getitem__, default=None)


def _verdict(passed: bool, beaten: int, tested: int, workers: int) -> str:
    found = f"Allowing for its cost, it is shown to match {beaten} of the {tested} workers tested"
    verdict = (
        f"Passed. {found}, and may stand in for one on such tasks."
        if passed
        else f"Failed. {found}, and a pass needs half."
    )
    if untested := workers - tested:
        verdict += f" Not tested, since they shared under {FEWEST_TASKS} tasks: {untested} more."
    return verdict


def _without_the_test(pooled: tuple[float, float] | None, epsilon: float) -> str:
    why = f"Not tested: no worker shares {FEWEST_TASKS} tasks with it and another worker."
    if pooled is None:
        return f"{why} There are too few such tasks to conclude anything."
    if pooled[0] > epsilon:
        return f"{why} With all workers pooled, it is clearly worse than the average one."
    if pooled[1] < epsilon:
        return (
            f"{why} With all workers pooled, it is as good as the average one, allowing for its "
            "cost. That is no pass: a few poor workers can cause it."
        )
    return f"{why} With all workers pooled, it may be as good as the average one, or worse."

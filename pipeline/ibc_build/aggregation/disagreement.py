"""Finding the workers whom gold misses, by comparing their answers with other workers'.

A batch of ten sentences hides two gold paths, and gold is obvious by design. But the same batch has
some thirty phrases that others judge too. Each worker is taken to be one of these:

    careful     errs as the crowd does
    guessing    gives any answer, whatever the phrase
    shirking    is careful on a few phrases, and answers "no side" to the rest
    partisan    does the same with another answer. Without this kind, one such worker would make
                all who rightly answer "no side" look like shirkers.

Belief propagation weighs the kinds. An answer is judged against the other answers to its node, each
trusted as far as its worker's other answers warrant, so a shirker's answers discredit nobody. The
crowd's errors are learned, so a hard study is held to a lower standard.
"""

from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from ibc_build.util.arrays import Flags, Floats, Integers

# docs/voting.md says how these were chosen.
ROUNDS = 16
STEP = 0.15
MOST_OUT = 0.75
FEWEST_TASKS = 5
FEWEST_KEPT = 2
GUESSING, SHIRKING, PARTISAN = 0.02, 0.1, 0.02
"""The prior probability of each kind."""
SHIRKED = 0.75
SLIPS = 0.1
CROWD_PRIOR, PRIOR_PER_ANSWER = 2, 0.04
"""How many answers the first guess at the crowd's errors is worth. It grows with the study, or many
shirkers would make their habit pass for the crowd's."""
LEAST_TRUST = 0.8
CAREFUL = 0


def disagreeing(
    task: Integers,
    node: Integers,
    worker: Integers,
    answer: Integers,
    no_side: Flags,
) -> Flags:
    """For each worker, whether the probability that they are careful is below `LEAST_TRUST`.

    The arguments are codes, with one entry for each answer. `no_side[answer]` marks those that a
    shirker would give. Nobody is judged on fewer than `FEWEST_TASKS` tasks shared with others.
    """
    size, workers = len(no_side), int(worker.max(initial=-1)) + 1
    shared = np.bincount(node)[node] > 1
    if not shared.any():
        return np.zeros(workers, bool)
    rows = np.flatnonzero(shared)[answer[shared].argsort(kind="stable")]
    task, node, worker, answer = task[rows], node[rows], worker[rows], answer[rows]
    of_node, of_worker, of_answer = (
        csr_array(
            (np.ones(len(code), np.float32), (code, np.arange(len(code)))), (count, len(code))
        )
        for code, count in ((node, node.max() + 1), (worker, workers), (answer, size))
    )
    totals = np.bincount(answer, minlength=size)

    def times(table: Floats, matrices: Floats) -> Floats:
        """Each row of the table, times the matrix of its answer."""
        parts = zip(np.split(table, totals.cumsum()[:-1]), matrices.astype(np.float32), strict=True)
        return np.concatenate([part @ matrix for part, matrix in parts])

    start = 0.75 * np.eye(size) + 0.25 / size
    crowd, shares, prior = start, (totals + 1) / (len(answer) + size), _prior(no_side)
    kind = np.tile(np.eye(len(prior), dtype=np.float32)[CAREFUL], (len(answer), 1))
    for _ in range(ROUNDS):
        chances = _matrices(crowd, no_side).transpose(2, 0, 1)  # [answer, kind, true label]
        says = np.log(times(kind, chances))
        by_others = _softmax(
            (of_node @ says + np.log(shares, dtype=np.float32)).take(node, 0) - says
        )
        fits = np.log(times(by_others, chances.transpose(0, 2, 1)))
        scores = of_worker @ fits + np.log(prior)
        # In small steps, or workers who judge the same tasks fall into suspecting each other.
        kind += STEP * (_softmax(scores.take(worker, 0) - fits) - kind)
        truth = by_others * chances[:, CAREFUL].astype(np.float32).take(answer, 0)
        truth *= (kind[:, CAREFUL] / reduce(np.add, truth.T))[:, None]
        counts = (of_answer @ truth).T + (CROWD_PRIOR + PRIOR_PER_ANSWER * len(answer)) * start
        crowd, shares = counts / counts.sum(axis=1, keepdims=True), counts.sum(1) / counts.sum()
    tasks = np.bincount(np.unique(task * workers + worker) % workers, minlength=workers)
    is_out = (_softmax(scores)[:, CAREFUL] < LEAST_TRUST) & (tasks >= FEWEST_TASKS)
    # If nearly all seem careless, or only one does not, there is no standard to hold anyone to.
    has_standard = is_out[worker].mean() <= MOST_OUT and sum(~is_out[tasks > 0]) >= FEWEST_KEPT
    return np.asarray(is_out & has_standard)


def _softmax(scores: Floats) -> Floats:
    """Of each row, in place. NumPy is slow along short rows, so this goes by columns."""
    scores -= reduce(np.maximum, scores.T)[:, None]
    np.exp(scores, out=scores)
    scores /= reduce(np.add, scores.T)[:, None]
    return scores


def _prior(no_side: Flags) -> Floats:
    """Careful, guessing, and then a kind that favours each answer."""
    alike = np.where(no_side, no_side.sum(), (~no_side).sum())
    others = [GUESSING, *np.where(no_side, SHIRKING, PARTISAN) / alike]
    return np.array([1 - sum(others), *others], np.float32)


def _matrices(crowd: Floats, no_side: Flags) -> Floats:
    """[kind, true label, answer]. Where their favourite answer is right, a worker looks careful.
    Otherwise a faultless worker who met few sided phrases would look like a shirker."""
    guessing = np.full_like(crowd, 1 / len(crowd))
    careful, eye = (1 - SLIPS) * crowd + SLIPS * guessing, np.eye(len(crowd))
    favouring = (1 - SHIRKED) * careful + SHIRKED * eye[:, None, :]
    is_right = eye.astype(bool) | np.outer(no_side, no_side)
    return np.stack([careful, guessing, *np.where(is_right[:, :, None], careful, favouring)])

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

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from ibc_build.util.arrays import Flags, Floats, Integers, offsets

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
    of_node, of_worker = _summing(node, node.max() + 1), _summing(worker, workers)
    totals = np.bincount(answer, minlength=size)
    columns = [slice(*ends) for ends in pairwise(offsets(totals))]

    # Each table has a column for each answer given, since NumPy is slow along short rows.
    def times(matrices: Floats, table: Floats) -> Floats:
        """Each column of the table, times the matrix of its answer."""
        products = np.empty((matrices.shape[1], len(answer)), np.float32)
        for matrix, given in zip(matrices.astype(np.float32), columns, strict=True):
            np.matmul(matrix, table[:, given], out=products[:, given])
        return products

    start = 0.75 * np.eye(size) + 0.25 / size
    crowd, shares, prior = start, (totals + 1) / (len(answer) + size), _prior(no_side)
    kind = np.zeros((len(prior), len(answer)), np.float32)
    kind[CAREFUL] = 1
    for _ in range(ROUNDS):
        chances = _matrices(crowd, no_side).transpose(2, 0, 1)  # [answer, kind, true label]
        says = np.log(times(chances.mT, kind))
        by_all = of_node(says) + np.log(shares, dtype=np.float32)[:, None]
        by_others = _softmax(by_all.take(node, axis=1) - says)
        fits = np.log(times(chances, by_others))
        scores = of_worker(fits) + np.log(prior)[:, None]
        # In small steps, or workers who judge the same tasks fall into suspecting each other.
        kind += STEP * (_softmax(scores.take(worker, axis=1) - fits) - kind)
        weight = kind[CAREFUL] / np.exp(fits[CAREFUL])
        counts = np.column_stack([by_others[:, given] @ weight[given] for given in columns])
        counts = counts * chances[:, CAREFUL].T
        counts += (CROWD_PRIOR + PRIOR_PER_ANSWER * len(answer)) * start
        crowd, shares = counts / counts.sum(axis=1, keepdims=True), counts.sum(1) / counts.sum()
    tasks = np.bincount(np.unique(task * workers + worker) % workers, minlength=workers)
    is_out = (_softmax(scores)[CAREFUL] < LEAST_TRUST) & (tasks >= FEWEST_TASKS)
    # If nearly all seem careless, or only one does not, there is no standard to hold anyone to.
    has_standard = is_out[worker].mean() <= MOST_OUT and sum(~is_out[tasks > 0]) >= FEWEST_KEPT
    return np.asarray(is_out & has_standard)


def _summing(group: Integers, groups: int) -> Callable[[Floats], Floats]:
    """A function that adds up a table's columns by their `group`."""
    cells = np.ones(len(group), np.float32), (group, np.arange(len(group)))
    members = csr_array(cells, (groups, len(group)))
    return lambda table: np.stack([members @ row for row in table])


def _softmax(scores: Floats) -> Floats:
    """Of each column, in place."""
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=0)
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

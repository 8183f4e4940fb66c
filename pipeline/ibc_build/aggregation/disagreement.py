"""Finding the workers whom gold misses, by comparing their answers with other workers'.

A batch of ten sentences hides two gold paths, and gold is obvious by design. But the same batch has
some thirty phrases that others judge too. Each worker is taken to be one of these:

    careful     errs as the crowd does
    guessing    gives any answer, whatever the phrase
    shirking    is careful on a few phrases, and answers "no side" to the rest

Belief propagation weighs the three. An answer is judged against the other answers to its node, each
trusted as far as its worker's other answers warrant, so two shirkers do not outvote a careful
worker. The crowd's errors are learned, so a hard study is held to a lower standard.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from ibc_build.util.arrays import Flags, Floats, Integers

# docs/voting.md says how these were chosen.
ROUNDS = 8
FEWEST_TASKS = 5
PRIOR = 0.88, 0.02, 0.1
SHIRKED = 0.75
SLIPS = 0.1
CROWD_PRIOR = 5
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
    task, node, worker, answer = task[shared], node[shared], worker[shared], answer[shared]
    if not shared.any():
        return np.zeros(workers, bool)
    of_node, of_worker, of_answer = (
        csr_array((np.ones(len(code), np.float32), (code, np.arange(len(code)))), (rows, len(code)))
        for code, rows in ((node, node.max() + 1), (worker, workers), (answer, size))
    )
    start = 0.75 * np.eye(size) + 0.25 / size
    crowd, shares = start, (np.bincount(answer, minlength=size) + 1) / (len(answer) + size)
    log_prior = np.log(PRIOR, dtype=np.float32)
    kind = np.tile(np.exp(log_prior), (len(answer), 1))
    for _ in range(ROUNDS):
        # [answer given, kind of worker, true label]
        chances = _matrices(crowd, no_side).transpose(2, 0, 1).astype(np.float32)[answer]
        says = np.log(np.einsum("ak,akl->al", kind, chances))
        by_others = softmax((of_node @ says + np.log(shares, dtype=np.float32))[node] - says, 1)
        fits = np.log(np.einsum("al,akl->ak", by_others, chances))
        scores = of_worker @ fits + log_prior
        kind = softmax(scores[worker] - fits, axis=1)
        truth = by_others * chances[:, CAREFUL]
        truth *= kind[:, [CAREFUL]] / truth.sum(axis=1, keepdims=True)
        counts = (of_answer @ truth).T + CROWD_PRIOR * start
        crowd, shares = counts / counts.sum(axis=1, keepdims=True), counts.sum(1) / counts.sum()
    tasks = np.bincount(np.unique(task * workers + worker) % workers, minlength=workers)
    return np.asarray((softmax(scores, axis=1)[:, CAREFUL] < LEAST_TRUST) & (tasks >= FEWEST_TASKS))


def _matrices(crowd: Floats, no_side: Flags) -> Floats:
    """[kind of worker, true label, answer]. Where the truth is "no side", a shirker looks careful.
    Otherwise a faultless worker who met few sided phrases would look like one."""
    guessing = np.full_like(crowd, 1 / len(crowd))
    careful = (1 - SLIPS) * crowd + SLIPS * guessing
    shirking = careful.copy()
    if no_side.any():
        shirking[~no_side] = (1 - SHIRKED) * careful[~no_side] + SHIRKED * no_side / no_side.sum()
    return np.stack([careful, guessing, shirking])

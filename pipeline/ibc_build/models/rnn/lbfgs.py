"""L-BFGS with parameter averaging (Nocedal and Wright 2006, chapter 7; Hashimoto et al. 2013).

We do not use SciPy's, which works in float64 and takes no preconditioner: on sentences of the IBC
it needed more CPU time to reach the same cost.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from scipy.linalg import get_blas_funcs

from ibc_build.util.arrays import Floats

MEMORY = 6
_SUFFICIENT_DECREASE = 1e-4
_MOST_BACKTRACKS = 12


class Iterate(NamedTuple):
    theta: Floats
    average: Floats
    """The mean of the accepted iterates so far. The next iteration changes it in place."""
    cost: float
    passes: int
    """How often the objective has been called."""


class _Change(NamedTuple):
    step: Floats
    gradient: Floats
    curvature: float


def minimize(
    objective: Callable[[Floats, float], tuple[float, Floats]],
    theta: Floats,
    preconditioner: Floats,
) -> Iterator[Iterate]:
    """Each accepted iterate, until no step lowers the cost.

    `objective` gives the cost and its gradient at a point. It also gets a ceiling, and may give up
    on a cost above that. `preconditioner` estimates the diagonal of the inverse Hessian, up to a
    constant factor.
    """
    cost, gradient = objective(theta, math.inf)
    history: deque[_Change] = deque(maxlen=MEMORY)
    average, accepted, passes = theta.copy(), 0, 1
    while gradient.any():
        step = _direction(gradient, history, preconditioner)
        for _ in range(_MOST_BACKTRACKS):
            trial, ceiling = theta + step, cost + _SUFFICIENT_DECREASE * float(gradient @ step)
            new_cost, new_gradient = objective(trial, ceiling)
            passes += 1
            if new_cost < ceiling:
                break
            step *= 0.3
        else:
            return
        change = new_gradient - gradient
        if (curvature := float(step @ change)) > 0:
            history.append(_Change(step, change, curvature))
        else:
            history.clear()
        theta, cost, gradient = trial, new_cost, new_gradient
        accepted += 1
        average += (theta - average) / accepted
        yield Iterate(theta, average, cost, passes)


def _direction(gradient: Floats, history: Sequence[_Change], preconditioner: Floats) -> Floats:
    """The two-loop recursion: minus the gradient, times the estimated inverse Hessian."""
    if not history:
        return preconditioner * gradient / -math.sqrt(gradient @ (preconditioner * gradient))
    add_multiple = get_blas_funcs("axpy", (gradient,))  # in place, with no temporary array
    direction, shares = -gradient, []
    for change in reversed(history):
        shares.append(float(change.step @ direction) / change.curvature)
        add_multiple(change.gradient, direction, a=-shares[-1])
    latest = history[-1]
    direction *= preconditioner
    direction *= latest.curvature / float(latest.gradient @ (preconditioner * latest.gradient))
    for change, share in zip(history, reversed(shares), strict=True):
        correction = share - float(change.gradient @ direction) / change.curvature
        add_multiple(change.step, direction, a=correction)
    return direction

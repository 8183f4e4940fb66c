from itertools import islice

import numpy as np
from scipy.optimize import rosen, rosen_der

from ibc_build.models.rnn.lbfgs import minimize


def rosenbrock(theta, ceiling):
    return rosen(theta), rosen_der(theta) if rosen(theta) <= ceiling else None


def test_it_finds_the_bottom_of_rosenbrocks_valley():
    iterates = list(islice(minimize(rosenbrock, np.zeros(5), np.ones(5)), 150))
    np.testing.assert_allclose(iterates[-1].theta, 1, atol=1e-5)
    assert (np.diff([iterate.cost for iterate in iterates]) < 0).all()


def test_the_average_is_the_mean_of_the_accepted_iterates():
    calls = []
    run = minimize(lambda *given: calls.append(1) or rosenbrock(*given), np.zeros(3), np.ones(3))
    iterates = list(islice(run, 8))
    np.testing.assert_allclose(iterates[-1].average, np.mean([i.theta for i in iterates], axis=0))
    assert iterates[-1].passes == len(calls)


def test_the_right_preconditioner_solves_a_badly_scaled_bowl_in_two_steps():
    curvature = np.logspace(0, 6, 20)
    run = minimize(
        lambda x, _: (x @ (curvature * x) / 2, curvature * x), np.ones(20), 1 / curvature
    )
    np.testing.assert_allclose(list(islice(run, 2))[-1].theta, 0, atol=1e-6)

"""Logistic regression that starts from the ranker, and moves away as far as the labels warrant.

    log odds = (1 + slope) * the ranker's log odds + intercept + weights . vector

Each parameter has a normal prior around 0, so with no labels the result is the ranker's own.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ibc_build.selection.active_learning.features import Features
from ibc_build.util.arrays import Flags, Floats

# The priors' standard deviations. docs/triage.md says how they were chosen.
SLOPE_SD = 0.5
INTERCEPT_SD = 1.0
WEIGHT_SD = 1.5


@dataclass(frozen=True)
class Classifier:
    parameters: Floats
    """The slope, the intercept and then the weights, each in units of its prior's deviation."""

    @classmethod
    def fit(cls, features: Features, biased: Flags) -> Self:
        """The most probable parameters, given which of these sentences are biased."""
        # Most n-grams are in no labelled sentence. Their weights are 0, and need no search.
        dimensions, used = features.vectors.shape[1], np.flatnonzero((features.vectors**2).sum(0))
        features = Features(features.prior, features.vectors[:, used])

        def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
            logits = cls(parameters).logits(features)
            loss = np.logaddexp(0, np.where(biased, -logits, logits)).sum()
            errors = expit(logits) - biased
            gradient = np.r_[
                SLOPE_SD * errors @ features.prior,
                INTERCEPT_SD * errors.sum(),
                WEIGHT_SD * (errors.astype(np.float32) @ features.vectors),
            ]
            return loss + parameters @ parameters / 2, gradient + parameters

        start = np.zeros(2 + len(used))
        # The vectors have single precision, so a smaller tolerance would gain nothing.
        best = minimize(
            loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}
        )
        parameters = np.zeros(2 + dimensions)
        parameters[np.r_[0, 1, 2 + used]] = best.x
        return cls(parameters)

    def logits(self, features: Features) -> Floats:
        slope, intercept, weights = *self.parameters[:2], self.parameters[2:].astype(np.float32)
        learned = WEIGHT_SD * (features.vectors @ weights)
        return np.asarray(
            (1 + SLOPE_SD * slope) * features.prior + INTERCEPT_SD * intercept + learned
        )

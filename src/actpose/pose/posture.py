"""The prior that settles the angles that no camera does."""

import numpy as np

from actpose.body.skeleton import POSTURE, SPREAD, USUAL
from actpose.pose.filter import Gaussian

# What holds from frame to frame must not be counted anew in each: it gets its full weight once in so many seconds.
_USUAL_SECONDS = 0.08
_MANIFOLD_SECONDS = 0.15
_USUAL = Gaussian(USUAL[POSTURE], np.diag(SPREAD[POSTURE] ** -2))


def with_posture_prior(
    prediction: Gaussian, suggested: Gaussian | None, seconds: float, trust: float = 1.0
) -> Gaussian:
    """The prediction, drawn towards the posture that the manifolds suggest and, weakly, towards the usual one."""
    precision, pull = np.zeros_like(prediction.precision), np.zeros_like(prediction.mean)
    for posture, lifetime in ((_USUAL, _USUAL_SECONDS), (suggested, _MANIFOLD_SECONDS / trust)):
        if posture:
            weighted = posture.precision * min(seconds / lifetime, 1.0)
            precision[POSTURE, POSTURE] += weighted
            pull[POSTURE] += weighted @ (posture.mean - prediction.mean[POSTURE])
    return prediction.updated(precision, pull)

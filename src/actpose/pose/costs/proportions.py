"""Whatever their size, people have much the same proportions.

With depth, each frame seems to measure every bone. But a detector errs alike for as long as a pose lasts, and the
lengths from the first pose would stay: an arm that was first seen at rest could not be stretched out.
"""

import numpy as np

from actpose.body.skeleton import LENGTHS, SPREAD, USUAL
from actpose.pose.costs.posture import Mixture
from actpose.pose.gaussian import Gaussian

_ANY_SIZE = 100.0
"""The standard deviation of the stature, as a factor: the term has no say in it."""
_COVARIANCE = np.diag(SPREAD[LENGTHS] ** 2) + _ANY_SIZE**2 * np.outer(USUAL[LENGTHS], USUAL[LENGTHS])

PROPORTIONS = Mixture.of(LENGTHS, [Gaussian(USUAL[LENGTHS], np.linalg.inv(_COVARIANCE))], weight=2.5)

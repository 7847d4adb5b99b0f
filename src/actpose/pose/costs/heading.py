"""Which way a body faces."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HEADING
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies


class Heading(NamedTuple):
    probabilities: np.ndarray
    """Of headings that are spread evenly round the circle."""
    first: float
    """The heading that the first of them is of, in radians."""

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body in range(len(costs)):
            costs[body] -= math.log(probability_of(bodies.parameters[body, HEADING], self))


@kernel
def probability_of(heading: float, term: Heading) -> float:
    count = len(term.probabilities)
    return term.probabilities[math.floor((heading - term.first) / (2 * math.pi) * count + 0.5) % count]


def heading_towards(eye: np.ndarray, body: np.ndarray) -> float:
    """That of somebody at the body's position who faces a camera at `eye`."""
    return math.atan2(eye[1] - body[1], eye[0] - body[0])

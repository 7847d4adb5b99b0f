"""The body's parameters from joint positions, so that any skeleton can be learned from and exported."""

import numpy as np

from actpose.body.joints import HIPS, SHOULDERS, SIDES
from actpose.body.skeleton import HEADING, JOINT_LINKS, LINK_COUNT, LINK_INDEX, POSE, SHAPE, USUAL
from actpose.pose.costs.limits import Limits
from actpose.pose.costs.positions import Positions
from actpose.pose.costs.posture import USUAL_POSTURE, USUAL_SHAPE
from actpose.pose.costs.term import Term
from actpose.pose.solvers.gauss_newton import minimise

_POSITION_ERROR = 0.01
_FIRST_STEPS, _MOST_STEPS = 3, 12
_SIZING_FRAMES = 20
_SHOULDERS, _HIPS = ([LINK_INDEX[f"{side}_{part}"] for side in SIDES] for part in ("shoulder", "hip"))
_IS_INNER = np.array([not name.endswith(("wrist", "ankle")) for name in LINK_INDEX])
TRUNK_JOINTS = [*SHOULDERS, *HIPS]
"""A pose can be fitted if it has these. Any other joint may be NaN, and is then posed as usual."""


def fit_joints(positions: np.ndarray) -> np.ndarray:
    """Parameters (n, parameters) of one person with joints (n, 15, 3). NaN in frames that lack a trunk joint."""
    targets = np.full((len(positions), LINK_COUNT, 3), np.nan)
    targets[:, JOINT_LINKS] = positions
    bodies = np.full((len(positions), len(USUAL)), np.nan)
    usable = np.flatnonzero(np.isfinite(positions[:, TRUNK_JOINTS]).all(axis=(1, 2)))
    if len(usable):
        some = usable[:: max(1, len(usable) // _SIZING_FRAMES)]
        shape = np.median([fit_links(targets[frame])[SHAPE] for frame in some], axis=0)
        bodies[usable] = [fit_links(targets[frame], shape) for frame in usable]
        bodies[usable, HEADING] = np.unwrap(bodies[usable, HEADING])
    return bodies


def fit_links(targets: np.ndarray, shape: np.ndarray | None = None) -> np.ndarray:
    """Parameters that put the links at `targets` (links, 3), of which all but the hips and shoulders may be NaN."""
    body = _with_trunk_placed(USUAL, targets)
    if shape is not None:
        body[SHAPE] = shape

    # Upper limbs go first: a hand that pulls from the start can fold its arm the wrong way.
    given = np.flatnonzero(np.isfinite(targets).all(axis=1))
    for links, steps in ((given[_IS_INNER[given]], _FIRST_STEPS), (given, _MOST_STEPS)):
        terms: list[Term] = [
            Positions(links, targets[links], _POSITION_ERROR**-2),
            Limits(),
            USUAL_POSTURE,
            USUAL_SHAPE,
        ]
        body = minimise(terms, body, [0.0] * steps, slice(None) if shape is None else POSE).mean
    return body


def _with_trunk_placed(body: np.ndarray, targets: np.ndarray) -> np.ndarray:
    pelvis = targets[_HIPS].mean(axis=0)
    up = targets[_SHOULDERS].mean(axis=0) - pelvis
    left_side, right_side = targets[_SHOULDERS] + targets[_HIPS]
    up = up / np.linalg.norm(up) if up.any() else np.array([0.0, 0.0, 1.0])
    left = left_side - right_side
    left -= up * (left @ up)
    # Undo the tilt, along the shortest way from `up` to z; what is left of the rotation is the heading.
    level_left = left[:2] - up[:2] * left[2] / max(1 + up[2], 1e-6)
    heading = np.arctan2(-level_left[0], level_left[1])
    lean = np.arctan2(up[1], up[0]) - heading
    tilt = np.arccos(np.clip(up[2], -1, 1))
    return np.concatenate([pelvis, [heading, -tilt * np.sin(lean), tilt * np.cos(lean)], body[6:]])

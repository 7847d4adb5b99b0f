"""The body's parameters from joint positions, so that any skeleton can be learned from and exported."""

import numpy as np

from actpose.body.joints import HIPS, SHOULDERS, SIDES
from actpose.body.kinematics import add_limit_derivatives, link_jacobians
from actpose.body.skeleton import HEADING, JOINT_LINKS, LINK_COUNT, LINK_INDEX, SIZE_COVARIANCE, SIZES, SPREAD, USUAL

_POSITION_ERROR = 0.01
_LONGEST_STEP = 0.7
_CONVERGED = 2e-3
_MOST_STEPS = 12
_SIZING_FRAMES = 20
_SHOULDERS, _HIPS = ([LINK_INDEX[f"{side}_{part}"] for side in SIDES] for part in ("shoulder", "hip"))
_ENDS = [LINK_INDEX[f"{side}_{part}"] for side in SIDES for part in ("wrist", "ankle")]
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
        sizes = np.median([fit_links(targets[frame])[SIZES] for frame in some], axis=0)
        bodies[usable] = [fit_links(targets[frame], sizes) for frame in usable]
        bodies[usable, HEADING] = np.unwrap(bodies[usable, HEADING])
    return bodies


def fit_links(targets: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """Parameters that put the links at `targets` (links, 3), of which all but the hips and shoulders may be NaN."""
    usual, precision = USUAL.copy(), np.diag(SPREAD**-2.0)
    if sizes is None:
        precision[SIZES, SIZES] = np.linalg.inv(SIZE_COVARIANCE)
    else:
        usual[SIZES] = sizes
        precision[SIZES, SIZES] *= 1e6
    # Upper limbs go first: a hand that pulls from the start can fold its arm the wrong way.
    without_ends = targets.copy()
    without_ends[_ENDS] = np.nan
    body = _descend(_with_trunk_placed(usual, targets), without_ends, usual, precision, steps=3)
    return _descend(body, targets, usual, precision, _MOST_STEPS)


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


def _descend(body: np.ndarray, targets: np.ndarray, usual: np.ndarray, precision: np.ndarray, steps: int) -> np.ndarray:
    """Gauss-Newton. The pull towards the usual body settles what the targets leave open."""
    given = np.isfinite(targets).all(axis=1)
    for _ in range(steps):
        positions, jacobians = link_jacobians(body)
        jacobian = jacobians[given].reshape(-1, len(body)) / _POSITION_ERROR
        gradient = jacobian.T @ (positions - targets)[given].ravel() / _POSITION_ERROR + precision @ (body - usual)
        hessian = jacobian.T @ jacobian + precision
        add_limit_derivatives(body, gradient, hessian)
        step = np.linalg.solve(hessian, gradient)
        body = body - np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        if np.abs(step).max() < _CONVERGED:
            break
    return body

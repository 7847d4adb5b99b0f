"""What the exports need and a take does not store: a frame rate, and how each segment is turned."""

import numpy as np

from actpose.body.kinematics import joint_orientations, joint_positions
from actpose.pose.inverse_kinematics import fit_joints
from actpose.records import Motion

_USUAL_RATE = 30.0


def frame_rate(times: np.ndarray) -> float:
    """Exact in spite of rounded times and missing frames."""
    steps = np.diff(times)
    if not len(steps):
        return _USUAL_RATE
    rate = float(np.round(steps / np.median(steps)).sum() / steps.sum())
    return round(rate) if rate > 1 and abs(rate - round(rate)) * steps.sum() < 0.05 else rate


def oriented(motion: Motion) -> tuple[Motion, np.ndarray]:
    """The frames that show the trunk, with other missing joints filled in; and orientations (n, 15, 4) xyzw."""
    bodies = fit_joints(motion.positions)
    kept = np.isfinite(bodies).all(axis=1)
    given = motion.positions[kept]
    seen = np.isfinite(given).all(axis=2)
    fitted = np.reshape([joint_positions(body) for body in bodies[kept]], given.shape)
    orientations = np.reshape([joint_orientations(body) for body in bodies[kept]], (*seen.shape, 4))
    positions = np.where(seen[..., None], given, fitted)
    return Motion(
        motion.times[kept], positions, seen if motion.seen is None else seen & motion.seen[kept]
    ), orientations

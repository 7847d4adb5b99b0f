"""What bones tell of the cameras: they keep their lengths, and everybody has about the usual proportions."""

import numpy as np

from actpose.calibration.tracklets import PAIRS, USUAL_BONES

_STARTS, _ENDS = np.array([[*zip(PAIRS[a], PAIRS[b])] for a, b in USUAL_BONES]).reshape(-1, 2).T
_USUAL = np.log(np.repeat(list(USUAL_BONES.values()), 2))
_GIVE, _PROPORTIONS = 0.03, 0.05
"""Shares by which a bone between keypoints varies with the pose, and from person to person of one size."""


def bone_residuals(
    points: np.ndarray, by_views: np.ndarray, whitening: np.ndarray, rows: np.ndarray, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Residuals in standard deviations, and their Jacobian. Neither depends on the scale of the world.

    `by_views` (points, 3, parameters) is how the points follow the views, and `whitening` the inverse Cholesky factor
    of their precisions. `rows` (n, 17) has each keypoint's row in those, or -1; `people` (n,) tells whose they are.
    """
    instant, bone = np.nonzero((rows[:, _STARTS] >= 0) & (rows[:, _ENDS] >= 0))
    ends = rows[instant, _STARTS[bone]], rows[instant, _ENDS[bone]]
    along = points[ends[0]] - points[ends[1]]
    squares = (along**2).sum(axis=1) + 1e-12
    slopes = along / squares[:, None]
    variances = _GIVE**2 + ((whitening[np.array(ends)] @ slopes[..., None]) ** 2).sum(axis=(0, 2, 3))
    # Column 0 is the log of each length, and the others are its derivatives.
    lengths = np.column_stack(
        [np.log(squares) / 2 - _USUAL[bone], (slopes[:, None] @ (by_views[ends[0]] - by_views[ends[1]]))[:, 0]]
    )
    kinds, kind = np.unique(people[instant] * len(USUAL_BONES) + bone // 2, return_inverse=True)
    means, weights = _means(lengths, kind, 1 / variances)
    person = np.unique(kinds // len(USUAL_BONES), return_inverse=True)[1]
    spreads = np.sqrt(_PROPORTIONS**2 + 1 / weights)
    sizes = _means(means, person, spreads**-2)[0]
    both = np.vstack(
        [(lengths - means[kind]) / np.sqrt(variances)[:, None], (means - sizes[person]) / spreads[:, None]]
    )
    return both[:, 0], both[:, 1:]


def _means(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    members = (groups == np.arange(groups.max(initial=-1) + 1)[:, None]) * weights
    totals = members.sum(axis=1)
    return members @ values / totals[:, None], totals

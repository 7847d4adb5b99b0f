"""Robust bundle adjustment of poses, clocks and lenses. The keypoints are eliminated by the Schur complement."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actpose.body.joints import FACE_KEYPOINTS, KEYPOINTS
from actpose.calibration.bones import bone_residuals
from actpose.calibration.matching import NOISE, Matches, triangulate
from actpose.calibration.tracklets import bone_lengths, median, middle
from actpose.calibration.views import CLOCK, LENS, PARAMETERS, POSE, SHIFT, TURN, View

_KEYPOINT_WORTH = 0.5
"""Of an independent measurement, since a detector errs alike in similar poses."""
_BONE_WORTH = 3.0
"""In keypoints. The errors that the two ends of a bone share do not change its length."""
_TRUST = np.array([0.4 if name.endswith("hip") else 1.0 for name in KEYPOINTS])
_TRUST[:FACE_KEYPOINTS] = 0.2
"""The network draws the far eye and ear round to the side that it sees, and hips lie deep under the clothes."""
_SPREADS = np.array([0.5, 0.5, 0.5, 2.0, 2.0, 2.0, 0.2, 2.0, 0.004, 0.004, 0.12])
"""How far each parameter may well be off: in radians, metres, seconds, doubts of the focal length, diagonals, and k."""
_MOST_STEPS = 10
_SETTLED = 0.5
"""The square of a step, in standard deviations, that is not worth taking."""


@dataclass(frozen=True, eq=False)
class Normals:
    """The cost, with its gradient and Gauss-Newton Hessian by all views' parameters, each in units of its spread."""

    cost: float
    gradient: np.ndarray
    hessian: np.ndarray
    spreads: np.ndarray
    """(views, PARAMETERS)"""
    counts: np.ndarray
    """(views,): the independent measurements in each view."""
    travel: float
    """Metres: the standard deviation of where people were."""

    def gain(self, free: np.ndarray) -> float:
        """By how much the cost would fall if these parameters were set free: the score test."""
        gradient = self.gradient[free.ravel()]
        return float(gradient @ self.covariance(free) @ gradient / 2)

    def covariance(self, free: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
        prior = np.eye(free.sum()) if prior is None else prior
        return np.linalg.inv(self.hessian[np.ix_(free.ravel(), free.ravel())] + prior)


def mask(count: int, poses: Sequence[int] = (), clocks: Sequence[int] = (), lenses: Sequence[int] = ()) -> np.ndarray:
    """(views, PARAMETERS): which parameters are free."""
    free = np.zeros((count, PARAMETERS), bool)
    free[list(poses), POSE] = free[list(clocks), CLOCK] = free[list(lenses), LENS] = True
    return free


def prior_precision(views: Sequence[View], free: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Of the free parameters. Where only one camera is held, nothing tells the scale, so that is held too."""
    held = [view for view, own in zip(views, free) if not own[SHIFT].any()]
    growth = np.zeros(free.shape)
    if len(held) == 1:
        growth[:, SHIFT] = [view.camera.centre - held[0].camera.centre for view in views]
    return np.eye(free.sum()) + 1e4 * np.outer(*2 * [(growth / spreads)[free]])


def adjusted(views: Sequence[View], matches: Matches, free: np.ndarray, noise: float = NOISE) -> list[View]:
    """`noise` is the scale of the Cauchy loss."""
    from scipy.optimize import minimize

    if not free.any() or not len(matches.times):
        return list(views)
    spreads, chosen = _spreads(views, triangulate(views, matches)), free.ravel()
    prior = np.zeros(free.shape)
    prior[:, LENS] = [(view.guess[0] if view.guess else view.optics) - view.optics for view in views]
    prior = (prior / spreads)[free]
    precision = prior_precision(views, free, spreads)
    latest: dict[bytes, Normals] = {}

    def changed(values: np.ndarray) -> list[View]:
        changes = np.zeros(free.shape)
        changes[free] = values
        return [view.changed(change) for view, change in zip(views, changes * spreads)]

    def at(values: np.ndarray) -> Normals:
        if values.tobytes() not in latest:
            latest[values.tobytes()] = normals(changed(values), matches, noise, spreads)
        return latest[values.tobytes()]

    def stop_when_settled(values: np.ndarray) -> None:
        if gradient(values) @ at(values).covariance(free, precision) @ gradient(values) < _SETTLED:
            raise StopIteration

    def gradient(values: np.ndarray) -> np.ndarray:
        return at(values).gradient[chosen] + precision @ (values - prior)

    def hessian(values: np.ndarray) -> np.ndarray:
        return at(values).hessian[np.ix_(chosen, chosen)] + precision

    result = minimize(
        lambda values: at(values).cost + (values - prior) @ precision @ (values - prior) / 2,
        np.zeros(len(prior)),
        method="trust-exact",
        jac=gradient,
        hess=hessian,
        callback=stop_when_settled,
        options={"maxiter": _MOST_STEPS},
    )
    return changed(result.x)


def normals(
    views: Sequence[View], matches: Matches, noise: float = NOISE, spreads: np.ndarray | None = None
) -> Normals:
    points = triangulate(views, matches)
    spreads = _spreads(views, points) if spreads is None else spreads
    pixels, velocities = matches.observed(views)
    known, travel = np.isfinite(points[..., 0]), travel_of(points)
    given = np.isfinite(pixels[..., 0])[:, known]
    precisions = np.where(given, (_TRUST * matches.confidence(views) ** 2 / matches.scales(views))[:, known] / noise, 0)
    pixels, velocities, points = np.nan_to_num(pixels[:, known]), velocities[:, known], points[known]

    residuals = (np.array([view.project(points) for view in views]) - pixels) * precisions[..., None]
    by_view = np.array([_jacobian(view, points, own) for view, own in zip(views, velocities)])
    squares = (residuals**2).sum(axis=-1)
    roots = (1 + squares) ** -0.5
    by_view *= (precisions * roots)[..., None, None]
    by_point = -by_view[..., SHIFT]
    by_view *= spreads[:, None, None]
    residuals *= roots[..., None]

    # Whitened by each point's own Hessian, the coupling's square is what the points take away.
    own_hessians = (by_point.swapaxes(2, 3) @ by_point).sum(axis=0)
    own_hessians += (1e-6 * np.trace(own_hessians, axis1=1, axis2=2) + 1e-12)[:, None, None] * np.eye(3)
    whitening = np.linalg.inv(np.linalg.cholesky(own_hessians))
    whitened = whitening @ by_point.swapaxes(2, 3)
    coupling = (whitened @ by_view).transpose(1, 2, 0, 3).reshape(3 * len(points), spreads.size)
    pulls = (whitened @ residuals[..., None]).sum(axis=0).ravel()
    hessian, gradient = -coupling.T @ coupling, -coupling.T @ pulls
    for index, (rows, own) in enumerate(zip(by_view.reshape(len(views), -1, PARAMETERS), residuals)):
        block = slice(index * PARAMETERS, (index + 1) * PARAMETERS)
        hessian[block, block] += rows.T @ rows
        gradient[block] += rows.T @ own.ravel()
    cost = (np.log1p(squares).sum() - pulls @ pulls) / 2

    everywhere = np.where(known, np.cumsum(known).reshape(known.shape) - 1, -1)
    bones, by_views = bone_residuals(
        points - (whitening.swapaxes(1, 2) @ pulls.reshape(-1, 3, 1))[..., 0],
        -whitening.swapaxes(1, 2) @ coupling.reshape(len(points), 3, spreads.size),
        whitening,
        everywhere,
        matches.people(views),
    )
    cost += _BONE_WORTH * np.log1p(bones**2).sum() / 2
    weights = _BONE_WORTH / (1 + bones**2)
    gradient += by_views.T @ (weights * bones)
    hessian += by_views.T @ (weights[:, None] * by_views)
    worth = _KEYPOINT_WORTH
    return Normals(worth * cost, worth * gradient, worth * hessian, spreads, worth * given.sum(axis=1), travel)


def travel_of(points: np.ndarray) -> float:
    """The standard deviation of where people with these keypoints (n, 17, 3) were, in metres."""
    necks = middle(points, "shoulder")
    necks = necks[np.isfinite(necks[:, 0])]
    return float(np.sqrt(necks.var(axis=0).sum()) / _size(points)) if len(necks) else 0.0


def _size(points: np.ndarray) -> float:
    return float(np.nan_to_num(median(bone_lengths(points)), nan=1.0))


def _spreads(views: Sequence[View], points: np.ndarray) -> np.ndarray:
    spreads = np.tile(_SPREADS, (len(views), 1))
    spreads[:, SHIFT] *= _size(points)
    spreads[:, 7] *= [view.guess[1] if view.guess else 1.0 for view in views]
    spreads[:, 8:10] *= [[np.hypot(*view.camera.lens.size)] for view in views]
    return spreads


def _jacobian(view: View, points: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """(n, 2, PARAMETERS) of the projected minus the observed pixels."""
    local = (points - view.camera.centre) @ view.camera.rotation
    depths = np.maximum(local[:, 2:], 0.05 * np.linalg.norm(local, axis=1, keepdims=True) + 1e-12)
    slopes, k = local[:, :2] / depths, view.optics[3]
    squares = (slopes**2).sum(axis=1, keepdims=True)
    stretch, growth = 1 + k * squares + (k * squares) ** 2, 1 + 2 * k * squares
    by_slope = stretch[..., None] * np.eye(2) + (2 * k * growth * slopes)[:, :, None] * slopes[:, None]
    by_local = np.concatenate([by_slope, -by_slope @ slopes[..., None]], axis=2) * view.focal / depths[..., None]

    jacobian = np.empty((len(points), 2, PARAMETERS))
    jacobian[..., TURN] = np.cross(by_local, local[:, None])
    jacobian[..., SHIFT] = -by_local @ view.camera.rotation.T
    jacobian[..., CLOCK] = -velocities[..., None]
    jacobian[..., 7] = view.focal * stretch * slopes
    jacobian[..., 8:10] = np.eye(2)
    jacobian[..., 10] = view.focal * growth * squares * slopes
    return jacobian

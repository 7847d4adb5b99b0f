"""Silhouettes and edges, as a cost term: a window around one person is cut out of each view."""

from collections.abc import Sequence

import numpy as np

from actpose.body.kinematics import joint_positions
from actpose.body.raster import COLUMNS, to_bit_rows
from actpose.body.skeleton import standing_at
from actpose.body.surface import LIMB_STARTS, LIMBS, PART_BALLS
from actpose.cameras.window import Window
from actpose.pose.costs.silhouette import FORBIDDEN, ROWS, WANTED, Silhouette, balls_of, render
from actpose.pose.costs.term import Bodies, total_costs
from actpose.pose.measurements.blobs import Shot, find_position
from actpose.pose.measurements.model import Detection
from actpose.pose.problem import Measurement, Presence, Verdict
from actpose.pose.rig.health import Rig
from actpose.pose.tracks.track import Track
from actpose.records import EDGE, SILHOUETTES, SOLID, UNSURE, Observations
from actpose.settings import Settings

_NATS = 16000.0
"""The cost of a silhouette that is wholly wrong. A forearm in the wrong place costs a fiftieth of it."""
_FULL_VIEW = 0.08 * ROWS * COLUMNS
"""Pixels of silhouette from which a view has its whole weight."""
_MARGIN, _GUESS_MARGIN = 0.28, 0.6
"""Metres of window around a body, and around a first guess."""
_SHOWN_SHARE = 0.4
"""Of the joints, so many must lie in a view's silhouette for it to show the person."""
_WORST_START = 0.3
"""Of eq. 13."""
_SEARCH_SECONDS, _FAILED_SEARCH_SECONDS = 0.15, 0.55
"""Between searches for new people. One that finds no body is dear, and its blob will still be there."""


class SilhouetteModel:
    def __init__(self, settings: Settings, _rig: Rig) -> None:
        self._edge_weight = settings.silhouettes.edge_weight
        self._next_search = -np.inf

    def measure(self, track: Track, observations: Observations, others: Sequence[Track]) -> Measurement | None:
        if not (shots := _shots_of(observations)):
            return None
        others_balls = [_balls(other.filter.body) for other in others]
        predicted = track.filter.body.copy()

        def around(body: np.ndarray, margin: float) -> Silhouette:
            return silhouette_term(shots, _balls(body)[:, :3, 0], margin, self._edge_weight, others_balls)

        term = around(predicted, _MARGIN if track.solution else _GUESS_MARGIN)
        if not term.weights.any():
            return None

        def term_near(body: np.ndarray) -> Silhouette:
            return term if track.solution or (body == predicted).all() else around(body, _MARGIN)

        def review(body: np.ndarray) -> Verdict:
            verdict = _review(term_near(body), body, is_candidate=track.id is None)
            if track.id is None and verdict.presence < Presence.CERTAIN:
                self._next_search = observations.stamp + _FAILED_SEARCH_SECONDS
            return verdict

        return Measurement(lambda near: [term_near(near)], review, [camera.centre for camera, _ in shots])

    def detect(self, observations: Observations, tracks: Sequence[Track]) -> list[Detection]:
        if observations.stamp < self._next_search:
            return []
        self._next_search = observations.stamp + _SEARCH_SECONDS
        explained = [_balls(track.filter.body)[:, :3, 0] for track in tracks if track.seen_at == track.stamp]
        position = find_position(_shots_of(observations), explained)
        return [] if position is None else [Detection(standing_at(position), observations)]


def silhouette_term(
    shots: Sequence[Shot], centres: np.ndarray, margin: float, edge_weight: float, others: Sequence[np.ndarray] = ()
) -> Silhouette:
    """Around the `centres` of a body's balls. What the balls of `others` cover says nothing of this person."""
    windows = [Window(camera, centres, margin, (COLUMNS, ROWS)) for camera, _ in shots]
    projections = np.array([window.projection for window in windows])
    squeezes = np.array([window.squeeze for window in windows])

    values = np.array([one.sample(layer.values, layer.image_from_layer) for one, (_, layer) in zip(windows, shots)])
    solid, unsure, edges = (to_bit_rows(values & bit) for bit in (SOLID, UNSURE, EDGE))
    pictured = to_bit_rows(np.array([window.in_picture() for window in windows]))
    masks = np.stack([solid, pictured & ~(solid | unsure), pictured & ~edges], axis=1)
    if others:
        masks[:, WANTED] &= ~np.array([_covered(np.concatenate(others, axis=2), window) for window in windows])

    depths = projections[:, 2, :3] @ centres[PART_BALLS].mean(axis=1).T
    limb_depths = np.add.reduceat(depths, LIMB_STARTS[:-1], axis=1) / np.diff(LIMB_STARTS)
    areas = np.unpackbits(masks[:, WANTED].view(np.uint8), axis=1).sum(axis=1)
    weights = np.minimum(areas / _FULL_VIEW, 1.0)
    weights *= _NATS / max(weights.sum(), 1.0)
    return Silhouette(projections, squeezes, masks, np.argsort(-limb_depths), weights, edge_weight)


def _shots_of(observations: Observations) -> list[Shot]:
    return [(view.camera, layer) for view in observations.views for layer in view.layers if layer.name == SILHOUETTES]


def _balls(body: np.ndarray) -> np.ndarray:
    """(balls, 4, 1)"""
    return balls_of(Bodies.of(body))


def _covered(balls: np.ndarray, window: Window) -> np.ndarray:
    maps = np.empty((3, ROWS, balls.shape[2]), np.uint64)
    render(balls, window.projection, window.squeeze, np.arange(len(LIMBS)), maps)
    return np.bitwise_or.reduce(maps[0], axis=1)


def _review(term: Silhouette, body: np.ndarray, is_candidate: bool) -> Verdict:
    """Somebody is seen if two views show them, or the only one that could."""
    projected = term.projections[:, :, :3] @ joint_positions(body).T + term.projections[:, :, 3:]
    x, y, depth = projected.swapaxes(0, 1)
    columns = np.rint(x / depth * term.squeezes[:, None]).clip(0, COLUMNS - 1).astype(np.uint64)
    rows = np.rint(y / depth).clip(0, ROWS - 1).astype(int)
    bits = np.take_along_axis(term.masks, rows[:, None], axis=2) >> columns[:, None] & np.uint64(1)
    inside, outside = bits[:, WANTED] > 0, bits[:, FORBIDDEN] > 0

    showing, able = ((joints.mean(axis=1) > _SHOWN_SHARE).sum() for joints in (inside, inside | outside))
    if showing < np.clip(able, 1, 2):
        return Verdict(Presence.UNSURE, np.zeros(inside.shape[1], bool))
    fits = is_candidate and total_costs([term._replace(edge_weight=0.0)], body)[0] < _WORST_START * _NATS
    return Verdict(Presence.CERTAIN if fits else Presence.SEEN, inside.any(axis=0))

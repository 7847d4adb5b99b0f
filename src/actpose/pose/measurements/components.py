"""The windows of Lee and Nevatia's component cues, as cost terms."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from actpose.body.kinematics import joint_positions
from actpose.body.painting import Canvas
from actpose.body.raster import from_bit_rows
from actpose.body.skeleton import standing_at
from actpose.pose.costs.colour import Palette, colour_term, covered_by
from actpose.pose.costs.heading import Heading, heading_towards
from actpose.pose.costs.term import Term
from actpose.pose.measurements.model import Detection
from actpose.pose.problem import Measurement, Presence, Verdict
from actpose.pose.rig.health import Rig
from actpose.pose.tracks.track import Track
from actpose.records import Observations
from actpose.records.components import COLUMNS, FOREGROUND, HIDDEN, PANS, ROWS, SHADOW, PersonWindow, windows_in
from actpose.settings import Settings

_SHARES = {Presence.CERTAIN: (0.75, 0.7), Presence.LIKELY: (0.65, 0.5), Presence.SEEN: (0.5, 0.3)}
"""What share of a body's open cells must lie on foreground, and what share of it must be open."""
_WALKING_SPEEDS, _WALKING_CERTAINTY = (0.3, 0.7), 6.0
"""Between these metres a second, the concentration of the heading on the direction of travel grows to this."""
_LOWEST_WALK = 0.7
"""Metres from the floor to the pelvis."""


class ComponentModel:
    def __init__(self, _settings: Settings, _rig: Rig) -> None:
        self._palettes: WeakKeyDictionary[Track, Palette] = WeakKeyDictionary()

    def measure(self, track: Track, observations: Observations, others: Sequence[Track]) -> Measurement | None:
        shown = ((view.camera.centre, windows_in(view).get(track.id)) for view in observations.views)
        eye, window = next((pair for pair in shown if pair[1]), (np.zeros(3), None))
        if not window:
            return None
        palette = self._palettes.setdefault(track, Palette())
        bodies, velocity = [other.filter.body.copy() for other in others], track.filter.joint_velocities[0]

        def terms(near: np.ndarray) -> list[Term]:
            return [colour_term(window, palette, near, bodies), _heading(window, near, eye, velocity)]

        return Measurement(terms, lambda body: _review(window, palette, body, bodies), [eye], window=window)

    def detect(self, observations: Observations, tracks: Sequence[Track]) -> list[Detection]:
        windows = (windows_in(view).get(None) for view in observations.views)
        return [Detection(standing_at(window.centre), observations) for window in windows if window]


def _heading(window: PersonWindow, near: np.ndarray, eye: np.ndarray, velocity: np.ndarray) -> Heading:
    """Whoever travels upright mostly faces that way, which the flow in the picture tells only in part."""
    towards = heading_towards(eye, near)
    certainty = np.interp(np.hypot(*velocity[:2]), _WALKING_SPEEDS, (0, _WALKING_CERTAINTY)) * (near[2] > _LOWEST_WALK)
    pans = window.pans * np.exp(certainty * np.cos(towards + PANS - np.arctan2(velocity[1], velocity[0])))
    return Heading(pans / pans.sum(), towards)


def _review(window: PersonWindow, palette: Palette, body: np.ndarray, others: Sequence[np.ndarray]) -> Verdict:
    """A cell is open unless it is hidden, or somebody else is painted there. A shadow counts as half foreground."""
    canvas = Canvas.of(window.projection, ROWS)
    is_open = ~covered_by(others, body, canvas).any(axis=0) & (window.scene != HIDDEN)
    foreground = is_open * ((window.scene == FOREGROUND) + 0.5 * (window.scene == SHADOW))
    shown = from_bit_rows(canvas.picture_of(body)).view(bool)
    materials, whole = shown[:-1], shown[-1]

    open_cells = (whole & is_open).sum() or 1
    shares = np.array([foreground[whole].sum() / open_cells, open_cells / (whole.sum() or 1)])
    presence = next((level for level, least in _SHARES.items() if (shares > least).all()), Presence.CONTRADICTED)
    if presence >= Presence.SEEN:
        palette.learn(window, materials & is_open)

    columns, rows, depths = window.projection[:, :3] @ joint_positions(body).T + window.projection[:, 3:]
    cells = np.round([rows / depths, columns / depths]).astype(int).clip(0, [[ROWS - 1], [COLUMNS - 1]])
    return Verdict(presence, foreground[tuple(cells)] > 0)

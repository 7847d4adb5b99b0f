"""Depth windows, as cost terms. They also give a body its true distance and size, and hold it when no joint is seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from actpose.body.joints import ANKLES, JOINTS
from actpose.body.kinematics import joint_positions
from actpose.body.patches import PATCH_PARTS
from actpose.body.skeleton import GIRTHS, JOINT_LINKS, LENGTHS
from actpose.body.surface import PARTS
from actpose.body.traits import is_upright, stature
from actpose.pose.costs.depth import DepthSurface
from actpose.pose.costs.depth_outline import DepthOutline
from actpose.pose.costs.floor import AboveFloor
from actpose.pose.costs.limb_trust import NO_RAYS, SureRays
from actpose.pose.costs.positions import Positions
from actpose.pose.costs.proportions import PROPORTIONS
from actpose.pose.costs.term import Term
from actpose.pose.measurements.model import STATURES, Detection
from actpose.pose.problem import Measurement, Presence, Verdict
from actpose.pose.rig.health import Rig
from actpose.pose.tracks.track import RECENT, Track
from actpose.records import Observations
from actpose.records.depth import DepthWindow, depth_noise, depth_windows
from actpose.settings import Settings

_KINDS = {
    "head": (0.025, "head"),
    "belly": (0.03, "hip"),
    "chest": (0.025, "shoulder"),
    "collar": (0.025, "shoulder"),
    "upper_arm": (0.015, "elbow"),
    "forearm": (0.015, "wrist"),
    "hand": (0.03, "wrist"),
    "thigh": (0.02, "knee"),
    "shin": (0.02, "ankle"),
}
"""For each kind of part: metres by which people and clothes differ from it, and the joint that tells if it shows."""


def _of_part(name: str) -> tuple[float, int]:
    if name in _KINDS:
        return _KINDS[name][0], JOINTS.index(_KINDS[name][1])
    side, kind = name.split("_", 1)
    return _KINDS[kind][0], JOINTS.index(f"{side}_{_KINDS[kind][1]}")


_MODEL_ERRORS, _PATCH_JOINTS = map(np.array, zip(*(_of_part(list(PARTS)[part]) for part in PATCH_PARTS)))
_PATCH_WEIGHT = 0.3
"""Neighbouring patches err alike."""
_NOISE_SHARE = 0.5
"""Of the sensor's noise, what differs from patch to patch. The rest moves the body as a whole."""
_EXACT = 0.1
"""Metres of noise up to which depth tells the distance better than the floor does."""
_SHOWN_REACH, _HIDDEN_REACH = 0.35, 0.08
"""Metres by which a reading may be nearer than a limb that the detector sees, and than one that it does not."""
_LEAST_PATCHES = 12
_FITS = 0.06
"""Metres, besides the noise, within which a reading bears a patch out."""
_SAME_RANGE = 0.07
"""Readings whose ranges, over those of their patches, differ by less than this share are of one body."""
_GIRTH_EXPONENT = 0.7
"""Small people are stouter for their height."""
_MISPLACED_SECONDS = 0.25
"""For so long depth must show the whole body elsewhere, before the track moves there."""
_ON_FLOOR = 0.25
"""Metres from the floor to an ankle that stands on it, by a first guess."""
_UNSEEN_SECONDS = 0.1
"""Depth is asked whether somebody is still there only when no cue has shown them for so long."""
_PROVEN_SECONDS = 1.0
"""For so long a detector must have seen somebody, before depth alone holds them. It would hold a coat as well."""
_UPRIGHT_HOLD_SECONDS = 5.0
"""Somebody upright is not lost by the detector for longer. Those who lie are held without limit."""
_RESTING_ERROR, _STILL_FITS = 0.08, 0.9
"""Metres by which a resting body may shift, while it bears out this share of what the tracked one does."""
_HOLDING_SHARE, _MOST_ABSENT_SHARE = 0.5, 0.25
"""Of the patches with readings: so many must be borne out, and at most so many be seen through."""


@dataclass
class _Past:
    started_at: float
    placed_at: float
    """When depth last had no objection to the body's distance."""
    resting: np.ndarray | None = None
    """A body in which somebody has kept still since the detector lost them."""


class DepthModel:
    def __init__(self, _settings: Settings, rig: Rig) -> None:
        self._rig = rig
        self._pasts: WeakKeyDictionary[Track, _Past] = WeakKeyDictionary()

    def measure(self, track: Track, observations: Observations, others: Sequence[Track]) -> Measurement | None:
        windows = _windows(observations, track.id, track.filter.body)
        if not windows:
            return None
        past = self._pasts.setdefault(track, _Past(track.stamp, track.stamp))
        is_shown = track.stamp - track.joints_seen_at < RECENT
        rays = SureRays.of(observations, track.id)
        terms = [_term(window, track.filter.body, is_shown | (track.id is None), rays) for window in windows]
        is_placed = any(_counts(term, track.filter.body)[0] >= _LEAST_PATCHES for term in terms)
        # Other cameras know the distance already, and may see somebody who is hidden from this one.
        if is_placed or not is_shown.any() or len(self._rig.cameras) > 1:
            past.placed_at = track.stamp
        elif track.stamp - past.placed_at > _MISPLACED_SECONDS:
            past.placed_at = track.stamp
            if (moved := _ranged(track.filter.body, windows[0])) is not None:
                track.filter.restart(moved)
        is_exact = is_placed and min(_noise(window, track.filter.body) for window in windows) < _EXACT

        anchors = [] if is_shown.any() else _anchors(track, past, terms)
        past.resting = past.resting if anchors else None
        priors: list[Term] = [AboveFloor(), PROPORTIONS] if is_placed else []

        def review(body: np.ndarray) -> Verdict:
            is_due = track.stamp - track.seen_at > _UNSEEN_SECONDS and _may_hold(track, past)
            is_held = is_due and any(_shows(*pair, body) for pair in zip(terms, windows))
            return Verdict(Presence.SEEN if is_held else Presence.UNSURE, np.zeros(len(JOINTS), bool))

        def all_terms(near: np.ndarray) -> list[Term]:
            outlines = [DepthOutline.of(term, near) for term in terms]
            return [*terms, *outlines, *anchors, *priors]

        return Measurement(all_terms, review, [window.eye for window in windows], is_exact)

    def detect(self, observations: Observations, tracks: Sequence[Track]) -> list[Detection]:
        """A shape alone does not tell a person from a heap of bedding."""
        return []


def with_true_size(detection: Detection, observations: Observations) -> Detection:
    """One view takes everybody to be of the usual size. Depth tells how far away they are, and so how tall."""
    if len(detection.observations.views) > 1:
        return detection
    own = detection.observations.views[0]
    views = [view for view in observations.views if view.camera.name == own.camera.name]
    for window in _windows(replace(observations, views=tuple(views)), None, detection.body):
        if (body := _ranged(detection.body, window)) is not None:
            # A child seemed to stand far off and under the floor, as a figure on a poster does.
            has_landed = _is_on_floor(body) and not _is_on_floor(detection.body)
            with_depth = replace(own, layers=(*own.layers, *window.layers()))
            return replace(
                detection,
                body=body,
                observations=replace(detection.observations, views=(with_depth,)),
                is_proven=detection.is_proven or has_landed,
            )
    return detection


def _windows(observations: Observations, person: int | None, body: np.ndarray) -> list[DepthWindow]:
    """At most one of each view: of those that belong to nobody yet, the one that is centred on the body."""

    def off_centre(window: DepthWindow) -> float:
        cells, _ = window.project(body[None, :3])
        return float(np.abs(cells[0] / window.metres.shape[::-1] - 0.5).max())

    each_view = (depth_windows(view, person) for view in observations.views)
    return [min(own, key=off_centre) if len(own) > 1 else own[0] for own in each_view if own]


def _noise(window: DepthWindow, body: np.ndarray) -> float:
    return depth_noise(float(np.linalg.norm(body[:3] - window.eye)))


def _term(window: DepthWindow, body: np.ndarray, is_shown: np.ndarray, rays: SureRays = NO_RAYS) -> DepthSurface:
    noise = _noise(window, body)
    errors = np.hypot(_MODEL_ERRORS, _NOISE_SHARE * noise)
    reaches = np.where(is_shown[_PATCH_JOINTS], _SHOWN_REACH, _HIDDEN_REACH) + noise
    return DepthSurface(window.metres, window.camera_from_world, window.matrix, errors, reaches, _PATCH_WEIGHT, rays)


def _counts(term: DepthSurface, body: np.ndarray) -> tuple[int, int, int]:
    """How many patches are borne out, seen through, and have a reading at all."""
    gaps, _ = term.gaps(body)
    tolerances = _FITS + term.errors
    return int((np.abs(gaps) < tolerances).sum()), int((gaps > tolerances).sum()), int(np.isfinite(gaps).sum())


def _ranged(body: np.ndarray, window: DepthWindow) -> np.ndarray | None:
    """The body that looks the same from the camera, and is as far as most readings say. None if they say nothing."""
    gaps, depths = _term(window, body, np.ones(len(JOINTS), bool)).gaps(body)
    scales = 1 + (gaps / depths)[np.isfinite(gaps)]
    statures = scales * stature(body)
    agree = np.abs(scales / scales[:, None] - 1) < _SAME_RANGE
    votes = agree.sum(axis=1) * (statures > STATURES[0]) * (statures < STATURES[1])
    if votes.max(initial=0) < max(_LEAST_PATCHES, len(scales) / 3):
        return None
    scale = np.median(scales[agree[votes.argmax()]])
    ranged = body.copy()
    ranged[:3] = window.eye + scale * (body[:3] - window.eye)
    ranged[LENGTHS] *= scale
    ranged[GIRTHS] = stature(ranged) ** _GIRTH_EXPONENT
    return ranged


def _is_on_floor(body: np.ndarray) -> bool:
    return bool(abs(joint_positions(body)[ANKLES, 2].min()) < _ON_FLOOR)


def _anchors(track: Track, past: _Past, terms: Sequence[DepthSurface]) -> list[Term]:
    """Nothing in depth stops a lying body from sliding along itself. So it stays, unless another place fits better."""
    if is_upright(track.filter.body):
        return []

    def borne_out(body: np.ndarray) -> int:
        return sum(_counts(term, body)[0] for term in terms)

    if past.resting is None or borne_out(past.resting) < _STILL_FITS * borne_out(track.filter.body):
        past.resting = track.filter.body.copy()
    return [Positions(JOINT_LINKS, joint_positions(past.resting), _RESTING_ERROR**-2)]


def _may_hold(track: Track, past: _Past) -> bool:
    detected_at = track.joints_seen_at.max()
    if detected_at - past.started_at < _PROVEN_SECONDS:
        return False
    return not is_upright(track.filter.body) or track.stamp - detected_at < _UPRIGHT_HOLD_SECONDS


def _shows(term: DepthSurface, window: DepthWindow, body: np.ndarray) -> bool:
    """Whether the readings are of this body, and not of a floor or a mattress into which it has sunk."""
    borne_out, absent, read = _counts(term, body)
    if borne_out < max(_LEAST_PATCHES, _HOLDING_SHARE * read) or absent > _MOST_ABSENT_SHARE * read:
        return False
    return window.flat_normal(joint_positions(body)) is None

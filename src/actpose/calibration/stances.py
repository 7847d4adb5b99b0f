"""The people in one camera's view, as clues to up and the floor."""

from dataclasses import dataclass, fields

import numpy as np

from actpose.body.rough import rough_keypoints
from actpose.body.vectors import unit
from actpose.calibration.ground import ANKLE_HEIGHT, Clues, Contacts, Levels
from actpose.calibration.tracklets import PAIRS, Tracklets, median, middle
from actpose.calibration.watching import Watch
from actpose.cameras.lens import Lens

PICTURE_UP = np.array([0.0, -1, 0])
BODY_SIZES = (0.55, 1.25)
"""From a small child to a very tall adult, as shares of the usual."""
LEAST_STANDING = 3

_MOST = 120
_FARTHER = 1.15
"""By this factor somebody may be farther than their longest bone in the picture suggests."""
_HIP_HEIGHT, _SEATED_HIP_HEIGHT, _KNEE_HEIGHT = 0.9, 0.55, 0.49
_STRAIGHT_LEGS, _STRAIGHT_THIGHS = 0.65, 0.33
"""Metres from the hips to the ankles and knees along the trunk: four fifths of their length."""
_UPRIGHT = np.cos(np.radians(25))
"""In the picture."""
_SIDEWAYS_LEAN, _FORWARD_LEAN, _TRUNK_LEAN = np.radians([4, 12, 25])
"""Of a body across the line of sight; along it, which the network only guesses; and of a trunk alone."""
_FLOOR_ERROR = 0.055
"""Of the height of the camera above somebody who stands, as a share of it."""
_RESTING_ERROR = 0.2
"""Metres, for those who may be on a chair or a bed."""
_WALK = 1.0
"""Metres. One view misjudges the distance of somebody who keeps still by up to half of this."""
_IN_PLAIN_VIEW = 0.7
"""The least share of a body's length that shows in the picture, for it not to lie along the line of sight."""


@dataclass(frozen=True, eq=False)
class Stances:
    """Each array has a row for each sighting."""

    poses: np.ndarray
    points: np.ndarray
    """(n, 17, 3) in the optical frame, were the person of usual size; NaN where unseen."""
    tracklet: np.ndarray

    @classmethod
    def of(cls, watch: Watch, seen: Tracklets, lens: Lens) -> "Stances":
        """Of the sightings that show a trunk. Of somebody on their side, one hip or shoulder stands for both."""
        is_seen = np.isfinite(seen.pixels[..., 0])
        rows = np.flatnonzero(is_seen[:, PAIRS["hip"]].any(axis=1) & is_seen[:, PAIRS["shoulder"]].any(axis=1))
        rows = rows[:: len(rows) // _MOST + 1]
        poses = [watch.cameras[frame].world_from_camera for frame in np.searchsorted(watch.times, seen.times[rows])]
        points = np.empty((len(rows), 17, 3))
        for index, row in enumerate(rows):
            depths = seen.depths[row] if np.isfinite(seen.depths[row]).all() else None
            points[index] = rough_keypoints(np.zeros(3), lens.rays(seen.pixels[row]), seen.confidence[row], depths)
        for pair in (PAIRS["hip"], PAIRS["shoulder"]):
            points[:, pair] = np.where(np.isnan(points[:, pair]), points[:, pair[::-1]], points[:, pair])
        # Foreshortening only ever shrinks a bone, so the longest in the picture limits the distance.
        ranges = np.linalg.norm(middle(points, "hip"), axis=1)
        points *= np.minimum(_FARTHER * lens.focal / seen.scales[rows] / ranges, 1)[:, None, None]
        stances = cls(np.reshape(poses, (-1, 4, 4)), points, seen.tracklet[rows])
        return stances[np.isfinite(stances.trunks[:, 0])]

    def __getitem__(self, chosen: np.ndarray | slice) -> "Stances":
        return Stances(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.poses)

    @property
    def trunks(self) -> np.ndarray:
        return unit(middle(self.points, "shoulder") - middle(self.points, "hip"))

    @property
    def axes(self) -> np.ndarray:
        """From the ankles to the neck."""
        return unit(middle(self.points, "shoulder") - middle(self.points, "ankle"))

    @property
    def is_straight(self) -> np.ndarray:
        legs = middle(self.points, "hip") - middle(self.points, "ankle")
        return (legs * self.trunks).sum(axis=1) > _STRAIGHT_LEGS

    @property
    def thigh_drops(self) -> np.ndarray:
        """Metres from the hips to the knees, along the trunk."""
        return ((middle(self.points, "hip") - middle(self.points, "knee")) * self.trunks).sum(axis=1)

    def ups(self, world_up: np.ndarray) -> np.ndarray:
        return world_up @ self.poses[:, :3, :3]

    def in_world(self, directions: np.ndarray) -> np.ndarray:
        return np.einsum("nij,nj->ni", self.poses[:, :3, :3], directions)

    def walking(self) -> "Stances":
        """Those of people who are straight and get somewhere. Nobody does that lying down."""
        straight = self[self.is_straight]
        places = straight.in_world(middle(straight.points, "ankle")) + straight.poses[:, :3, 3]
        walks = np.zeros(len(straight), bool)
        for tracklet in np.unique(straight.tracklet):
            own = straight.tracklet == tracklet
            walks[own] = np.linalg.norm(np.subtract(*np.percentile(places[own], [10, 90], axis=0))) > _WALK
        return straight[walks]

    def picture_up(self) -> np.ndarray:
        """Which side of the picture is up. Somebody who lies must not pass for a camera on its side."""
        sides = np.array([PICTURE_UP, -PICTURE_UP, (1, 0, 0), (-1, 0, 0)])
        straight = self[self.is_straight]
        shown = (straight.axes @ sides.T > _IN_PLAIN_VIEW).sum(axis=0)
        walked = (self.walking().axes @ sides.T > _IN_PLAIN_VIEW).sum(axis=0)
        votes = np.where([True, True, False, False], shown, walked)
        is_clear = votes.max() >= max(LEAST_STANDING, 0.2 * len(self)) and votes.max() > 3 * votes[0]
        return sides[votes.argmax() if is_clear else 0]

    def is_upright(self, world_up: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """As the picture shows them, which is all that is sure before the camera's pitch is known."""
        sights = unit(middle(self.points, "hip"))
        across = [own - sights * (own * sights).sum(axis=1, keepdims=True) for own in (axes, self.ups(world_up))]
        shows = np.linalg.norm(across[0], axis=1) > _IN_PLAIN_VIEW * np.linalg.norm(across[1], axis=1)
        return shows & ((unit(across[0]) * unit(across[1])).sum(axis=1) > _UPRIGHT)

    def standing(self, world_up: np.ndarray) -> "Stances":
        """Also where something hides their feet."""
        has_feet = np.isfinite(self.axes[:, 0])
        on_knees = (self.thigh_drops > _STRAIGHT_THIGHS) & self.is_upright(world_up, self.trunks)
        return self[np.where(has_feet, self.is_straight & self.is_upright(world_up, self.axes), on_knees)]

    def clues(self, world_up: np.ndarray) -> Clues:
        """With up about in this direction. Those who stand are on the floor; others serve only if nobody does."""
        if len(standing := self.standing(world_up)) >= LEAST_STANDING:
            return standing._standing_clues(world_up)
        upright = self[self.is_upright(world_up, self.trunks)]
        levels = [Levels.across(upright.poses, upright.trunks, np.full(len(upright), _TRUNK_LEAN), 1)]
        has_feet = np.isfinite(self.points[:, PAIRS["ankle"], 0]).any(axis=1)
        is_level = np.abs((self.trunks * self.ups(world_up)).sum(axis=1)) < 0.5
        if len(low := self[has_feet | is_level]) >= min(LEAST_STANDING, len(self)) or not len(upright):
            points, clearance, necks = low.points, ANKLE_HEIGHT, np.full((len(low), 3), np.nan)
        elif median(upright.thigh_drops) < _STRAIGHT_THIGHS / 2:
            low, clearance = upright, _SEATED_HIP_HEIGHT
            points, necks = middle(low.points, "hip")[:, None], np.full((len(low), 3), np.nan)
        else:
            low, clearance = upright, _HIP_HEIGHT
            points, necks = middle(low.points, "hip")[:, None], middle(low.points, "shoulder")
        spreads = np.full(len(low), _RESTING_ERROR)
        return Clues(levels, Contacts(low.poses, points, np.full(len(low), clearance), necks, spreads, stand=False))

    def _standing_clues(self, world_up: np.ndarray) -> Clues:
        necks, ankles = middle(self.points, "shoulder"), middle(self.points, "ankle")
        has_feet = np.isfinite(ankles[:, 0])
        lowest = np.where(has_feet[:, None], ankles, middle(self.points, "knee"))
        sideways = unit(np.cross(necks, lowest))
        forward = np.cross(sideways, unit(necks - lowest))
        levels = [
            Levels(self.poses, directions, np.full(len(self), lean), 2)
            for directions, lean in ((sideways, _SIDEWAYS_LEAN), (forward, _FORWARD_LEAN))
        ]
        drop = max(-np.median((lowest * self.ups(world_up)).sum(axis=1)), 1.0)
        spreads = _FLOOR_ERROR * drop * np.where(has_feet, 1.0, 1.5)
        clearances = np.where(has_feet, ANKLE_HEIGHT, _KNEE_HEIGHT)
        return Clues(levels, Contacts(self.poses, lowest[:, None], clearances, necks, spreads, stand=True))

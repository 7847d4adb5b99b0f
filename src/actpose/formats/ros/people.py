"""The topic `people`, which joins what the tracker and the recogniser know, and the TF frames of the rays."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from scipy.spatial.transform import Rotation

from actpose.body.joints import PELVIS
from actpose.formats.ros.messages import Build, geometry, time_message, transform_message
from actpose.records import FACE, GESTURE, NO_GESTURE, POINT, POSTURE, UNKNOWN, Action, Actions, People, Ray

RAY_FRAMES = {FACE: "facing", POINT: "pointing"}
"""Not `face_` or `gaze_`, which REP-155 keeps for a tracker of faces."""
_SEEN, _PREDICTED = 0, 1
_MOST_FORMER_IDS = 8
"""Of one person. A client has long since replaced an older one."""
_MOST_REMEMBERED = 1000


class FormerIds:
    """The ids that people had before they were recognised.

    They are repeated in every message, so that a client which misses one still learns of the change.
    """

    def __init__(self) -> None:
        self._by_person: dict[int, tuple[int, ...]] = {}

    def update(self, people: People) -> Mapping[int, Sequence[int]]:
        for young, old in people.merged.items():
            ids = (*self._by_person.pop(old, ()), *self._by_person.pop(young, ()), young)
            self._by_person[old] = tuple(dict.fromkeys(ids))[-_MOST_FORMER_IDS:]
        while len(self._by_person) > _MOST_REMEMBERED:
            del self._by_person[next(iter(self._by_person))]
        return self._by_person


def tracks_message(build: Build, header: Any, people: People, former_ids: Mapping[int, Sequence[int]]) -> Any:
    tracks = [
        build(
            "actpose_ros/msg/Track",
            id=int(skeleton.person),
            former_ids=[int(each) for each in former_ids.get(skeleton.person, ())],
            predicted=bool(skeleton.predicted),
            covariance=skeleton.covariance.ravel().tolist(),
        )
        for skeleton in people.skeletons
    ]
    return build("actpose_ros/msg/TrackArray", header=header, tracks=tracks)


def tiers_of(actions: Actions) -> dict[str, tuple[Action, ...]]:
    """Always with postures and gestures. The labels of a model that has no tiers count as postures."""
    return {POSTURE: () if actions.tiers else actions.actions, GESTURE: ()} | actions.tiers


def tier_topic(tier: str) -> str:
    """A tier that a user has taught may have any name."""
    in_ascii = tier.encode("ascii", "backslashreplace").decode()
    plain = re.sub(r"[^A-Za-z0-9]+", "_", in_ascii).strip("_")
    return f"{tier}s" if tier in (POSTURE, GESTURE) else f"actions/tier_{plain}"


def labels_of(actions: Actions, person: int) -> tuple[Action, Action]:
    """The person's posture and gesture."""
    tiers = tiers_of(actions)

    def label(tier: str, lacking: str) -> Action:
        own = (action for action in tiers[tier] if action.person == person)
        return next(own, Action(person, lacking, 0.0, {}, actions.stamp))

    return label(POSTURE, UNKNOWN), label(GESTURE, NO_GESTURE)


def people_message(
    build: Build,
    header: Any,
    people: People,
    actions: Actions,
    bodies: Mapping[int, str],
    former_ids: Mapping[int, Sequence[int]],
) -> Any:
    rays = {(ray.person, ray.kind): ray for ray in actions.rays}
    entries = []
    for skeleton in people.skeletons:
        person = skeleton.person
        posture, gesture = labels_of(actions, person)
        entry = build(
            "actpose_ros/msg/Person",
            id=int(person),
            former_ids=[int(each) for each in former_ids.get(person, ())],
            body=bodies.get(person, ""),
            state=_PREDICTED if skeleton.predicted else _SEEN,
            position=geometry(build, "Point", skeleton.positions[PELVIS].tolist()),
            covariance=skeleton.covariance.ravel().tolist(),
            velocity=geometry(build, "Vector3", skeleton.velocities[PELVIS].tolist()),
            posture=posture.label,
            posture_confidence=float(posture.confidence),
            posture_start=time_message(build, posture.start),
            gesture=gesture.label,
            gesture_side=gesture.side,
            gesture_confidence=float(gesture.confidence),
            gesture_start=time_message(build, gesture.start),
            face=_ray_message(build, rays.get((person, FACE))),
            point=_ray_message(build, rays.get((person, POINT))),
        )
        entries.append(entry)
    return build("actpose_ros/msg/PersonArray", header=header, people=entries)


def _ray_message(build: Build, ray: Ray | None) -> Any:
    if ray is None:
        return build("actpose_ros/msg/Ray", valid=False)
    origin = geometry(build, "Point", ray.origin.tolist())
    direction = geometry(build, "Vector3", ray.direction.tolist())
    return build("actpose_ros/msg/Ray", valid=True, origin=origin, direction=direction)


def ray_transforms(build: Build, header: Any, actions: Actions, bodies: Mapping[int, str]) -> list[Any]:
    """A frame at each ray's origin, with x along the ray and y level."""
    transforms = []
    for ray in actions.rays:
        if body := bodies.get(ray.person):
            x, y, z = ray.direction.tolist()
            yaw, pitch = math.atan2(y, x), math.atan2(-z, math.hypot(x, y))
            xyzw = Rotation.from_euler("ZY", [yaw, pitch]).as_quat().tolist()
            frame = f"{RAY_FRAMES[ray.kind]}_{body}"
            transforms.append(transform_message(build, header, frame, ray.origin.tolist(), xyzw))
    return transforms

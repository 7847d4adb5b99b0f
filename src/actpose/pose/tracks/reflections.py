"""Somebody's image in a wall mirror, which several cameras or a depth camera see as a solid person behind the wall."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from actpose.body.joints import JOINTS, mirrored
from actpose.pose.tracks.track import Track

_TWINS = mirrored(JOINTS)
_LIKENESS = 0.06
"""Metres by which the joints of an image may be off, on average, while it proves a mirror."""
_KNOWN_LIKENESS = 0.2
"""The same in a mirror that is known."""
_MOVEMENT = 0.4
"""Metres that a joint must go with its image. Two people who talk also stand like mirror images, but do not move so."""
_MOST_MIRRORS = 16


class Reflections:
    def __init__(self) -> None:
        self._mirrors: deque[np.ndarray] = deque(maxlen=_MOST_MIRRORS)
        """Upright planes: the normal, which points into the room, and the offset along it."""
        self._suspects: dict[tuple[Track, Track], np.ndarray] = {}
        """For each original and image, the original's joints when the likeness began."""

    def among(self, tracks: Sequence[Track], eyes: np.ndarray) -> list[Track]:
        """The tracks that are images of others. `eyes` are the cameras' centres (n, 3)."""
        if len(tracks) < 2:
            self._suspects = {}
            return []
        joints = np.array([track.joints for track in tracks])
        images: set[int] = set()
        for mirror in self._mirrors:
            is_behind = joints[:, 0] @ mirror[:3] < mirror[3]
            if is_behind.any() and (eyes @ mirror[:3] > mirror[3]).all():
                is_alike = _misfits(joints, np.tile(mirror, (len(joints), len(joints), 1))) < _KNOWN_LIKENESS
                images.update(np.flatnonzero(is_behind & is_alike[~is_behind].any(axis=0)).tolist())

        planes = _planes_between(joints.mean(axis=1))
        has_all_eyes = (planes[..., :3] @ eyes.T > planes[..., 3:]).all(axis=-1)
        earlier, self._suspects = self._suspects, {}
        for original, image in np.argwhere(has_all_eyes & (_misfits(joints, planes) < _LIKENESS)).tolist():
            pair = tracks[original], tracks[image]
            start = self._suspects[pair] = earlier.get(pair, joints[original])
            if image not in images and np.linalg.norm(joints[original] - start, axis=1).max() > _MOVEMENT:
                self._mirrors.append(planes[original, image])
                images.add(image)
        return [tracks[index] for index in sorted(images)]


def _planes_between(centres: np.ndarray) -> np.ndarray:
    """(originals, images, 4). Between somebody and themselves, all is zero."""
    normals = (centres[:, None] - centres) * (1, 1, 0)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-9
    offsets = (normals * (centres[:, None] + centres) / 2).sum(axis=-1, keepdims=True)
    return np.concatenate([normals, offsets], axis=-1)


def _misfits(joints: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """(originals, images) mean metres from each original's reflection in their plane to the image."""
    normals, offsets, originals = planes[:, :, None, :3], planes[:, :, None, 3:], joints[:, None, _TWINS]
    heights = (originals * normals).sum(axis=-1, keepdims=True) - offsets
    return np.linalg.norm(originals - 2 * heights * normals - joints, axis=-1).mean(axis=-1)

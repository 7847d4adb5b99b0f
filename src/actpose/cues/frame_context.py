"""One frame while stage 1 works on it."""

from dataclasses import dataclass, field, replace

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.projected import ProjectedTrack, match
from actpose.records import Picture, Sighting, View

_HIDDEN_TRUST = 0.5
_PLAIN_TO_SEE = 0.75


@dataclass(eq=False)
class FrameContext:
    camera: Camera
    picture: Picture | None
    expected: list[ProjectedTrack]
    """The tracked people, as they should appear."""
    sightings: list[Sighting] = field(default_factory=list)
    """Their `person` is who was looked for, if anybody."""
    missed: list[int] = field(default_factory=list)
    candidates: list[ProjectedTrack] = field(default_factory=list)
    """Whom the search has found here in this frame."""

    @property
    def known(self) -> list[ProjectedTrack]:
        """Those whom the search need not find. Somebody who was missed may be anywhere."""
        return [track for track in self.expected if track.person not in self.missed] + self.candidates

    def rgb(self) -> np.ndarray:
        assert self.picture
        return self.picture.rgb()

    def luma(self) -> np.ndarray:
        assert self.picture
        return self.picture.luma()

    def view(self, occluders: np.ndarray | None) -> View:
        """With each sighting's id, and less trust in the keypoints that somebody or something hides."""
        named = [
            replace(one, person=None, confidence=one.confidence * self._in_front(one, occluders))
            for one in self.sightings
        ]
        for index, track in match(named, self.expected).items():
            confidence = named[index].confidence * np.where(track.hidden_keypoints, _HIDDEN_TRUST, 1.0)
            named[index] = replace(named[index], person=track.person, confidence=confidence)
        # A look at one person that matches nobody has strayed onto another, who was seen already.
        kept = [new for new, old in zip(named, self.sightings) if new.person is not None or old.person is None]
        seen = {sighting.person for sighting in kept}
        sought = self.missed + [sighting.person for sighting in self.sightings if sighting.person is not None]
        return View(self.camera, tuple(kept), tuple(person for person in sought if person not in seen))

    def _in_front(self, sighting: Sighting, occluders: np.ndarray | None) -> np.ndarray | float:
        """A mask has no depth, so a keypoint on it counts as behind unless the detector is sure of it."""
        if occluders is None:
            return 1.0
        columns, rows = np.nan_to_num(sighting.keypoints).clip(0, np.array(occluders.shape[::-1]) - 1).astype(int).T
        return np.where(occluders[rows, columns] & (sighting.confidence < _PLAIN_TO_SEE), _HIDDEN_TRUST, 1.0)

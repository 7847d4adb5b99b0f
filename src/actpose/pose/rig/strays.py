"""A camera that was knocked hard misses the people whom the others see, and sees people where they see nobody."""

import math

from actpose.records import Observations, View

_MEMORY = 1.5
_FADING = 3.0
LOST = 6.0
"""The search meets somebody who moves more often than this in _FADING seconds, and a poster less often."""


class Strays:
    def __init__(self) -> None:
        self._seen: dict[tuple[str, int | None], float] = {}
        self._missed: dict[tuple[str, int | None], float] = {}
        self._counts: dict[str, float] = {}
        self._stamp = 0.0

    def count(self, observations: Observations) -> dict[str, float]:
        """For each camera, the recent frames in which it did both."""
        stamp, views = observations.stamp, observations.views
        # Only sightings clear a camera, since nothing speaks against it while people keep still.
        kept = math.exp((self._stamp - stamp) / _FADING)
        self._counts = {name: count if count > LOST else count * kept for name, count in self._counts.items()}
        self._seen, self._missed = (
            {key: time for key, time in looks.items() if stamp - time < _MEMORY} for looks in (self._seen, self._missed)
        )
        self._seen |= {(view.camera.name, one.person): stamp for view in views for one in view.sightings}
        self._missed |= {(view.camera.name, person): stamp for view in views for person in view.missed}
        self._stamp = stamp
        for view in views:
            count = self._counts.get(view.camera.name, 0.0) + self._evidence(view)
            self._counts[view.camera.name] = min(max(count, 0.0), 3 * LOST)
        return self._counts

    def _evidence(self, view: View) -> int:
        name = view.camera.name

        def others(looks: dict[tuple[str, int | None], float], person: int | None) -> int:
            return sum(camera != name and own == person for camera, own in looks)

        people = [sighting.person for sighting in view.sightings]
        if any(one is not None and (others(self._seen, one) or others(self._missed, one) < 2) for one in people):
            return -1
        return bool(people) and any(camera == name and others(self._seen, one) >= 2 for camera, one in self._missed)

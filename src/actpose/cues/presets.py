"""The cue of stage 1 that a preset chooses."""

from typing import Protocol

from actpose.records import FrameSet, Observations, People, Site
from actpose.settings import Settings


class Cue(Protocol):
    def observe(self, frames: FrameSet, people: People) -> Observations:
        """A view for each frame. `people` is stage 3's latest output, which may be a few frames old."""

    def reset(self) -> None:
        """Forget what belongs to one pass of a recording."""


def make_cue(settings: Settings, site: Site, appearance: bool = False) -> Cue:
    """Each is imported only when chosen, so that the papers' presets never load the network."""
    if settings.cues.kind == "silhouettes":
        from actpose.cues.silhouettes import SilhouetteCue

        return SilhouetteCue(settings, site, appearance)
    if settings.cues.kind == "components":
        from actpose.cues.components.cue import ComponentCue

        return ComponentCue(site)
    from actpose.cues.keypoints import KeypointCue

    return KeypointCue(settings, site)

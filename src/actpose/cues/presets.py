"""The cues of stage 1 that a preset chooses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from actpose.cues.clothes import ClothesCue
from actpose.cues.depth import DepthCue
from actpose.cues.screening import Screening
from actpose.cues.troubles import Troubles
from actpose.records import Frame, FrameSet, Layer, Observations, People, Site, View
from actpose.settings import Settings


class Cue(Protocol):
    def observe(self, frames: FrameSet, people: People) -> Observations:
        """A view for each frame. `people` is stage 3's latest output, which may be a few frames old."""

    def reset(self) -> None:
        """Forget what belongs to one pass of a recording."""


class LayerCue(Protocol):
    """A cue that can join any other."""

    def layers(self, frame: Frame, view: View, people: People) -> Sequence[Layer]:
        """`view` is what the other cues made of the frame."""

    def reset(self) -> None: ...


class Combined:
    def __init__(self, main: Cue, screening: Screening, further: Sequence[LayerCue]) -> None:
        self.main, self.screening, self.further = main, screening, further
        self._troubles = Troubles()

    def observe(self, frames: FrameSet, people: People) -> Observations:
        observations = self.main.observe(frames, people)
        views = []
        for frame, view in zip(frames.frames, observations.views):
            view = self.screening.screened(frame, view)
            for cue in self.further:
                if layers := cue.layers(frame, view, people):
                    view = replace(view, layers=(*view.layers, *layers))
            if not (people.skeletons or view.sightings) and (trouble := self._troubles.of(frame)):
                view = replace(view, trouble=trouble)
            views.append(view)
        return replace(observations, views=tuple(views))

    def reset(self) -> None:
        self.main.reset()
        for cue in self.further:
            cue.reset()


def make_cue(settings: Settings, site: Site, appearance: bool = False) -> Combined:
    further: list[LayerCue] = []
    if settings.cues.kind == "keypoints":
        further = [DepthCue(), ClothesCue()] if settings.pose.memory else [DepthCue()]
    return Combined(_main_cue(settings, site, appearance), Screening(site), further)


def _main_cue(settings: Settings, site: Site, appearance: bool) -> Cue:
    """Each is imported only when chosen, so that the papers' presets never load the network."""
    if settings.cues.kind == "silhouettes":
        from actpose.cues.silhouettes import SilhouetteCue

        return SilhouetteCue(settings, site, appearance)
    if settings.cues.kind == "components":
        from actpose.cues.components.cue import ComponentCue

        return ComponentCue(site)
    from actpose.cues.keypoints import KeypointCue

    return KeypointCue(settings, site)

"""The four stages in order."""

from collections.abc import Callable
from dataclasses import dataclass

from actpose.actions.stages import Actions2D, Actions3D, uses_appearance
from actpose.cues.presets import make_cue
from actpose.pose.estimator import PoseEstimator
from actpose.records import Actions, FrameSet, Model, Observations, People, Site
from actpose.settings import Settings


@dataclass(frozen=True)
class Step:
    """What each stage made of one set of frames."""

    observations: Observations
    actions_2d: Actions
    people: People
    actions: Actions


class Pipeline:
    def __init__(self, model: Model, settings: Settings, site: Site | None = None) -> None:
        self.settings = settings
        self.cue = make_cue(settings, site or Site(), uses_appearance(model, settings))
        self.actions_2d = Actions2D(model, settings)
        self.estimator = PoseEstimator(model, settings)
        self.actions_3d = Actions3D(model, settings)
        self._people, self._actions = People(0.0), Actions(0.0)
        self.known_actions: Callable[[People], Actions] | None = None
        """In a second pass, they replace the beliefs of stages 2 and 4 as the prior."""

    def forget_people(self) -> None:
        """Their ids are not used again."""
        self.cue.reset()
        self.estimator.reset()
        self._people = People(self._people.stamp)

    def step(self, frames: FrameSet) -> Step:
        observations = self.cue.observe(frames, self._people)
        actions_2d = self.actions_2d.step(observations)
        beliefs = (self.known_actions(self._people),) if self.known_actions else (actions_2d, self._actions)
        self._people = self.estimator.step(observations, beliefs)
        self._actions = self.actions_3d.step(self._people)
        return Step(observations, actions_2d, self._people, self._actions)

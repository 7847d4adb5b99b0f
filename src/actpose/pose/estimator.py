"""Stage 3. Each person's pose is the minimum of a sum of cost terms."""

from collections.abc import Sequence

import numpy as np

from actpose.pose.manifolds import from_arrays
from actpose.pose.measurements.model import Detection
from actpose.pose.postures import PostureLibrary
from actpose.pose.presets import PRESETS, Preset
from actpose.pose.problem import Presence, Problem, Verdict
from actpose.pose.rig.health import Rig, ViewHealth
from actpose.pose.tracks.history import History
from actpose.pose.tracks.roster import Roster
from actpose.pose.tracks.track import Track
from actpose.records import Actions, Model, Observations, People
from actpose.settings import Settings

_UNIFORM_SHARE = 0.1
"""Of the action prior, since a manifold with no particles can never win."""


class PoseEstimator:
    def __init__(self, model: Model, settings: Settings, first_id: int = 0, preset: Preset | None = None) -> None:
        self._settings, self._preset = settings, preset or PRESETS[settings.cues.kind]
        uses_manifolds = settings.pose.prior != "none" and model.manifolds
        self._actions, manifolds = from_arrays(model.manifolds) if uses_manifolds else ([], None)
        self._library = PostureLibrary(manifolds)
        self.roster = Roster(settings.pose, first_id)
        self.history: History | None = None
        """Set it before the first frame, to revise the result afterwards."""
        self._candidates = 0
        self.reset()

    @property
    def view_health(self) -> dict[str, ViewHealth]:
        return self._rig.health

    def reset(self) -> None:
        """Forget everybody. Their ids are not used again."""
        self.roster.clear()
        self._rig = Rig()
        self._models = [make(self._settings, self._rig) for make in self._preset.models]

    def step(self, observations: Observations, beliefs: Sequence[Actions] = ()) -> People:
        """`beliefs` are the latest outputs of stages 2 and 4. Stamps may repeat, but never go back."""
        roster = self.roster
        self._rig.update(observations)
        observations = roster.begin(observations)
        for track in roster.active:
            track.predict(observations.stamp)
        for track in roster.active:
            self._fit(track, observations, [other for other in roster.active if other is not track], beliefs)
        roster.expire()

        for model in self._models:
            for detection in model.detect(observations, roster.active):
                self._try_to_start(self._preset.refined(detection, observations))
        merged = roster.end(observations, self._rig.cameras)
        if self.history:
            self.history.end_all_but(roster.active)
        return People(observations.stamp, tuple(track.skeleton() for track in roster.active), merged)

    def _fit(
        self, track: Track, observations: Observations, others: Sequence[Track], beliefs: Sequence[Actions] = ()
    ) -> Presence:
        measurements = [found for model in self._models if (found := model.measure(track, observations, others))]
        if not measurements:
            return Presence.UNSURE
        problem = Problem(
            measurements,
            self._preset.priors,
            self._library,
            self._action_prior(track, beliefs),
            stamp=track.stamp,
            seconds=track.stamp - track.fitted_at,
            prediction=track.filter.belief(),
            velocity=track.filter.joint_velocities[0],
            is_fresh=track.solution is None,
            people=1 if track.id is None else 1 + len(others),
        )
        solution = track.solver.solve(problem, track.solution)

        presences, joints = zip(*(measurement.review(solution.posterior.mean) for measurement in measurements))
        verdict = Verdict(max(presences), np.any(joints, axis=0))
        if verdict.presence > Presence.CONTRADICTED:
            track.update(problem.prediction, solution, verdict)
            if self.history:
                self.history.add(track, problem, solution)
        return verdict.presence

    def _try_to_start(self, detection: Detection) -> None:
        """Somebody who was lost just there needs less proof."""
        roster, observations = self.roster, detection.observations
        earlier = roster.returning(detection)
        if not earlier and (not detection.is_proven or roster.is_taken(detection)):
            return
        solver = self._preset.solver(self._settings, self._candidates)
        self._candidates += 1
        candidate = Track(detection.body, observations.stamp, solver, earlier)
        presence = self._fit(candidate, observations, [track for track in roster.active if track is not earlier])
        if presence >= (Presence.LIKELY if earlier else Presence.CERTAIN):
            roster.start(candidate, earlier, self._rig.cameras)

    def _action_prior(self, track: Track, beliefs: Sequence[Actions]) -> np.ndarray:
        prior = np.full(len(self._actions), _UNIFORM_SHARE / max(len(self._actions), 1))
        if self._settings.pose.prior == "action":
            for action in (action for belief in beliefs for action in belief.actions if action.person == track.id):
                prior += [action.scores.get(name, 0.0) for name in self._actions]
        return prior

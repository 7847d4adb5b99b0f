"""Hindsight, for solvers that can do better once they have seen the later frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from actpose.pose.problem import Problem, Solution
from actpose.pose.tracks.track import Track
from actpose.records import Motion

_TIME_ROUNDING = 1e-4
"""Seconds to which a take stores its times."""


@runtime_checkable
class Smoother(Protocol):
    def remember(self, problem: Problem, solution: Solution) -> None: ...

    def sweep_back(self) -> None:
        """Use up what was remembered, which frees its memory."""

    def trajectory(self) -> tuple[np.ndarray, np.ndarray]: ...


class History:
    def __init__(self) -> None:
        self._ongoing: dict[Track, Smoother] = {}
        self._ended: list[tuple[int | None, Smoother]] = []

    def add(self, track: Track, problem: Problem, solution: Solution) -> None:
        if isinstance(track.solver, Smoother):
            self._ongoing[track] = track.solver
            track.solver.remember(problem, solution)

    def end_all_but(self, tracks: Sequence[Track]) -> None:
        for track in [track for track in self._ongoing if track not in tracks]:
            smoother = self._ongoing.pop(track)
            if track.id is not None:
                smoother.sweep_back()
                self._ended.append((track.id, smoother))

    def revised(self, person: int, motion: Motion) -> Motion:
        """What was reported of this person, with hindsight. Call it after the last frame."""
        self.end_all_but([])
        positions = motion.positions.copy()
        for stamps, joints in (smoother.trajectory() for owner, smoother in self._ended if owner == person):
            frames = np.searchsorted(motion.times, stamps - _TIME_ROUNDING).clip(max=len(positions) - 1)
            was_reported = np.abs(motion.times[frames] - stamps) < _TIME_ROUNDING
            positions[frames[was_reported]] = joints[was_reported]
        return replace(motion, positions=positions)

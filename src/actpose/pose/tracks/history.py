"""What each track has seen, for a better result once the later frames are known."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable
from weakref import WeakKeyDictionary

import numpy as np

from actpose.pose.hindsight.whole import TIME_ROUNDING, PersonMotion, refitted
from actpose.pose.problem import Problem, Solution
from actpose.pose.tracks.track import Track
from actpose.records import Motion


@runtime_checkable
class Smoother(Protocol):
    """A solver with hindsight of its own."""

    def remember(self, problem: Problem, solution: Solution) -> None: ...

    def sweep_back(self) -> None:
        """Use up what was remembered, which frees its memory."""

    def trajectory(self) -> tuple[np.ndarray, np.ndarray]: ...


class History:
    def __init__(self) -> None:
        self._ongoing: dict[Track, Smoother] = {}
        self._ended: list[tuple[int | None, Smoother]] = []
        self._newest: list[tuple[Track, Problem, Solution]] = []
        """This frame's fits. They wait, since a candidate gets its id afterwards."""
        self._first_ids: WeakKeyDictionary[Track, int] = WeakKeyDictionary()
        self._people: defaultdict[int, PersonMotion] = defaultdict(PersonMotion)
        self._present: set[PersonMotion] = set()
        self._other_ids: defaultdict[int, set[int]] = defaultdict(set)
        """Those under which somebody went until they were recognised."""

    def add(self, track: Track, problem: Problem, solution: Solution) -> None:
        """After the track has been updated with the solution."""
        if isinstance(track.solver, Smoother):
            self._ongoing[track] = track.solver
            track.solver.remember(problem, solution)
        elif solution.is_local and track.solution:
            self._newest.append((track, problem, track.solution))

    def end_all_but(self, tracks: Sequence[Track]) -> None:
        """Call it after each frame."""
        for track in [track for track in self._ongoing if track not in tracks]:
            smoother = self._ongoing.pop(track)
            if track.id is not None:
                smoother.sweep_back()
                self._ended.append((track.id, smoother))

        for track, problem, solution in self._newest:
            if track in tracks and track.id is not None:
                self._people[track.id].remember(problem, solution)
                self._present.add(self._people[track.id])
                self._other_ids[track.id].add(self._first_ids.setdefault(track, track.id))
        self._newest = []
        if tracks:
            self._present = {person for person in self._present if not person.end_if_absent(tracks[0].stamp)}

    def revised(self, person: int, motion: Motion) -> Motion:
        """What was reported of this person, with hindsight. Call it after the last frame."""
        self.end_all_but([])
        parts = [self._people[each] for each in sorted({person, *self._other_ids[person]})]
        for part in parts:
            part.end_if_absent(np.inf)
        positions = refitted(motion, parts)
        for stamps, joints in (smoother.trajectory() for owner, smoother in self._ended if owner == person):
            frames = np.searchsorted(motion.times, stamps - TIME_ROUNDING).clip(max=len(positions) - 1)
            was_reported = np.abs(motion.times[frames] - stamps) < TIME_ROUNDING
            positions[frames[was_reported]] = joints[was_reported]
        return replace(motion, positions=positions)

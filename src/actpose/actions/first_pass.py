"""Closing the loop, as in section 6.5 of Yao et al.: the 3D actions of one pass are the prior of the next."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from actpose.actions.takes import reports
from actpose.records import Action, Actions, Model, Motion, People
from actpose.settings import Settings

_SAME_PERSON = 0.5
"""Metres between pelvises. People are matched by place, since the passes may number them differently."""


class FirstPass:
    def __init__(self, motions: dict[int, Motion], model: Model, settings: Settings) -> None:
        self._motions = motions
        self._reports: dict[int, list[tuple[float, Action]]] = defaultdict(list)
        if self._motions:
            for report in reports(self._motions, model, settings, smooth=True):
                self._keep(report)
        self._stamps = {person: np.array([stamp for stamp, _ in own]) for person, own in self._reports.items()}

    def actions_of(self, people: People) -> Actions:
        """What each of them was found to be doing at that moment, with hindsight."""
        actions = []
        for person, stamps in self._stamps.items():
            motion = self._motions[person]
            if motion.times[0] <= people.stamp <= motion.times[-1]:
                pelvis = motion.positions[motion.times.searchsorted(people.stamp), 0]
                action = self._reports[person][stamps[:-1].searchsorted(people.stamp)][1]
                near = (one for one in people.skeletons if np.linalg.norm(one.positions[0] - pelvis) < _SAME_PERSON)
                actions += [replace(action, person=one.person) for one in near]
        return Actions(people.stamp, tuple(actions))

    def _keep(self, report: Actions) -> None:
        for action in report.actions:
            self._reports[action.person].append((report.stamp, action))

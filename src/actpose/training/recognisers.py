"""Training the recognisers of stages 2 and 4 from examples."""

from collections.abc import Collection

import numpy as np

from actpose.actions.forest import MISSING
from actpose.actions.recogniser import Recogniser
from actpose.actions.relations import KINDS
from actpose.body.joints import JOINTS
from actpose.records import UNKNOWN
from actpose.settings.actions import TrainingSettings
from actpose.training.examples import Example
from actpose.training.features import WINDOWS_2D, WINDOWS_3D, draw_relations
from actpose.training.samples import Sampler
from actpose.training.trees import grow_forest

_RELATIONS = 192
_FLAT_RELATIONS = 96
_FLAT_KINDS = ("distance", "normal_plane", "normal_plane", "velocity")
_USUAL_SAMPLES = (2400, 8000)
"""Samples of each class: three for each labelled tick, within these bounds."""
_LIMIT_SAMPLES = 600
_UNUSUAL = 0.005
"""Share of a class's samples that lie beyond each limit of its usual responses."""


class Lesson:
    """Samples drawn once, from which recognisers are grown with all the examples or with some."""

    def __init__(
        self, examples: list[Example], handed: Collection[str], settings: TrainingSettings, flat: bool
    ) -> None:
        self._examples, self._rng = examples, np.random.default_rng(settings.seed)
        self._classes = (*sorted({example.action for example in examples} - {UNKNOWN}), UNKNOWN)
        given = np.any([np.isfinite(example.poses[..., 0]).any(axis=0) for example in examples], axis=0)
        self._joints = tuple(joint for joint, known in zip(JOINTS, given) if known)
        kinds = _FLAT_KINDS if flat else KINDS if settings.relations == "all" else (settings.relations,)
        relations = draw_relations(self._joints, kinds, _FLAT_RELATIONS if flat else _RELATIONS, flat, self._rng)
        self._sampler = Sampler(relations, WINDOWS_2D if flat else WINDOWS_3D, flat, handed, self._rng)
        ticks = sum(example.end - example.first for example in examples) / len(self._classes)
        each = settings.samples or int(np.clip(3 * ticks, *_USUAL_SAMPLES))
        self._samples, self._sources = self._sampler.draw(examples, self._classes, each // 2 if flat else each)

    def grow(self, trees: int, without: Collection[Example] = ()) -> Recogniser:
        """A recogniser that has not seen the examples in `without`."""
        unseen = set(without)
        rows = np.flatnonzero(np.array([example not in unseen for example in self._examples])[self._sources])
        forest = grow_forest(self._samples, rows, len(self._classes), trees, self._rng)
        limits = np.array([self._limits(rows[self._samples.classes[rows] == k]) for k in range(len(self._classes))])
        return Recogniser(
            self._classes,
            self._joints,
            not self._sampler.handed,
            self._sampler.relations,
            self._sampler.windows,
            limits,
            forest,
        )

    def _limits(self, rows: np.ndarray) -> np.ndarray:
        chosen = self._samples.responses[self._rng.permutation(rows)[:_LIMIT_SAMPLES]]
        if not len(chosen):
            return np.zeros((2, chosen.shape[1]), np.uint8)
        ordered = np.sort(chosen.T.copy(), axis=1, kind="stable")
        missing = (ordered == MISSING).sum(axis=1)
        beyond = (_UNUSUAL * (len(chosen) - missing)).astype(int)
        columns = np.arange(len(ordered))
        lowest, highest = ordered[columns, np.minimum(missing + beyond, len(chosen) - 1)], ordered[columns, -1 - beyond]
        return np.array([lowest, np.where(highest == MISSING, 255, highest)], np.uint8)

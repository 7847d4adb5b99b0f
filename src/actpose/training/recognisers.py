"""Training one recogniser from examples."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from actpose.actions.forest import MISSING
from actpose.actions.recogniser import ARM, Recogniser
from actpose.body.joints import JOINTS, SIDES
from actpose.records import NO_GESTURE, UNKNOWN
from actpose.settings.actions import TrainingSettings
from actpose.training.examples import Example
from actpose.training.features import feature_pool
from actpose.training.limbs import acting_arms
from actpose.training.samples import Recipe, Sampler
from actpose.training.trees import grow_forest

_USUAL_SAMPLES = (2400, 8000)
"""Samples of each class: three for each labelled tick, within these bounds."""
_IDLE_ARM_WEIGHT = 0.3
_LIMIT_SAMPLES = 600
_UNUSUAL = 0.005
"""Share of a class's samples that lie beyond each limit of its usual responses."""


class Lesson:
    """Samples drawn once, from which recognisers are grown with all the examples or with some."""

    def __init__(
        self,
        examples: list[Example],
        recipe: Recipe,
        settings: TrainingSettings,
        origins: Mapping[Example, Example] | None = None,
    ) -> None:
        """`origins` gives, for examples that were made from a user's, the one by which they are held out."""
        self._recipe, self._rng = recipe, np.random.default_rng(settings.seed)
        own = examples
        if recipe.subject == ARM:
            one_armed = [e for e in examples if e.action != NO_GESTURE and not acting_arms(e).all()]
            own, examples = examples + one_armed, examples + [_idle_arm(e) for e in one_armed]
        self._origins = [(origins or {}).get(example, example) for example in own]
        self._examples = examples
        rest = NO_GESTURE if recipe.subject == ARM else UNKNOWN
        self._classes = (*sorted({example.action for example in examples} - {rest}), rest)
        given = np.any([np.isfinite(example.poses[..., 0]).any(axis=0) for example in examples], axis=0)
        joints = tuple(joint for joint, known in zip(JOINTS, given) if known and joint in recipe.joints)
        self._pool = feature_pool(joints, recipe.subject, recipe.flat, settings.relations, self._rng)
        ticks = sum(example.end - example.first for example in examples) / len(self._classes)
        each = settings.samples or recipe.samples or int(np.clip(3 * ticks, *_USUAL_SAMPLES))
        sampler = Sampler(examples, recipe, self._pool.relations, self._pool.windows, self._rng)
        self._samples, self._sources = sampler.draw(self._classes, each // 2 if recipe.flat else each)

    def grow(self, trees: int, without: Collection[Example] = ()) -> Recogniser:
        """A recogniser that has not seen the examples in `without`."""
        unseen = set(without)
        rows = np.flatnonzero(np.array([example not in unseen for example in self._origins])[self._sources])
        forest = grow_forest(self._samples, rows, len(self._classes), trees, self._rng)
        limits = np.array([self._limits(rows[self._samples.classes[rows] == k]) for k in range(len(self._classes))])
        return Recogniser(
            self._classes,
            self._pool.joints,
            self._recipe.two_sided,
            self._pool.relations,
            self._pool.windows,
            limits,
            forest,
            self._recipe.subject,
            self._changes(),
            tuple(name for name in self._recipe.events if name in self._classes),
            self._arms(),
        )

    def _changes(self) -> np.ndarray:
        costs = self._recipe.changes
        return np.array([[costs.get((a, b), 1.0) for b in self._classes] for a in (*self._classes, "")], float)

    def _arms(self) -> np.ndarray:
        """A gesture that tells left from right is allowed on the arms that showed it."""
        arms = np.ones((2, len(self._classes)), bool)
        if self._recipe.subject == ARM:
            for name in set(self._recipe.handed) & set(self._classes[:-1]):
                shown = [acting_arms(example) for example in self._examples if example.action == name]
                arms[:, self._classes.index(name)] = np.any(shown, axis=0)
        return arms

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


def _idle_arm(example: Example) -> Example:
    """The arm that does not make a gesture is an example of none."""
    return replace(example, action=NO_GESTURE, side=SIDES[int(acting_arms(example).argmin())], weight=_IDLE_ARM_WEIGHT)

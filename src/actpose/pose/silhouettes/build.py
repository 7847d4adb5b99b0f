"""Fitting the surface to the person: the lengths of the bones, and the girths."""

from dataclasses import dataclass, field

import numpy as np

from actpose.body.skeleton import SIZES, SPREAD, USUAL
from actpose.body.surface import GIRTHS, surface_of
from actpose.pose.silhouettes.energy import Evidence, balls_of, image_energies

_SIZE_COUNT = len(USUAL[SIZES])
_USUAL_BUILD = np.concatenate([USUAL[SIZES], np.ones(len(GIRTHS))])
_STATURE = np.concatenate([0.07 * USUAL[SIZES], np.full(len(GIRTHS), 0.04)])
_STOUTNESS = np.concatenate([np.zeros(_SIZE_COUNT), np.full(len(GIRTHS), 0.08)])
_SPREADS = np.vstack([_STATURE, _STOUTNESS, np.diag(np.concatenate([0.7 * SPREAD[SIZES], np.full(len(GIRTHS), 0.05)]))])
"""Rows: independent ways in which people differ, each by one standard deviation."""
_PROBES = 0.7 * np.vstack([np.eye(len(_SPREADS)), -np.eye(len(_SPREADS)), np.zeros(len(_SPREADS))])
_PRIOR = 1e-4
_LEAST_RATE = 0.05
_SETTLING_STEPS = 15


@dataclass(eq=False)
class Build:
    traits: np.ndarray = field(default_factory=lambda: np.zeros(len(_SPREADS)))
    """In standard deviations."""
    steps: int = 0

    @property
    def surface(self) -> np.ndarray:
        return _sizes_and_surface(self.traits)[1]

    def adapt(self, body: np.ndarray, evidence: Evidence) -> np.ndarray:
        """One Newton step along each trait, with the posture fixed. Returns the body with its new sizes."""
        energies = image_energies(_grounded(body, self.traits + _PROBES)[1], evidence, 0.0)
        energies += _PRIOR * ((self.traits + _PROBES) ** 2).sum(axis=1)
        more, less = energies[:-1].reshape(2, -1)
        curvature = np.maximum(more + less - 2 * energies[-1], _PRIOR)
        rate = max(0.5 / (1 + self.steps / _SETTLING_STEPS), _LEAST_RATE)
        before, self.steps = self.traits, self.steps + 1
        self.traits = before + rate * np.clip(_PROBES.max() * (less - more) / (2 * curvature), -1, 1)
        return _grounded(body, np.array([self.traits, before]))[0][0]


def _sizes_and_surface(traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    build = _USUAL_BUILD + traits @ _SPREADS
    return build[..., :_SIZE_COUNT], surface_of(build[..., _SIZE_COUNT:])


def _grounded(body: np.ndarray, traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The body in each build, and its balls. Longer legs lift the hips: all reach as low as the last one does."""
    bodies = np.tile(body, (len(traits), 1))
    bodies[:, SIZES], surfaces = _sizes_and_surface(traits)
    balls = balls_of(bodies, surfaces)
    lowest = balls[:, 2].min(axis=0)
    bodies[:, 2] += lowest[-1] - lowest
    balls[:, 2] += lowest[-1] - lowest
    return bodies, balls

"""Cost terms, and that any solver takes any of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import STANDING, WALKING, Room, limb_error, motion, ring, sight
from scipy import stats

from actpose.body.joints import JOINTS, KEYPOINTS
from actpose.body.skeleton import JOINT_LINKS, KEYPOINT_LINKS, LINK_INDEX, POSTURE, SPREAD, USUAL
from actpose.cameras.window import Window
from actpose.compiled import kernel
from actpose.pose.costs.figure import Figure
from actpose.pose.costs.keypoint_depths import KeypointDepths
from actpose.pose.costs.keypoints import Keypoints
from actpose.pose.costs.limits import Limits
from actpose.pose.costs.motion import Motion
from actpose.pose.costs.positions import Positions
from actpose.pose.costs.posture import USUAL_SHAPE, Mixture
from actpose.pose.costs.repose import Repose
from actpose.pose.costs.support import Support
from actpose.pose.costs.term import total_costs
from actpose.pose.gaussian import Gaussian
from actpose.pose.inverse_kinematics import fit_joints
from actpose.pose.presets import PRESETS
from actpose.pose.rays import Rays
from actpose.pose.solvers.gauss_newton import linearise

seeds = st.integers(0, 2**32).map(np.random.default_rng)
POSE = motion(WALKING)[0]
WRIST, WRIST_LINK = JOINTS.index("left_wrist"), LINK_INDEX["left_wrist"]


def figure(random):
    """Pixels anywhere in a window around the body, and a room that gets more certain to the right."""
    projection = Window(ring(1)[0], POSE[:1], 1.5, (64, 64)).projection.astype(float)
    return Figure(projection, 0.0, random.uniform(0, 63, (20, 2)), 0.3, np.tile(np.arange(64.0), (64, 1)) / 20, 0.5)


def smooth_terms(random):
    views = [Rays.of(sight(camera, POSE, random, with_depths=True), camera, 0) for camera in ring(3)]
    centres = np.array([view.origin for view in views])
    distances = np.linalg.norm(POSE[0] - centres, axis=1)
    origins, directions = centres[:, None].repeat(len(KEYPOINT_LINKS), axis=1), [view.directions for view in views]
    root = random.normal(size=(len(USUAL), len(USUAL)))
    return {
        "keypoints": Keypoints(origins, np.array(directions), np.array([v.precisions for v in views]), distances),
        "depths": KeypointDepths.of(views, (POSE[0] - centres) / distances[:, None], np.array([1.0, 0.5, 0.2])),
        "support": Support(900.0, 2.0),
        "furniture": Support(900.0, 2.0, 0.5, 0.8),
        "repose": Repose(1.5),
        "figure": figure(random),
        "limits": Limits(),
        "shape": USUAL_SHAPE,
        "gaussian motion": Motion.of(Gaussian(USUAL, root @ root.T)),
        "robust motion": Motion.around(USUAL[None], np.zeros(1), root, freedom=4.0),
        "positions": Positions(JOINT_LINKS, POSE, 100.0),
    }


@given(seeds)
def test_gradients_agree_with_finite_differences(random):
    body = random.normal(fit_joints(POSE[None])[0], 0.05)
    for name, term in smooth_terms(random).items():
        step = 1e-2 if name == "shape" else 1e-5  # That one is exactly quadratic, and summed in single precision.
        more, less = (total_costs([term], body + sign * step * np.eye(len(body))) for sign in (1, -1))
        numeric = (more - less) / (2 * step)
        np.testing.assert_allclose(linearise([term], body).gradient, numeric, rtol=2e-3, atol=5e-2, err_msg=name)


@given(seeds)
def test_a_mixture_costs_what_its_likeliest_gaussian_does(random):
    spreads = SPREAD[POSTURE] * random.uniform(0.5, 1, (3, 1))
    means = random.normal(USUAL[POSTURE], spreads / 2)
    mixture = Mixture.of(POSTURE, [Gaussian(mean, np.diag(spread**-2)) for mean, spread in zip(means, spreads)])
    bodies = random.normal(USUAL, np.minimum(SPREAD, 1) / 2, (5, len(USUAL)))
    expected = -stats.norm.logpdf(bodies[:, None, POSTURE], means, spreads).sum(axis=2).max(axis=1)
    np.testing.assert_allclose(np.diff(total_costs([mixture], bodies)), np.diff(expected), atol=1e-3)


class Handrail(NamedTuple):
    """A term that the package knows nothing of: the left hand is at a given height."""

    height: float

    @kernel
    def add_costs(self, bodies, costs):
        for body in range(len(costs)):
            costs[body] += ((bodies.links[body, WRIST_LINK, 2] - self.height) / 0.02) ** 2 / 2


@pytest.mark.parametrize("solver_of", PRESETS)
def test_every_solver_takes_keypoints_and_a_new_term(solver_of):
    keypoints, poses = PRESETS["keypoints"], motion(STANDING)[:25]
    height = poses[-1, WRIST, 2] + 0.3
    priors = {**keypoints.priors, lambda problem, weight: Handrail(height): 1.0}
    preset = replace(keypoints, priors=priors, solver=PRESETS[solver_of].solver)
    shown = ~np.isin(KEYPOINTS, ["left_elbow", "left_wrist"])

    def hide_arm(frame, camera, sighting):
        return replace(sighting, confidence=sighting.confidence * shown)

    [skeleton] = Room(preset=preset).watch(ring(4), poses, spoil=hide_arm)[-1]
    assert skeleton.positions[WRIST, 2] == pytest.approx(height, abs=0.05)
    others = poses[-1].copy()
    others[[WRIST - 1, WRIST]] = skeleton.positions[[WRIST - 1, WRIST]]
    assert limb_error(skeleton, others) < 0.04

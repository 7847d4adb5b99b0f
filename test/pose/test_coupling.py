"""What the action tells the tracker."""

import numpy as np
import pytest
from scenes import STANDING, WALKING, motion
from scipy import stats

from actpose.body.joints import ANKLES, JOINTS
from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import HEADING, PARAMETER_INDEX, POSTURE, SPREAD
from actpose.formats.model import load_model
from actpose.pose.contacts import Contacts
from actpose.pose.gaussian import Gaussian
from actpose.pose.inverse_kinematics import fit_joints
from actpose.pose.manifolds import from_arrays
from actpose.pose.postures import PostureLibrary, _gaussian_costs
from actpose.pose.tracks.filter import BodyFilter

ACTIONS, MANIFOLDS = from_arrays(load_model().manifolds)
LIBRARY = PostureLibrary(MANIFOLDS)
KNEE = PARAMETER_INDEX["left_knee.y"] - POSTURE.start
ALONG_X = np.array([1.0, 0, 0])


def only(action):
    return np.eye(len(ACTIONS))[ACTIONS.index(action)]


def test_the_costs_of_examples_are_those_of_gaussians():
    random = np.random.default_rng(0)
    away, roots = random.normal(size=(3, 5, 4)), random.normal(size=(3, 4, 9))
    covariances = roots @ roots.swapaxes(1, 2)
    expected = [-stats.multivariate_normal(cov=own).logpdf(points) for own, points in zip(covariances, away)]
    np.testing.assert_allclose(_gaussian_costs(away, covariances) + 2 * np.log(2 * np.pi), expected)


def test_the_manifolds_tell_what_rests():
    planted, seated = (dict(zip(ACTIONS, chances)) for chances in LIBRARY.rests.T)
    assert min(planted["stand"], planted["sit"], planted["bend"]) > 0.9
    assert max(planted["walk"], planted["run"]) < 0.2
    assert seated["sit"] > 0.9
    assert max(seated["stand"], seated["walk"], seated["stand_up"]) < 0.1


def test_hidden_legs_are_posed_by_the_action():
    standing = fit_joints(motion(STANDING)[:1])[0, POSTURE]
    unknown = np.diag(SPREAD[POSTURE] ** 2)
    assert LIBRARY.expectation(only("sit"), standing, unknown).posture.mean[KNEE] > 1.0
    assert LIBRARY.expectation(only("stand"), standing, unknown).posture.mean[KNEE] < 0.4


def test_the_dynamics_go_the_way_of_an_unseen_walk():
    postures = fit_joints(motion(WALKING))[:, POSTURE]
    sure = np.diag((SPREAD[POSTURE] / 20) ** 2)
    expected = np.array([LIBRARY.expectation(only("walk"), posture, sure).rates for posture in postures[:-3]])
    assert np.corrcoef(expected.ravel(), (postures[3:] - postures[:-3]).ravel())[0, 1] > 0.3


def slide(planted, is_seen):
    """How far the feet follow a cue that has a standing body 20 cm farther off for a third of a second."""
    body = fit_joints(motion(STANDING)[:1])[0]
    belief, contacts = BodyFilter(body), Contacts(planted, 0.0, ALONG_X)
    precision = np.diag([0.1**-2] + [0.02**-2] * (len(body) - 1))
    for frame in range(70):
        seen = np.full(len(JOINTS), is_seen)
        belief.predict(1 / 30, None, contacts.whitening(belief.joint_velocities, belief.body[HEADING], seen))
        prior, measured = belief.belief(), body + np.eye(len(body))[0] * 0.2 * (frame >= 60)
        total = prior.precision + precision
        mean = np.linalg.solve(total, prior.precision @ prior.mean + precision @ measured)
        belief.correct(prior, Gaussian(mean, total))
    return (joint_positions(belief.body) - joint_positions(body))[ANKLES, 0].mean()


@pytest.mark.parametrize(("planted", "is_seen", "holds"), [(1.0, True, True), (0.0, True, False), (1.0, False, False)])
def test_planted_feet_do_not_slide_in_depth_unless_hidden(planted, is_seen, holds):
    assert (slide(planted, is_seen) < 0.07) == holds


def test_motion_across_the_picture_undoes_a_contact():
    def grip(velocity):
        velocities, seen = np.tile(velocity, (len(JOINTS), 1)), np.ones(len(JOINTS), bool)
        return Contacts(1.0, 1.0, ALONG_X).whitening(velocities, 0.0, seen).max()

    assert grip([0, 0.5, 0]) < 0.05 * grip([0, 0, 0])
    assert grip([0.5, 0, 0]) == pytest.approx(grip([0, 0, 0]))

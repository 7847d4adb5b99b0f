"""The motion that the shipped model is built from."""

import numpy as np
import pytest

from actpose.body.joints import BONES, HEAD
from actpose.records import Model, Segment
from actpose.training.shipped.arms import Arms
from actpose.training.shipped.dice import Dice
from actpose.training.shipped.filming import OneCamera
from actpose.training.shipped.puppet import Puppet
from actpose.training.shipped.scripts import Playwright


def standing(home, frames):
    return np.repeat(home.motions[0].positions[:1], frames, axis=0)


@pytest.mark.parametrize("seed", range(3))
def test_scripted_bodies_stay_above_the_floor_and_look_like_their_labels(home, seed):
    dice = Dice(seed)
    for write in Playwright(dice).recipes():
        script = write()
        labels = script.labels()
        poses = script.acted_by(Puppet.of(standing(home, len(labels))), dice)
        rise = (poses[:, 1] - poses[:, 0])[:, 2] / np.linalg.norm(poses[:, 1] - poses[:, 0], axis=1)
        assert poses[..., 2].min() > 0 and np.linalg.norm(np.diff(poses[:, HEAD], axis=0), axis=1).max() < 0.4
        assert (rise[labels == "stand"] > 0.85).all() and (rise[labels == "lie"] < 0.7).all()


def test_gestures_keep_the_bones_and_use_the_arm_that_their_label_names(home):
    still = standing(home, 3000)
    poses, moves = Arms(Dice(1)).overlaid(
        still, [Segment(0, start, start + 10, "stand") for start in range(0, 100, 10)]
    )
    lengths = [np.linalg.norm(np.diff(own[:, BONES], axis=2), axis=3) for own in (poses, still)]
    assert lengths[0] == pytest.approx(lengths[1])
    one_armed = [move for move in moves if move.action != "none" and move.side != "both"]
    assert len(one_armed) > 3
    for move in one_armed:
        left, right = poses[round(15 * (move.start + move.end)), [5, 8], 2]
        assert (left > right) == (move.side == "left")


def test_the_simulated_camera_errs_about_as_much_as_a_real_one(shipped, home):
    poses, camera = home.motions[0].positions[120:300], OneCamera(Model(manifolds=shipped.manifolds), Dice(0))
    errors = []
    for motion in (camera.track(poses) for _ in range(4)):
        offsets = motion.positions - poses[np.rint(30 * motion.times).astype(int)]
        errors.append(np.linalg.norm(offsets - offsets[:, :1], axis=2).mean())
    assert 0.04 < np.mean(errors) < 0.15

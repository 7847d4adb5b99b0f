"""The whole preset, on the bundled sample and on the outside recordings."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scenes import STANDING, WALKING, limb_error, motion

from actpose.actions.first_pass import FirstPass
from actpose.body.joints import JOINTS
from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import PARAMETER_INDEX
from actpose.cli import main
from actpose.cli.demo import SAMPLE
from actpose.formats.model import load_model, save_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_motions, read_take
from actpose.pipeline import Pipeline
from actpose.pose.estimator import PoseEstimator
from actpose.pose.manifolds import from_arrays
from actpose.pose.smoothing import smoothed_motions
from actpose.records import People, Site, Skeleton
from actpose.settings import load_settings
from actpose.tracking import track
from actpose.training.manifolds import train_manifolds

TRUTH = read_take(SAMPLE / "truth")
SETTINGS = load_settings("silhouette")


def steps_of(folder, start, end, site=None):
    settings = load_settings("silhouette", changes={"recording.start": start, "recording.end": end})
    recording = open_recording(folder, settings)
    return [step for _, step in track(recording, Pipeline(load_model(), settings, site or recording.site), settings)]


def error(people):
    (skeleton,) = people.skeletons
    return limb_error(skeleton, TRUTH.motions[0].positions[round(30 * people.stamp)])


def run(recording, out, *options):
    return CliRunner().invoke(main, ["track", str(recording), "-o", str(out), "--preset", "silhouette", *options])


@pytest.fixture(scope="module")
def walk():
    return steps_of(SAMPLE, 6.5, 8.2)


def test_somebody_is_found_in_mid_stride_and_followed(walk):
    assert np.mean([error(step.people) for step in walk[15:]]) < 0.05
    assert {skeleton.person for step in walk for skeleton in step.people.skeletons} == {0}
    assert walk[0].people.skeletons


@pytest.mark.parametrize(("angle", "change"), [("heading.z", np.pi), ("left_shoulder.x", 2.0)])
def test_a_body_that_was_turned_round_or_lost_an_arm_recovers(walk, angle, change):
    estimator, errors = PoseEstimator(load_model(), SETTINGS), []
    for frame, step in enumerate(walk):
        errors.append(error(estimator.step(step.observations)))
        if frame == 10:
            body = estimator.roster.active[0].filter.body
            body[PARAMETER_INDEX[angle]] += change
            skeleton = replace(step.people.skeletons[0], positions=joint_positions(body))
            spoiled = error(replace(step.people, skeletons=(skeleton,)))
    assert spoiled > 0.06 > np.mean(errors[20:])


def test_somebody_who_is_gone_is_dropped(walk):
    estimator = PoseEstimator(load_model(), SETTINGS)
    assert estimator.step(walk[0].observations).skeletons
    for step in walk[1:30]:
        views = [
            replace(view, layers=tuple(replace(layer, values=0 * layer.values) for layer in view.layers[:1]))
            for view in step.observations.views
        ]
        people = estimator.step(replace(step.observations, views=tuple(views)))
    assert not people.skeletons


def test_the_room_is_learned_while_somebody_is_in_it():
    assert np.mean([error(step.people) for step in steps_of(SAMPLE, 6.5, 12, Site())[-30:]]) < 0.07


def test_the_first_pass_gives_its_actions_to_whoever_stands_there():
    def people(stamp, person, pose):
        return People(stamp, (Skeleton(person, pose, *[None] * 4),))

    poses = motion(slice(STANDING.start, WALKING.stop))
    motions = smoothed_motions(people(frame / 30, 0, pose) for frame, pose in enumerate(poses))
    first = FirstPass(motions, load_model(), SETTINGS)
    for frame, label in ((120, "wave"), (220, "walk")):
        (action,) = first.actions_of(people(frame / 30, 7, poses[frame])).actions
        assert (action.person, action.label) == (7, label)
    assert not first.actions_of(people(4.0, 7, poses[120] + 2)).actions


def test_pca_manifolds_map_postures_linearly():
    def bend(embedding):
        embed = from_arrays(train_manifolds([TRUTH], embedding=embedding))[1].embed
        ends = embed.inducing[0, :2]
        one, other, middle = embed(np.zeros(3, int), np.vstack([ends, ends.mean(axis=0)]))
        return np.linalg.norm(one + other - 2 * middle) / np.linalg.norm(one - other)

    assert bend("pca") < min(0.1, bend("isomap"))


def test_a_second_pass_with_a_preview_never_loads_the_network(tmp_path):
    arguments = ["track", str(SAMPLE), "-o", str(tmp_path), "--preset=silhouette", "--preview", "--smooth"]
    arguments += ["--set=recording.end=0.5", "--set=pose.second_pass=true"]
    script = f"import sys, actpose.cli as c; c.main({arguments}, standalone_mode=False); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "actpose.cues.silhouettes" in modules
    assert not [name for name in modules if name.startswith(("ai_edge_litert", "actpose.cues.network"))]
    assert np.linalg.norm(read_motions(tmp_path)[0].positions - TRUTH.motions[0].positions[:15], axis=2).mean() < 0.06


def test_a_moving_camera_is_refused(data, tmp_path):
    result = run(data / "rendered/robot", tmp_path)
    assert result.exit_code == 1
    assert "moves" in result.output


def test_a_filmed_person_sits(data):
    (skeleton,) = steps_of(data / "real/seated", 0, 0.6)[-1].people.skeletons
    heights = dict(zip(JOINTS, skeleton.positions[:, 2]))
    assert abs(heights["pelvis"] - heights["left_knee"]) < 0.15
    assert heights["neck"] > heights["pelvis"] + 0.4 > heights["right_ankle"] + 0.65


def test_people_in_a_crowd_keep_their_ids(data):
    truth = read_take(data / "rendered/crowd/truth").motions.values()
    steps = steps_of(data / "rendered/crowd", 5, 7.5)
    people = steps[-1].people
    poses = [one.positions[np.abs(one.times - people.stamp).argmin()] for one in truth]
    assert {skeleton.person for step in steps for skeleton in step.people.skeletons} == {0, 1, 2}
    assert max(min(limb_error(skeleton, pose) for skeleton in people.skeletons) for pose in poses) < 0.1


@pytest.mark.parametrize(("scene", "limit"), [("lab_test", 40), ("kitchen", 42)])
def test_accuracy(scene, limit, data, tmp_path):
    options = ["--set", "recording.end=15"]
    if scene == "lab_test":
        takes = [read_take(data / f"rendered/lab_train_{which}/truth") for which in "ab"]
        save_model(tmp_path / "model", replace(load_model(), manifolds=train_manifolds(takes)))
        options = ["--model", str(tmp_path / "model"), "--set", "pose.prior=uniform"]
    assert run(data / "rendered" / scene, tmp_path, *options).exit_code == 0
    scorer = [sys.executable, "-B", data.parent / "tools/score.py", tmp_path, data / "rendered" / scene / "truth"]
    figures = json.loads(subprocess.check_output(scorer))
    assert figures["error_mm"] <= limit
    assert len(read_motions(tmp_path)[0].times) >= 0.95 * json.loads((tmp_path / "run.json").read_text())["frames"]

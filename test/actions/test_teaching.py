from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mime import performance

from actpose.actions.model import tiers_from_arrays
from actpose.actions.relations import mirror
from actpose.actions.takes import labelled, recognize
from actpose.evaluation.actions import score_actions
from actpose.formats.labels import read_segments
from actpose.formats.model import load_model
from actpose.formats.takes import read_take, write_take
from actpose.records import Motion, Segment
from actpose.settings import Settings, load_settings
from actpose.training.curriculum import segments_by_tier
from actpose.training.examples import Example, pack, unpack
from actpose.training.model import train_model
from actpose.training.report import remarks

GESTURES = ["rest", "flap", "stir"]
QUICK = load_settings(changes={"training.samples": 600, "training.trees": 60})
QUICKLY = "--set", "training.samples=600", "--set", "training.trees=60"


def accuracy(model, take, smooth=False, figure="action_frames"):
    return score_actions(recognize(take.motions, model, Settings(), smooth), take.segments).figures()[figure]


def test_train_reports_on_held_out_people_and_recognize_uses_the_model(actpose, tmp_path):
    test = performance(GESTURES, seed=1)
    write_take(tmp_path / "train", performance(GESTURES))
    write_take(tmp_path / "test", test)
    report = actpose("train", tmp_path / "train", "-o", tmp_path / "m", *QUICKLY)
    assert "1 held-out of 3 people" in report and "action_clips 1.000" in report
    actpose("recognize", tmp_path / "test", "-o", tmp_path / "out", "--model", tmp_path / "m")
    segments = read_segments(tmp_path / "out/actions.csv")
    assert score_actions(segments, test.segments).figures()["action_frames"] > 0.9
    assert "--overwrite" in actpose("train", tmp_path / "train", "-o", tmp_path / "m", status=1)
    assert "--overwrite" in actpose("recognize", tmp_path / "test", "-o", tmp_path / "test", status=1)
    actpose("train", tmp_path / "train", "-o", tmp_path / "again", *QUICKLY)
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_the_held_out_figure_is_not_flattered():
    take = performance(["flap", "stir"])
    swapped = {"flap": "stir", "stir": "flap"}
    take.segments[-2:] = [replace(segment, action=swapped[segment.action]) for segment in take.segments[-2:]]
    training = train_model([take], QUICK)
    assert training.scores["action"].figures()["action_clips"] == 0
    assert any(line.startswith("Confused: flap was taken for stir") for line in remarks(training))


@pytest.mark.parametrize(
    "joints",
    [
        ("right_wrist",),
        ("head", "left_wrist", "right_wrist"),
        ("neck", "left_shoulder", "right_shoulder", "right_wrist"),
    ],
)
def test_any_subset_of_the_joints_will_do(joints):
    model = train_model([performance(GESTURES, joints=joints)], QUICK).model
    assert accuracy(model, performance(GESTURES, seed=1)) > 0.85


def test_a_gesture_taught_with_one_hand_is_known_with_the_other():
    training, test = train_model([performance(GESTURES)], QUICK), performance(GESTURES, seed=1)
    mirrored = {person: Motion(own.times, mirror(own.positions)) for person, own in test.motions.items()}
    assert not training.handed
    assert accuracy(training.model, replace(test, motions=mirrored)) > 0.9


@pytest.mark.parametrize("pair", [["point_left", "point_right"], ["port", "starboard"]])
def test_classes_that_mirror_each_other_are_kept_apart(pair):
    training = train_model([performance([*pair, "flap"])], QUICK)
    assert training.handed == set(pair)
    assert accuracy(training.model, performance([*pair, "flap"], seed=1)) > 0.9


def test_motion_that_was_not_taught_is_unknown(home):
    model = train_model([performance(GESTURES)], QUICK).model
    assert (
        accuracy(model, replace(home, segments=[Segment(0, 8.5, 9.5, "unknown"), Segment(0, 15, 17, "unknown")])) > 0.8
    )


def test_a_gesture_is_added_from_three_examples_by_one_person(actpose, tmp_path, home, shipped):
    write_take(tmp_path, performance(["stir"] * 3, people=1))
    assert "--extend" in actpose("train", tmp_path, "-o", tmp_path / "m", status=1)
    assert "Too few examples to judge stir" in actpose("train", tmp_path, "-o", tmp_path / "m", "--extend")
    model, others = load_model(tmp_path / "m"), performance(["stir", "rest"], seed=1)
    found = labelled(others.motions, model, Settings()).tiers
    assert [(one.action, one.side) for one in found["gesture"]] == [("stir", "right")] * 3
    assert {one.action for one in found["posture"]} == {"stand"}
    assert recognize(home.motions, model, Settings()) == recognize(home.motions, shipped, Settings())


def test_extending_twice_keeps_the_first_class_and_silences_a_false_gesture(shipped):
    pointing = performance(["point_left"], people=2)
    assert accuracy(shipped, replace(pointing, segments=[Segment(0, 0, 4, "point")])) > 0.8
    first = train_model([performance(["stir"], people=2)], QUICK, shipped, hold_out=False).model
    idle = replace(pointing, segments=[replace(one, action="stand") for one in pointing.segments])
    second = train_model([idle], QUICK, first, hold_out=False).model
    assert accuracy(second, performance(["stir"], people=1, seed=1)) > 0.85 and accuracy(second, idle) > 0.85


def test_a_brief_kick_with_flying_arms_is_a_posture(shipped):
    take = performance(["flap"], people=1)
    poses = take.motions[0].positions
    poses[50:65, 11] += (0.5, 0.5, 0.7)
    poses[:45, 4:9], poses[70:, 4:9] = poses[0, 4:9], poses[0, 4:9]
    [tiers] = segments_by_tier([take], tiers_from_arrays(shipped.actions_3d))
    assert [one.action for one in (*tiers["posture"], *tiers["gesture"])] == ["flap", "none"]


def test_a_model_of_format_1_is_extended(data):
    lab = load_model(data / "released/86b7ede/lab.model")
    model = train_model([performance(["stir"], people=2)], QUICK, lab, hold_out=False).model
    assert accuracy(model, performance(["stir"], people=1, seed=1)) > 0.85
    assert accuracy(model, read_take(data / "rendered/lab_test/truth")) > 0.85


def test_a_recording_with_truth_is_trained_on(actpose, tmp_path, sample, home):
    assert "Nobody could be held out" in actpose("train", sample, "-o", tmp_path / "m", *QUICKLY)
    assert accuracy(load_model(tmp_path / "m"), home) > 0.85


@given(st.integers(0, 2**31))
def test_stored_examples_come_back_within_two_millimetres(seed):
    rng = np.random.default_rng(seed)
    examples = [Example(name, rng.normal(0, 5, (rng.integers(2, 9), 15, 3)), 0, 2) for name in ("a", "grüßen")]
    examples[0].poses[1, 4] = np.nan
    for stored, own in zip(unpack(pack(examples)), examples, strict=True):
        assert (stored.action, stored.first, stored.end) == (own.action, 0, 2)
        assert stored.poses == pytest.approx(own.poses, abs=0.00201, nan_ok=True)


def test_utkinect(data):
    train, test = (read_take(data / "actions/utkinect" / part) for part in ("train", "test"))
    model = train_model([train], Settings(), hold_out=False).model
    assert accuracy(model, test) >= 0.93
    assert accuracy(model, test, smooth=True, figure="action_clips") >= 0.94

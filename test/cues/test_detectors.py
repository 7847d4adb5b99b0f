"""The user's own keypoint detector."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scenes import WALKING, Room, limb_error, motion, ring, sight

from actpose.body.joints import KEYPOINTS
from actpose.errors import InputError
from actpose.formats.openpose import find_layout, read_sightings

POSES = motion(WALKING)


def error(cameras, spoil=lambda sighting: sighting, changes=None, **sensing):
    results = Room(changes).watch(ring(cameras), POSES, spoil=lambda _, __, seen: spoil(seen), **sensing)
    return np.mean([limb_error(skeleton, pose) for [skeleton], pose in zip(results[10:], POSES[10:])])


@pytest.mark.parametrize("cameras", [1, 4])
def test_a_modest_detector_does_as_well_as_a_sure_one(cameras):
    modest = error(cameras, lambda seen: replace(seen, confidence=seen.confidence / 2))
    assert modest == pytest.approx(error(cameras), rel=0.1)


def test_a_declared_scale_keeps_faint_figures_out():
    results = Room({"keypoints.full_confidence": 0.9}).watch(
        ring(1), POSES, spoil=lambda _, __, seen: replace(seen, confidence=seen.confidence / 2)
    )
    assert not any(results)


def test_exact_depths_get_no_correction():
    assert error(4, with_depths=True, noise_px=0.1) < 1.1 * error(4, noise_px=0.1)


def test_declared_offsets_lead_from_landmarks_to_joints():
    elbows, shoulders = ([KEYPOINTS.index(f"{s}_{part}") for s in ("left", "right")] for part in ("elbow", "shoulder"))

    def mark_high(seen):
        keypoints = seen.keypoints.copy()
        keypoints[shoulders] -= 0.25 * (keypoints[elbows] - keypoints[shoulders])
        return replace(seen, keypoints=keypoints)

    declared = error(4, mark_high, {"keypoints.offsets": "shoulder=elbow:0.2"})
    assert declared < 1.1 * error(4) < error(4, mark_high)
    with pytest.raises(InputError, match=r"keypoints\.offsets"):
        Room({"keypoints.offsets": "shoulder=up"})


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        (
            "body_25",
            "nose left_shoulder right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist left_hip "
            "right_hip right_knee right_ankle left_hip left_knee left_ankle right_eye left_eye right_ear left_ear",
        ),
        ("body_25b", " ".join([*KEYPOINTS, "left_shoulder", "nose"])),
    ],
)
def test_the_two_layouts_of_25_points_are_told_apart(layout, names, tmp_path):
    order = [KEYPOINTS.index(name) for name in [*names.split(), *["left_ankle"] * 3, *["right_ankle"] * 3]]
    keypoints = sight(ring(1)[0], POSES[0], np.random.default_rng(0)).keypoints
    values = np.column_stack([keypoints[order], np.full(25, 0.8)]).ravel().tolist()
    files = [tmp_path / "0.json", tmp_path / "1.json"]
    for file, people in zip(files, ([], [{"pose_keypoints_2d": values}])):
        file.write_text(json.dumps({"people": people}))
    assert find_layout(files) == layout
    np.testing.assert_allclose(read_sightings(files[1], layout)[0].keypoints, keypoints)

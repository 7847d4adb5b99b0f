"""One of the sample's four cameras is out of line or late from the first frame."""

import json

import numpy as np
import pytest
from made_files import camera_from_world, run, sample_rig, write_toml
from scipy.spatial.transform import Rotation

from actpose.cli.demo import SAMPLE
from actpose.formats.takes import read_take


def track(folder, rig, seconds, correct):
    """The run's one note."""
    write_toml(calibration := folder / "rig.toml", rig)
    changes = ("--set", f"recording.end={seconds}", "--set", f"cameras.correct={correct}")
    run("track", SAMPLE, "-o", folder / "out", "--calibration", calibration, *changes)
    [note] = json.loads((folder / "out" / "run.json").read_text())["notes"]
    return note


@pytest.mark.parametrize(
    ("name", "degrees"),
    [("cam1", (0, 3, 0)), ("cam2", (4, 8, 4))],
)
@pytest.mark.parametrize(("correct", "said"), [(True, "has moved"), (False, "disagrees")])
def test_a_knocked_camera_is_named_and_does_no_harm(tmp_path, name, degrees, correct, said):
    rig, turn = sample_rig(), Rotation.from_rotvec(degrees, degrees=True)
    motion = camera_from_world(rig[name])
    rig[name]["rotation"] = (turn * Rotation.from_matrix(motion[:3, :3])).as_rotvec().tolist()
    rig[name]["translation"] = turn.apply(motion[:3, 3]).tolist()
    note = track(tmp_path, rig, 3.5, correct)

    [ours], [truth] = (read_take(folder).motions.values() for folder in (tmp_path / "out", SAMPLE / "truth"))
    errors = np.linalg.norm(ours.positions - truth.positions[: len(ours.times)], axis=2)[:, 3:].mean(axis=1)
    assert len(errors) == 105
    assert errors.max() < 0.08
    assert f"camera {name} {said}" in note


def test_a_camera_that_is_a_tenth_of_a_second_late_is_named(tmp_path):
    rig = sample_rig()
    rig["cam2"]["time_offset"] = -0.1
    assert track(tmp_path, rig, 6, correct=False).startswith("camera cam2 disagrees")

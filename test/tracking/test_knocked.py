"""One of the sample's four cameras is out of line from the first frame."""

import json

import numpy as np
import pytest
from made_files import camera_from_world, run, sample_rig, write_toml
from scipy.spatial.transform import Rotation

from actpose.cli.demo import SAMPLE
from actpose.formats.takes import read_take


@pytest.mark.parametrize(
    ("name", "degrees"),
    [("cam1", (0, 3, 0)), ("cam1", (3, 0, 0)), ("cam2", (4, 8, 4)), ("cam3", (0, 15, 0))],
)
def test_the_others_track_from_the_start_and_the_camera_is_named(tmp_path, name, degrees):
    rig, turn = sample_rig(), Rotation.from_rotvec(degrees, degrees=True)
    motion = camera_from_world(rig[name])
    rig[name]["rotation"] = (turn * Rotation.from_matrix(motion[:3, :3])).as_rotvec().tolist()
    rig[name]["translation"] = turn.apply(motion[:3, 3]).tolist()
    write_toml(tmp_path / "rig.toml", rig)
    run("track", SAMPLE, "-o", tmp_path / "out", "--calibration", tmp_path / "rig.toml", "--set", "recording.end=3.5")

    [ours], [truth] = (read_take(folder).motions.values() for folder in (tmp_path / "out", SAMPLE / "truth"))
    errors = np.linalg.norm(ours.positions - truth.positions[: len(ours.times)], axis=2)[:, 3:].mean(axis=1)
    assert len(errors) == 105
    assert errors.max() < 0.08
    [note] = json.loads((tmp_path / "out" / "run.json").read_text())["notes"]
    assert note.startswith(f"camera {name} disagrees")

"""What `import actpose` promises, and that what users stored or wrote with the first release still works."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.highlevel import AnyReader

import actpose
from actpose.cli import main
from actpose.cli.demo import SAMPLE
from actpose.formats.takes import read_take


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output


def test_every_public_name_can_be_had():
    assert {"track", "Pipeline", "open_recording", "load_model", "load_settings", "Skeleton"} < set(dir(actpose))
    assert [getattr(actpose, name).__name__ for name in actpose.__all__] == actpose.__all__
    assert not hasattr(actpose, "nothing")


def test_help_loads_no_heavy_library():
    code = "import sys, actpose, actpose.cli; print({'numba', 'cv2', 'av', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_name_of_a_video_is_enough():
    settings = actpose.load_settings(changes={"recording.end": 1})
    *_, (frames, step) = actpose.track(str(SAMPLE / "cam1.mp4"), settings=settings)
    [skeleton] = step.people.skeletons
    assert frames.stamp == pytest.approx(1, abs=0.05)
    assert 0.7 < skeleton.positions[0, 2] < 1.1


def test_a_missing_video_is_an_input_error(tmp_path):
    with pytest.raises(actpose.InputError, match="nothing"):
        next(actpose.track(tmp_path / "nothing.mp4"))


@pytest.fixture
def released(data):
    return data / "released" / "86b7ede"


def test_the_first_manuals_example_runs(released):
    lines = subprocess.check_output([sys.executable, "-B", released / "example.py"], cwd=Path(__file__).parents[1])
    assert lines.count(b"Action(") > 40


def test_a_released_settings_file_means_what_it_meant(released):
    stored, fast = actpose.load_settings(config=released / "settings.yaml"), actpose.load_settings("fast")
    assert stored.keypoints.looks == fast.keypoints.looks != actpose.Settings().keypoints.looks


def test_a_released_take_opens_whole(released):
    table = np.genfromtxt(released / "take" / "joints.csv", delimiter=",", names=True)
    labels = [line.split(",")[3] for line in (released / "take" / "actions.csv").read_text().splitlines()[1:]]
    take = read_take(released / "take")
    np.testing.assert_allclose(take.motions[0].positions[:, 0, 2], table["pelvis_z"], atol=1e-3)
    assert [segment.action for segment in take.segments] == labels


def test_a_released_bag_has_the_types_of_a_new_one(released, tmp_path):
    def hashes(path):
        with AnyReader([path]) as bag:
            return {one.topic: bag.typestore.hash_rihs01(one.msgtype) for one in bag.connections}

    run("convert", released / "take", tmp_path / "take.mcap")
    assert hashes(released / "take.mcap").items() <= hashes(tmp_path / "take.mcap").items()


def test_a_released_model_still_tracks(released, tmp_path):
    run("track", SAMPLE, "-o", tmp_path, "--model", released / "lab.model", "--set", "recording.end=1")
    assert json.loads((tmp_path / "run.json").read_text())["people"] == [0]

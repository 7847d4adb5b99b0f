"""`actpose track`, as a user runs it."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pytest
from click.testing import CliRunner

from actpose.cli import main
from actpose.cli.demo import SAMPLE
from actpose.formats.takes import read_take

ACTPOSE = Path(sys.executable).with_name("actpose")
FIRST_SECOND = ("--set", "recording.end=1")


def actpose(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def recording(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "home", ignore=shutil.ignore_patterns("truth"))


def test_the_demo_follows_the_sample_and_shows_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "1 person in 543 frames" in actpose("demo").output
    take, truth = read_take(tmp_path / "actpose-demo"), read_take(SAMPLE / "truth")
    assert np.linalg.norm(take.motions[0].positions - truth.motions[0].positions, axis=2)[:, 3:].mean() < 0.025
    assert {segment.action for segment in take.segments} >= {segment.action for segment in truth.segments}
    with av.open(tmp_path / "actpose-demo" / "preview.mp4") as video:
        assert sum(1 for _ in video.decode(video=0)) == 543
    assert "actpose-demo-2" in actpose("demo", *FIRST_SECOND).output


def test_runs_repeat_exactly_and_use_no_later_frame(recording, tmp_path):
    actpose("track", recording, "-o", tmp_path / "short", *FIRST_SECOND)
    actpose("track", recording, "-o", tmp_path / "long", "--set", "recording.end=2")
    short, long = ((tmp_path / name / "joints.csv").read_text() for name in ("short", "long"))
    assert len(short.splitlines()) > 25
    assert long.startswith(short)


def test_a_result_is_replaced_only_when_asked_and_only_by_a_run_that_starts(recording, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "actions.csv").write_text("typed by the user")
    assert "--overwrite" in actpose("track", recording, "-o", out).output
    assert actpose("track", recording, "-o", out, "--overwrite", "--set", "keypoints.weights=nowhere").exit_code == 1
    assert (out / "actions.csv").read_text() == "typed by the user"
    assert actpose("track", recording, "-o", out, "--overwrite", *FIRST_SECOND).exit_code == 0
    assert json.loads((out / "run.json").read_text())["complete"]


def test_an_empty_room_gives_empty_results(recording, tmp_path):
    shutil.copytree(recording / "background", recording, dirs_exist_ok=True)
    assert "nobody" in actpose("track", recording, "-o", tmp_path / "out", "--smooth", "--preview").output
    for name in ("joints.csv", "actions.csv", "actions_2d.csv"):
        assert len((tmp_path / "out" / name).read_text().splitlines()) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_what_it_has(stop, recording, tmp_path):
    joints = tmp_path / "out" / "joints.csv"
    with subprocess.Popen([ACTPOSE, "track", recording, "-o", joints.parent], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (joints.exists() and joints.stat().st_size > 20000):
            time.sleep(0.02)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    take = read_take(joints.parent)
    assert 30 < len(take.motions[0].times) < 543
    assert take.segments
    assert not json.loads((joints.parent / "run.json").read_text())["complete"]


@pytest.mark.parametrize(
    ("file", "keep"), [("cam2.mp4", 0), ("cam2.mp4", 150000), ("calibration.toml", 100), ("model", 5000)]
)
def test_a_damaged_file_gets_one_line_that_names_it(file, keep, recording, tmp_path):
    shutil.copy(SAMPLE.parent / "default.actpose", recording / "model")
    (recording / file).write_bytes((recording / file).read_bytes()[:keep])
    result = actpose("track", recording, "-o", tmp_path / "out", "--model", recording / "model")
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert file in line


def test_one_bad_recording_does_not_stop_the_others(recording, tmp_path):
    result = actpose("track", tmp_path / "absent", recording, "-o", tmp_path / "out", *FIRST_SECOND)
    assert result.exit_code == 1
    assert "1 of 2 recordings failed" in result.stderr
    assert len(read_take(tmp_path / "out" / "home").motions) == 1


def test_a_clip_without_calibration_stands_its_person_on_the_floor(tmp_path):
    result = actpose("track", SAMPLE / "cam1.mp4", "-o", tmp_path, "--set", "recording.end=3")
    assert "scale is approximate" in result.output
    [motion] = read_take(tmp_path).motions.values()
    true = read_take(SAMPLE / "truth").motions[0].positions[: len(motion.times)]
    np.testing.assert_allclose(np.median(motion.positions[..., 2], 0), np.median(true[..., 2], 0), atol=0.15)


def test_smoothing_keeps_every_row_and_column(recording, tmp_path):
    for name, flags in (("live", []), ("smooth", ["--smooth"])):
        actpose("track", recording, "-o", tmp_path / name, *FIRST_SECOND, *flags)
    live, smooth = (
        np.loadtxt(tmp_path / name / "joints.csv", delimiter=",", skiprows=1) for name in ("live", "smooth")
    )
    np.testing.assert_allclose(smooth, live, atol=0.05)
    assert np.abs(np.diff(smooth[:, 2:47], 2, axis=0)).mean() < 0.5 * np.abs(np.diff(live[:, 2:47], 2, axis=0)).mean()


@pytest.mark.parametrize(
    "command",
    ["", "track", "demo", "view", "calibrate", "train", "recognize", "evaluate", "check", "convert", "live", "play"],
)
def test_help_loads_no_heavy_library(command):
    arguments = [sys.executable, "-X", "importtime", ACTPOSE, *command.split(), "--help"]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert not {line.split()[-1] for line in imports.splitlines()} & {"numpy", "numba", "cv2", "av", "scipy", "rclpy"}

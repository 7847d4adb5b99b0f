"""`actpose track --preset components`, from end to end."""

import json
import shutil
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
from made_files import run, write_video

from actpose.cli.demo import SAMPLE
from actpose.formats.takes import read_motions

PRESET = "--preset=components"
WALK = "--cameras=cam2", "--set=recording.start=6", "--set=recording.end=8"


def pictures(path):
    return [frame.to_ndarray(format="rgb24") for frame in av.open(str(path)).decode(video=0)]


def relative_errors(folder, truth):
    """Of the limbs' joints, for each true pose that has a result within 0.75 m."""
    found = [pair for motion in read_motions(folder).values() for pair in zip(motion.times, motion.positions)]
    errors = []
    for motion in read_motions(truth).values():
        for time, pose in zip(motion.times, motion.positions):
            offsets = [own - pose for stamp, own in found if abs(stamp - time) < 0.008]
            near = [offset for offset in offsets if np.linalg.norm(offset, axis=1).mean() < 0.75]
            errors += sorted(np.linalg.norm(offset[3:] - offset[0], axis=1).mean() for offset in near)[:1]
    return errors


def test_a_walk_is_followed_alike_in_every_run_and_shown_in_the_preview(tmp_path):
    for name, options in (("first", ["--preview"]), ("second", [])):
        result = run("track", SAMPLE, "-o", tmp_path / name, PRESET, "--smooth", *WALK, *options)
        assert result.exit_code == 0, result.output
    errors = relative_errors(tmp_path / "first", SAMPLE / "truth")
    assert len(errors) > 55 and np.mean(errors) < 0.13
    assert (tmp_path / "first/joints.csv").read_text() == (tmp_path / "second/joints.csv").read_text()
    assert not (tmp_path / "first/door.csv").exists()
    layers = pictures(tmp_path / "first/preview.mp4")[-1][-120:, :90]
    assert (layers.max(axis=2) < 50).mean() > 0.4 and (layers.min(axis=2) > 200).mean() > 0.05


def test_it_starts_again_after_a_break(tmp_path):
    empty, shown = pictures(SAMPLE / "background/cam1.mp4")[:1], pictures(SAMPLE / "cam1.mp4")
    write_video(tmp_path / "cam1.mp4", empty * 3 + shown[:10] + empty * 30 + shown[10:20], rate=30)
    shutil.copy(SAMPLE / "calibration.toml", tmp_path)
    assert run("track", tmp_path, "-o", tmp_path / "out", PRESET, "--smooth").exit_code == 0
    (motion,) = read_motions(tmp_path / "out").values()
    frames = set(np.round(motion.times * 30))
    assert {5, 12, 46, 52} <= frames and not {0, 38} & frames


def test_an_uncalibrated_video_needs_no_network(tmp_path):
    video = tmp_path / "clip.mp4"
    write_video(video, pictures(SAMPLE / "background/cam1.mp4")[:1] + pictures(SAMPLE / "cam1.mp4")[150:240:3], rate=10)
    program = (
        "import sys, atexit; from actpose.cli import main;"
        "atexit.register(lambda: print([name for name in sys.modules if 'litert' in name or 'cues.network' in name]));"
        "main()"
    )
    command = [sys.executable, "-c", program, "track", video, "-o", tmp_path / "out", PRESET]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("[]\n")
    heads = np.concatenate([motion.positions[:, 2, 2] for motion in read_motions(tmp_path / "out").values()])
    assert len(heads) > 20 and 1.35 < np.median(heads) < 1.75


def grey(folder):
    write_video(folder / "cam1.mp4", [np.repeat(rgb[..., 1:2], 3, axis=2) for rgb in pictures(SAMPLE / "cam1.mp4")[:3]])


def moving(folder):
    (folder / "camera_poses.txt").write_text("0 0 0 1.5 -0.5 0.5 -0.5 0.5\n20 9 0 1.5 -0.5 0.5 -0.5 0.5\n")


def hand_held(folder):
    room = pictures(SAMPLE / "background/cam1.mp4")[0]
    write_video(folder / "cam1.mp4", [np.roll(room, 2 * frame, axis=1) for frame in range(25)])


def small_mask(folder):
    (folder / "scene").mkdir()
    cv2.imwrite(str(folder / "scene/chair_occluder.png"), np.full((240, 320), 255, np.uint8))


def second_camera(folder):
    shutil.copy(SAMPLE / "cam2.mp4", folder)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(grey, "grey"), (moving, "moves"), (hand_held, "moves"), (small_mask, "320x240"), (second_camera, "--cameras")],
)
def test_what_it_cannot_use_is_refused_with_the_cause(tmp_path, spoil, cause):
    for name in ("cam1.mp4", "calibration.toml"):
        shutil.copyfile(SAMPLE / name, tmp_path / name)
    spoil(tmp_path)
    result = run("track", tmp_path, "-o", tmp_path / "out", PRESET)
    assert result.exit_code and cause in result.output and len(result.output.splitlines()) == 1


def test_the_office(data, tmp_path):
    office = data / "rendered/office"
    assert run("track", office, "-o", tmp_path, PRESET, "--smooth").exit_code == 0
    errors = relative_errors(tmp_path, office / "truth")
    assert np.mean(errors) < 0.13
    assert len(errors) > 0.75 * sum(len(motion.times) for motion in read_motions(office / "truth").values())
    found, true = (
        np.genfromtxt(folder / "door.csv", delimiter=",", names=True) for folder in (tmp_path, office / "truth")
    )
    assert found["time"] == pytest.approx(true["time"], abs=1e-3)
    assert np.abs(found["width_px"] - true["width_px"]).mean() < 5
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["components"]["samples"] == 2500

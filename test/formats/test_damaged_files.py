"""Whatever a file holds, a parser gives finite numbers or one line: no other error, and no warning."""

import json
import re
import warnings
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_files import (
    CALIBRATION_WRITERS,
    acclaim_files,
    sample_joints,
    sample_rig,
    settings,
    tum_bvh,
    vicon_points,
    write_c3d,
)

from actpose.errors import InputError
from actpose.formats.calibration import load_calibration
from actpose.formats.export.trc import write_trc
from actpose.formats.mocap import read_motion_capture
from actpose.formats.openpose import read_sightings
from actpose.formats.recording import read_truth
from actpose.formats.trajectory import read_trajectory
from actpose.records import Motion

SETTINGS = settings()
ODDITIES = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-320",
    "9" * 40,
    "nan",
    "inf",
    "null",
    "true",
    "[]",
    "{}",
    "[[]]",
    '"',
    "'x'",
    "\n",
]
ODDITIES += [*"[]{},;:=#<>&*-.\t\r", "\N{SUPERSCRIPT TWO}", "\u2028", "&a [*a]", "? [1]", "2024-01-01", "<a/>"]


def damaged(text, random):
    """Up to three words, numbers or lines are replaced, doubled or removed, or the end is cut off."""
    for _ in range(random.randint(1, 3)):
        parts = re.split(random.choice([r"([\w.+-]+)", r"(.*\n)", r"(\[[^\[\]]*\])", r"(.)"]), text)
        place = random.randrange(1, max(len(parts), 2), 2) % len(parts)
        changes = [[random.choice(ODDITIES)], [random.choice(ODDITIES)], [random.choice(parts)], [parts[place]] * 2]
        parts[place : place + 1 if random.random() < 0.95 else None] = random.choice(changes)
        text = "".join(parts)
    return text


def calibration_case(tool):
    def read(folder):
        for camera in load_calibration(folder, SETTINGS).cameras:
            camera.lens().project(np.array([[0.1, 0.1, 1.0]]))
            yield from (camera.matrix, camera.distortion, camera.time_offset)
            yield 0 if camera.world_from_camera is None else camera.world_from_camera

    return lambda folder: CALIBRATION_WRITERS[tool](folder, dict(list(sample_rig().items())[:2])), read


def files_case(texts, read):
    return lambda folder: [(folder / name).write_text(text) for name, text in texts.items()], read


def numbers_of(take):
    for motion in take.motions.values() if take else ():
        assert (np.diff(motion.times) > 0).all()
        yield from (motion.times, motion.positions[~np.isnan(motion.positions)])


def capture(name):
    return lambda folder: numbers_of(read_motion_capture(folder / name))


def write_trial(folder):
    for part in ("Image_Data/Jog_1_(C1)", "Sync_Data"):
        (folder / part).mkdir(parents=True)
    write_c3d(folder / "Mocap_Data" / "Jog_1.c3d", vicon_points(sample_joints()[1][:20]), 120)
    (folder / "Sync_Data" / "Jog_1_(C1).ofs").write_text("3\n2.5\n2.0\n")


TUM_NAMES = [
    f"{joint}{axis}"
    for joint in ["BEC", *(j + s for j in ("OA", "UA", "HA", "OS", "US", "FU") for s in "LR")]
    for axis in "XYZ"
]
TUM_POSES = "\n".join(",".join(map(str, row)) for row in (["instance", *TUM_NAMES], range(1, 41), range(2, 42)))
CASES = {tool: calibration_case(tool) for tool in CALIBRATION_WRITERS if tool != "pose2sim"} | {
    "bvh": files_case({"a.bvh": tum_bvh(4).replace("BEC", "Hips")}, capture("a.bvh")),
    "acclaim": files_case(dict(zip(("a.asf", "a.amc"), acclaim_files())), capture("a.amc")),
    "trc": (
        lambda folder: write_trc(folder / "a.trc", Motion(*(own[:2] for own in sample_joints()))),
        capture("a.trc"),
    ),
    "trajectory": files_case(
        {"a.txt": "# poses\n0 1 2 3 0 0 0 1\n1.5 1 2 3 0 0 1 0\n"},
        lambda folder: [(own := read_trajectory(folder / "a.txt")).at(np.mean(own.times))],
    ),
    "openpose": files_case(
        {"a.json": json.dumps({"people": [{"pose_keypoints_2d": [10.5, 20, 0.5] * 17}]})},
        lambda folder: [own.keypoints[own.confidence > 0] ** 2 for own in read_sightings(folder / "a.json")],
    ),
    "tum_kitchen": files_case(
        {"poses.csv": TUM_POSES, "labels.csv": "instance,lefthand,trunk\n1,Reaching,Still\n2,Reaching,Still\n"},
        lambda folder: numbers_of(read_truth(folder, settings(first_pose_frame=0))),
    ),
    "humaneva_trial": (write_trial, lambda folder: numbers_of(read_truth(folder, SETTINGS))),
}


def read_damaged(folder, read, change):
    """`change` gives a file and its new text. Bytes stand for themselves, so that C3D is damaged too."""
    file, text = change({path: path.read_bytes().decode("latin-1") for path in sorted(folder.rglob("*.*"))})
    original = file.read_bytes()
    file.write_bytes(text.encode("latin-1", "replace") if file.suffix == ".c3d" else text.encode())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert all(np.isfinite(values).all() for values in read(folder))
    except InputError as error:
        assert "\n" not in str(error)
        assert str(folder) in str(error)
    finally:
        file.write_bytes(original)


def at_random(seed):
    def change(texts):
        random = Random(seed)
        file = random.choice(list(texts))
        return file, damaged(texts[file], random)

    return change


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = {name: tmp_path_factory.mktemp(name) for name in CASES}
    for name, (write, read) in CASES.items():
        write(made[name])
        assert list(read(made[name])), name
    return made


@pytest.mark.parametrize("name", CASES)
@given(st.integers(0, 10**9))
def test_random_damage(folders, name, seed):
    read_damaged(folders[name], CASES[name][1], at_random(seed))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("openpose", "10.5", "1e308"), ("tum_kitchen", ",11,", ",11e308,")],
)
def test_what_longer_fuzzing_found(folders, name, old, new):
    def change(texts):
        return next((file, text.replace(old, new, 1)) for file, text in texts.items() if old in text)

    read_damaged(folders[name], CASES[name][1], change)

import re

import numpy as np
import pybvh
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_files import acclaim_files, run, sample_joints, tum_bvh, vicon_points, write_c3d

from actpose.body.joints import JOINTS
from actpose.errors import InputError
from actpose.formats.mocap import read_motion_capture
from actpose.formats.mocap.bvh import read_bvh
from actpose.formats.takes import read_take

TIMES, TRUE = (part[:40] for part in sample_joints())
LEFT_HIP, LEFT_KNEE, LEFT_ANKLE, RIGHT_ANKLE = map(JOINTS.index, ("left_hip", "left_knee", "left_ankle", "right_ankle"))
POSE2SIM = [f"{name[0].upper()}{name.partition('_')[2].title()}" if "_" in name else name.title() for name in JOINTS]


def motion_of(path):
    return read_motion_capture(path).motions[0]


def trc(positions, unit, separator="\t"):
    rows = [["PathFileType", 4], ["DataRate", "NumFrames", "Units"], [30, len(positions), unit]]
    rows += [["Frame#", "Time", *(cell for name in POSE2SIM for cell in (name, "", ""))], ["", "", "X1", "Y1"], []]
    rows += [[index + 1, TIMES[index], *row.ravel()] for index, row in enumerate(positions)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@given(st.permutations("XYZ"), st.integers(0, 99))
def test_bvh_is_posed_as_pybvh_poses_it(tmp_path_factory, order, seed):
    head = (
        tum_bvh(3)
        .partition("0.4\n")[0]
        .replace("Zrotation Xrotation Yrotation", " ".join(f"{a}rotation" for a in order))
    )
    path = tmp_path_factory.mktemp("bvh") / "a.bvh"
    np.savetxt(path, np.random.default_rng(seed).uniform(-180, 180, (3, 42)), header=head + "0.4", comments="")
    theirs, ours = pybvh.read_bvh_file(path, world_up="+z"), read_bvh(path).points
    for name, expected in zip(theirs.joint_names, theirs.joint_positions().swapaxes(0, 1), strict=True):
        np.testing.assert_allclose(ours[name], expected, atol=1e-6)


def test_position_channels_below_the_root_replace_the_offset(tmp_path):
    text = tum_bvh(1).replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1)
    (tmp_path / "a.bvh").write_text(text.replace(" 900 0 0 0", " 900 0 0 0 200 0 500"))
    assert read_bvh(tmp_path / "a.bvh").points["OA.L"].tolist() == [[200, 2000, 1400]]


def test_a_rest_pose_before_the_motion_is_dropped(tmp_path):
    text = re.sub(r"(?m)^([1-9]0 2000 900) 0", r"\1 80", tum_bvh(6).replace("BEC", "Hips"))
    (tmp_path / "a.bvh").write_text(text)
    np.testing.assert_allclose(motion_of(tmp_path / "a.bvh").positions[:, 0, 0], [0.01, 0.02, 0.03, 0.04, 0.05])


def test_amc_turns_bones_about_their_own_axes(tmp_path):
    for name, text in zip(("07.asf", "07_01.amc"), acclaim_files()):
        (tmp_path / name).write_text(text)
    (tmp_path / "0.asf").write_text("another person's")
    motion = motion_of(tmp_path / "07_01.amc")
    assert motion.times.tolist() == [0, 1 / 120]
    np.testing.assert_allclose(motion.positions[:, LEFT_ANKLE] / 0.0254, [(4, 0, 3), (4, 16, 19)], atol=1e-9)


@given(st.sampled_from([("m", 1), ("mm", 1000), ("cm", 100), ("", 1000)]), st.booleans(), st.sampled_from("\t;,"))
def test_trc_in_any_unit_with_y_or_z_up(tmp_path_factory, unit, y_up, separator):
    positions = TRUE[..., [0, 2, 1]] * (1, 1, -1) if y_up else TRUE
    text = trc(positions * unit[1], unit[0], separator)
    path = tmp_path_factory.mktemp("trc") / "a.TRC"
    path.write_text(text.replace(".", ",") if separator == ";" else text, encoding="utf-8-sig", newline="\r\n")
    np.testing.assert_allclose(motion_of(path).positions, TRUE, atol=1e-3)
    np.testing.assert_allclose(motion_of(path).times, TIMES)


def test_c3d_with_a_missing_marker_becomes_a_labelled_take(tmp_path):
    points = {f"Anna:{name}": path for name, path in vicon_points(TRUE).items()}
    points["Anna:LFEO"][5] = 0
    assert (
        run("convert", write_c3d(tmp_path / "a.c3d", points, 100), tmp_path / "take", "--action", "wave").exit_code == 0
    )
    take, expected = read_take(tmp_path / "take"), TRUE.copy()
    expected[5, LEFT_KNEE] = np.nan
    np.testing.assert_allclose(take.motions[0].positions[:, 3:], expected[:, 3:], atol=1e-3)
    assert [(own.start, own.end, own.action) for own in take.segments] == [(0, 0.4, "wave")]


def test_hips_are_placed_from_pelvis_markers(tmp_path):
    points = {
        name: path for name, path in vicon_points(TRUE - TRUE[0, 0] * (1, 1, 0)).items() if not name.endswith("FEP")
    }
    markers = {"LASI": (100, 125, 1000), "RASI": (100, -125, 1000), "LPSI": (-80, 40, 1000), "RPSI": (-80, -40, 1000)}
    points |= {name: np.tile(place, (len(TRUE), 1)) for name, place in markers.items()}
    hip = motion_of(write_c3d(tmp_path / "a.c3d", points, 100)).positions[0, LEFT_HIP]
    np.testing.assert_allclose(hip, (0.1 - 0.19 * 0.25, 0.36 * 0.25, 1 - 0.3 * 0.25), atol=1e-6)


def test_a_file_that_ends_early_gives_its_whole_frames(tmp_path, caplog):
    (tmp_path / "a.trc").write_text(trc(TRUE, "m")[:2000])
    c3d = write_c3d(tmp_path / "a.c3d", vicon_points(TRUE), 100)
    c3d.write_bytes(c3d.read_bytes().rstrip(b"\0")[:-20])
    for path, count in ((tmp_path / "a.trc", range(2, 8)), (c3d, [len(TRUE) - 1])):
        positions = motion_of(path).positions
        assert len(positions) in count and f"{path} ends after {len(positions)} of" in caplog.text
        np.testing.assert_allclose(positions[:, 3:], TRUE[: len(positions), 3:], atol=1e-3)


@pytest.mark.parametrize(
    ("names", "mapping"),
    [
        ("{}W1 {}W2", ""),
        ("{}_RSP {}_USP", ""),
        ("{}_lwrist_study {}_mwrist_study", ""),
        ("{}7 {}8", "{}_wrist={}7+{}8"),
    ],
)
def test_a_wrist_lies_between_its_markers(tmp_path, names, mapping):
    points = vicon_points(TRUE)
    for letter in "LR":
        centre = points.pop(f"{letter}RAO")
        points |= {name.format(letter): centre + shift for name, shift in zip(names.split(), (20, -20))}
    entries = [mapping.format(side, letter, letter) for side, letter in (("left", "L"), ("right", "R")) if mapping]
    options = ["--set", f"recording.markers={','.join(entries)}"] if mapping else []
    assert run("convert", write_c3d(tmp_path / "a.c3d", points, 100), tmp_path / "take", *options).exit_code == 0
    np.testing.assert_allclose(read_take(tmp_path / "take").motions[0].positions[:, 3:], TRUE[:, 3:], atol=1e-3)


def test_a_floor_that_is_far_off_is_moved_to_zero(tmp_path):
    positions = motion_of(write_c3d(tmp_path / "a.c3d", vicon_points(TRUE - (0, 0, 0.9)), 100)).positions
    np.testing.assert_allclose(positions[:, 3:], TRUE[:, 3:], atol=0.02)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.bvh", tum_bvh(5)[:-30], "declares 5 frames"),
        ("a.bvh", tum_bvh(5)[:300], "no MOTION"),
        ("a.bvh", tum_bvh(5).replace("US.L", "Stilt"), "known as left_knee"),
        ("a.amc", acclaim_files()[1], r"needs its skeleton.*a\.asf"),
        ("a.c3d", "not one", "no C3D"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_one_line(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"^[^\n]*{name}[^\n]*{cause}[^\n]*$"):
        motion_of(tmp_path / name)


@pytest.mark.parametrize(
    "file",
    [
        "mhad/skl_s01_a10_r01.bvh",
        "accad/Female1_B03_Walk.bvh",
        "cmu/02_03.bvh",
        "cmu/14_08.bvh",
        "cmu/14_14.bvh",
        "tum/poses.bvh",
        "asf_amc/86_01.amc",
        "asf_amc/HDM_bk_lieDownFloor_005_120.amc",
    ],
)
def test_real_files_start_with_an_adult_who_stands_on_the_floor(data, file):
    motion = motion_of(data / "motion" / file)
    start = motion.positions[:30]
    assert 1.25 < start[0, JOINTS.index("head"), 2] < 1.8
    assert 0 < start[:, [LEFT_ANKLE, RIGHT_ANKLE], 2].min() < 0.16
    assert np.abs(start[1] - start[0]).max() / motion.times[1] < 8
    facing = np.cross(start[0, LEFT_HIP] - start[0, 0], (0, 0, 1))
    knees = motion.positions[:, LEFT_KNEE] - motion.positions[:, [LEFT_HIP, LEFT_ANKLE]].mean(axis=1)
    assert (knees[:30] @ facing).mean() > 0, "knees bend forwards, or else left and right are swapped"

"""Writes videos, calibrations and bags as other tools do, with none of actpose's own writers."""

import json
from fractions import Fraction
from importlib import resources
from itertools import pairwise
from pathlib import Path

import av
import cv2
import ezc3d
import numpy as np
import pytest
import tomli
import tomli_w
import yaml
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from actpose.body.joints import JOINTS, SIDES
from actpose.cli import main
from actpose.settings import load_settings

SAMPLE = Path(str(resources.files("actpose") / "data" / "sample"))
SIZE = (64, 48)


def settings(**changes):
    return load_settings(changes={key if "." in key else f"recording.{key}": value for key, value in changes.items()})


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def numbered(index, size=SIZE):
    """A grey picture whose brightness tells its number, up to 49."""
    return np.full((size[1], size[0], 3), 5 * (index % 50), np.uint8)


def number_of(frame):
    return round(frame.picture.rgb().mean() / 5)


def write_video(path, pictures, rate=25, times=None, degrees=0, codec="libx264", options=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options or {}) as file:
        quality = {"crf": "10"} if codec == "libx264" else {}
        stream = file.add_stream(codec, rate=rate, options=quality | {"g": "10", "bf": "2", "qmax": "2"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.thread_count = 1
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if degrees:
            pytest.importorskip("av", minversion="18", reason="older PyAV cannot write a rotation tag")
            stream.set_display_rotation(degrees)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = index if times is None else round(1000 * times[index])
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def sample_rig(size=None):
    """The sample's cameras as tables of an Anipose file; with `size`, for pictures of that size."""
    rig = tomli.loads((SAMPLE / "calibration.toml").read_text())
    for camera in rig.values() if size else ():
        camera["matrix"] = (np.diag([*np.divide(size, camera["size"]), 1]) @ camera["matrix"]).tolist()
        camera["size"] = list(size)
    return rig


def write_toml(path, tree):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomli_w.dumps(tree))
    return path


def write_folder(folder, counts=(10, 10, 10, 10), rates=(25, 25, 25, 25)):
    for index, (count, rate) in enumerate(zip(counts, rates), start=1):
        write_video(folder / f"cam{index}.mp4", [numbered(number) for number in range(count)], rate)
    write_toml(folder / "calibration.toml", sample_rig(SIZE))
    return folder


def camera_from_world(camera):
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = Rotation.from_rotvec(camera["rotation"]).as_matrix(), camera["translation"]
    return motion


def in_other_world(rig, scale=1.0, degrees_about_x=0):
    """The same cameras, in a world whose points are ours turned about x and scaled."""
    turn = Rotation.from_euler("x", degrees_about_x, degrees=True)
    return {
        key: camera
        | {
            "rotation": (Rotation.from_rotvec(camera["rotation"]) * turn.inv()).as_rotvec().tolist(),
            "translation": [scale * value for value in camera["translation"]],
        }
        for key, camera in rig.items()
    }


def knocked(camera, degrees=3.0, metres=0.1):
    motion = camera_from_world(camera)
    turn = Rotation.from_rotvec(np.radians(degrees) * np.array([0.6, 0.8, 0]))
    translation = turn.apply(motion[:3, 3] + metres * np.array([0, 0.6, 0.8]))
    return camera | {
        "rotation": (turn * Rotation.from_matrix(motion[:3, :3])).as_rotvec().tolist(),
        "translation": translation.tolist(),
    }


def write_storage(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in values.items():
        storage.write(key, value if key == "names" else np.array(value, float))
    storage.release()


def _anipose(folder, rig):
    write_toml(folder / "calibration.toml", {f"cam_{i}": own for i, own in enumerate(reversed(rig.values()))})


def _freemocap(folder, rig):
    rig = {
        key: own | {"name": f"sesh_2024_01_02_synced_{key.title()}"} for key, own in in_other_world(rig, 1e3).items()
    }
    write_toml(folder / "sesh_camera_calibration.toml", rig | {"metadata": {"charuco_square_size": 58.0}})


def _pose2sim(folder, rig):
    rig = {f"int_cam0{key[-1]}_img": own | {"name": f"int_cam0{key[-1]}_img"} for key, own in rig.items()}
    write_toml(folder / "calibration" / "Calib_scene.toml", rig)


def _caliscope(folder, rig):
    cameras = {
        key[-1]: {k: v for k, v in own.items() if k != "name"}
        | {"cam_id": int(key[-1]), "rotation": camera_from_world(own)[:3, :3].tolist()}
        for key, own in rig.items()
    }
    write_toml(folder / "camera_array.toml", {"cameras": cameras | {"9": {"cam_id": 9, "matrix": "null"}}})


def _easymocap(folder, rig):
    for file, parts in {
        "intri": {"K": "matrix", "dist": "distortions"},
        "extri": {"R": "rotation", "T": "translation"},
    }.items():
        values = {f"{part}_{name}": own[key] for name, own in rig.items() for part, key in parts.items()}
        write_storage(folder / f"{file}.yml", {"names": list(rig)} | values)


def _panoptic(folder, rig):
    cameras = [
        {"name": name, "resolution": own["size"], "K": own["matrix"], "distCoef": [*own["distortions"], 0]}
        | {"R": camera_from_world(own)[:3, :3].tolist(), "t": [[value] for value in own["translation"]]}
        for name, own in in_other_world(rig, 100, 90).items()
    ]
    (folder / "calibration_room.json").write_text(json.dumps({"cameras": cameras}, indent=1))


def _kalibr(folder, rig, with_imu=True):
    chain, previous = {}, None
    for name, own in rig.items():
        (fx, _, cx), (_, fy, cy), _ = own["matrix"]
        chain[name] = {"camera_model": "pinhole", "intrinsics": [fx, fy, cx, cy], "resolution": own["size"]}
        chain[name] |= {"distortion_model": "radtan", "distortion_coeffs": own["distortions"]}
        motion = camera_from_world(own)
        chain[name] |= {"T_cam_imu": motion.tolist()} if with_imu else {}
        chain[name] |= {} if previous is None else {"T_cn_cnm1": (motion @ np.linalg.inv(previous)).tolist()}
        previous = motion
    (folder / "room-camchain.yaml").write_text(yaml.safe_dump(chain))


def _opencv_xml(folder, rig):
    keys = {"CameraMatrix": "matrix", "DistortionCoeffs": "distortions"}
    keys |= {"RotationVector": "rotation", "TranslationVector": "translation"}
    for name, own in in_other_world(rig, 1e3, 180).items():
        write_storage(folder / name / "config.xml", {key: own[part] for key, part in keys.items()})


def _humaneva(folder, rig):
    folder.mkdir(parents=True, exist_ok=True)
    for name, own in rig.items():
        (fx, _, cx), (_, fy, cy), _ = own["matrix"]
        motion = camera_from_world(own)
        np.savetxt(
            folder / f"{name}.cal",
            [fx, fy, cx, cy, 0, *own["distortions"], 0, *motion[:3, :3].flat, *1e3 * motion[:3, 3]],
        )


CALIBRATION_WRITERS = {
    write.__name__[1:]: write
    for write in (_anipose, _freemocap, _pose2sim, _caliscope, _easymocap, _panoptic, _kalibr, _opencv_xml, _humaneva)
}
"""Each writes a rig into a folder, under the tool's usual file names."""


MARKERS = {"shoulder": "CLO", "elbow": "HUO", "wrist": "RAO", "hip": "FEP", "knee": "FEO", "ankle": "TIO"}
"""Vicon's names for joint centres."""


def sample_joints():
    """Times (n,) and joints (n, 15, 3) of the sample's person."""
    rows = np.loadtxt(SAMPLE / "truth" / "joints.csv", delimiter=",", skiprows=1)
    return rows[:, 0], rows[:, 2:].reshape(len(rows), -1, 3)


def vicon_points(joints):
    """In millimetres."""
    limbs = {f"{side[0].upper()}{code}": f"{side}_{part}" for side in SIDES for part, code in MARKERS.items()}
    return {name: 1e3 * joints[:, JOINTS.index(joint)] for name, joint in (limbs | {"TRXO": "neck"}).items()}


def write_c3d(path, points, rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    file = ezc3d.c3d()
    for name, value in {"RATE": [rate], "LABELS": list(points), "UNITS": ["mm"]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = np.array(list(points.values())).transpose(2, 0, 1)
    file.write(str(path))
    return path


def tum_bvh(frames):
    """A stick figure with the joint names of TUM Kitchen, that slides along x by 10 mm a frame."""

    def chain(*joints):
        (name, offset), *rest = joints
        end = chain(*rest) if rest else "End Site\n{\nOFFSET 0 0 -50\n}\n"
        return f"JOINT {name}\n{{\nOFFSET {offset}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{end}}}\n"

    limbs = "".join(
        chain((f"OA.{side}", f"{sign}180 0 480"), (f"UA.{side}", "0 0 -280"), (f"HA.{side}", "0 0 -240"))
        + chain((f"OS.{side}", f"{sign}90 0 0"), (f"US.{side}", "0 0 -420"), (f"FU.{side}", "0 0 -400"))
        for side, sign in (("L", ""), ("R", "-"))
    )
    root = "OFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    rows = "".join(f"{10 * frame} 2000 900{' 0' * 39}\n" for frame in range(frames))
    return f"HIERARCHY\nROOT BEC\n{{\n{root}\n{limbs}}}\nMOTION\nFrames: {frames}\nFrame Time: 0.4\n{rows}"


def acclaim_files():
    """The texts of an ASF and an AMC in inches: a person who stands, and then bends the left knee by 90 degrees."""
    bones, hierarchy = "", ""
    for side, x in (("l", 1), ("r", -1)):
        leg = [("hipjoint", f"{x} 0 0", 4), ("femur", "0 -1 0", 16), ("tibia", "0 -1 0", 16), ("foot", "0 0 1", 4)]
        arm = [
            ("clavicle", f"{0.28 * x} 0.96 0", 20),
            ("humerus", "0 -1 0", 11),
            ("radius", "0 -1 0", 9),
            ("wrist", "0 -1 0", 3),
        ]
        for limb in (leg, arm):
            for name, direction, length in limb:
                axis = "0 0 90 XYZ\ndof ry" if name == "tibia" else "0 0 0 XYZ"
                bones += f"begin\nname {side}{name}\ndirection {direction}\nlength {length}\naxis {axis}\nend\n"
            hierarchy += "".join(f"{side}{parent[0]} {side}{child[0]}\n" for parent, child in pairwise(limb))
    skeleton = f":units\nlength 1\nangle deg\n:root\norder TX TY TZ RX RY RZ\n:bonedata\n{bones}"
    skeleton += f":hierarchy\nbegin\nroot lhipjoint rhipjoint lclavicle rclavicle\n{hierarchy}end\n"
    return skeleton, ":DEGREES\n" + "".join(
        f"{n}\nroot 0 35 0 0 0 0\nltibia {a}\nrtibia 0\n" for n, a in ((1, 0), (2, -90))
    )

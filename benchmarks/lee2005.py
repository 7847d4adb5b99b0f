"""Trials A, B and C of Lee and Nevatia 2005 on the rendered office, and the speed of `--preset components`."""

import tempfile
from pathlib import Path

import numpy as np
from measure import DATA, peer_ms, print_header, print_row, score, track

from actpose.body.joints import JOINTS
from actpose.cameras.camera import Camera
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_motions
from actpose.settings import Settings

OFFICE = DATA / "rendered/office"
PRESET = ("--preset", "components", "--smooth")
TRIALS = {"A": ("both", 23.54), "B": ("forward", 27.55), "C": ("none", 31.72)}
"""The dynamic proposals, and the paper's error in pixels."""
PAPER_MM_A_PIXEL = 9.0
PARTS = {"pelvis": 1, "neck": 1, "head": 0.3, "shoulder": 0.6, "elbow": 0.6, "knee": 0.6, "wrist": 0.4, "ankle": 0.4}
WEIGHTS = [PARTS.get(name.split("_")[-1], 0) for name in JOINTS]
"""The paper's, but for the tips of hands and feet, which the truth lacks."""
SAME_TIME, SAME_PERSON = 0.008, 0.75


def weighted_errors(result: Path, camera: Camera) -> np.ndarray:
    """Millimetres across the picture, in depth from the hips, and in all, over the true poses that have a result."""
    times, poses = (
        np.concatenate(each) for each in zip(*((one.times, one.positions) for one in read_motions(result).values()))
    )
    errors = []
    for motion in read_motions(OFFICE / "truth").values():
        for time, true in zip(motion.times, motion.positions):
            candidates = poses[np.abs(times - time) < SAME_TIME]
            apart = np.linalg.norm(candidates - true, axis=2).mean(axis=1)
            if apart.min(initial=np.inf) < SAME_PERSON:
                errors.append(joint_errors(candidates[apart.argmin()], true, camera))
    return 1e3 * np.average(np.mean(errors, axis=0), axis=1, weights=WEIGHTS)


def joint_errors(found: np.ndarray, true: np.ndarray, camera: Camera) -> np.ndarray:
    found, true = ((pose - camera.centre) @ camera.rotation for pose in (found, true))
    across = np.linalg.norm(found / found[:, 2:] * true[:, 2:] - true, axis=1)
    depth = np.abs((found - true)[:, 2] - (found - true)[0, 2])
    return np.array([across, depth, np.hypot(across, depth)])


def door_widths(folder: Path) -> np.ndarray:
    return np.genfromtxt(folder / "door.csv", delimiter=",", names=True)["width_px"]


def main(out: Path) -> None:
    (camera,) = open_recording(OFFICE, Settings()).cameras
    track(OFFICE, out / "warm", *PRESET, "--set=recording.end=4")
    print_header("Trial", "Image mm", "Depth mm", "Weighted mm", "Paper mm", "relative_mm", "error_mm", "coverage")
    costs = {}
    for trial, (dynamics, paper) in TRIALS.items():
        costs[trial] = track(OFFICE, out / trial, *PRESET, f"--set=components.dynamics={dynamics}")
        figures = score(out / trial, OFFICE / "truth")
        scores = (figures[name] for name in ("relative_mm", "error_mm", "coverage"))
        print_row(trial, *weighted_errors(out / trial, camera), paper * PAPER_MM_A_PIXEL, *scores)

    (cost, frames), peer = costs["A"], peer_ms(OFFICE, out / "peer")
    door = np.abs(door_widths(out / "A") - door_widths(OFFICE / "truth")).mean()
    print_header("Door px", "CPU ms a frame", "Peer", "Speed ratio", "MB")
    print_row(door, 1e3 * cost.cpu / frames, peer, peer * frames / 1e3 / cost.cpu, cost.megabytes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

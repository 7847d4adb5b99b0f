"""`actpose calibrate` against the true cameras, and its cost beside `actpose track`.

Name parts to run only those: accuracy, film, cameras. All of it takes about 3 minutes.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import tomli
import tomli_w
from measure import ACTPOSE, DATA, TOOLS, print_header, print_row, timed, track
from scipy.spatial.transform import Rotation

from actpose.formats.calibration import load_calibration
from actpose.settings import Settings


def copy_of(scene: Path, folder: Path, with_lenses: bool, times: int = 1) -> Path:
    """Its videos, each so many `times`, with no poses."""
    folder.mkdir()
    tables, lenses = tomli.loads((scene / "calibration.toml").read_text()), {}
    for table in (own for own in tables.values() if "matrix" in own):
        for name in (table["name"] + "x" * repeat for repeat in range(times)):
            (folder / f"{name}.mp4").symlink_to(scene / f"{table['name']}.mp4")
            lenses[name] = {key: table[key] for key in ("size", "matrix", "distortions")}
    if with_lenses:
        (folder / "calibration.toml").write_text(tomli_w.dumps(lenses))
    return folder


def errors(found: Path, scene: Path) -> tuple[float, float, float]:
    """Of the worst camera, after one turn, shift and scale for all: degrees, centimetres and milliseconds."""
    cameras = [load_calibration(path, Settings()).cameras for path in (found, scene / "calibration.toml")]
    ours, true = (np.array([camera.world_from_camera for camera in own]) for own in cameras)
    turns = Rotation.from_matrix(true[:, :3, :3] @ ours[:, :3, :3].swapaxes(1, 2))
    ours, true = (own[:, :3, 3] - own[:, :3, 3].mean(axis=0) for own in (ours, true))
    ours = turns.mean().apply(ours)
    metres = np.linalg.norm(ours * (ours * true).sum() / (ours**2).sum() - true, axis=1).max()
    degrees = np.degrees((turns * turns.mean().inv()).magnitude().max())
    return degrees, 100 * metres, 1000 * max(abs(camera.time_offset) for camera in cameras[0])


def accuracy(scratch: Path) -> None:
    print_header("rendered scene", "given", "degrees", "cm", "ms", "CPU time over `track`'s")
    for scene in (DATA / "rendered" / name for name in ("home", "lab_test", "crowd")):
        tracking = track(scene, scratch / "out")[0].cpu
        for given in ("lenses", "nothing"):
            folder, found = copy_of(scene, scratch / f"{scene.name}_{given}", given == "lenses"), scratch / "found.toml"
            cost = timed(ACTPOSE, "calibrate", folder, "-o", found, "--overwrite")
            print_row(scene.name, given, *errors(found, scene), cost.cpu / tracking)


def film(scratch: Path) -> None:
    print_header("filmed `balance`, given", "degrees", "cm", "ms", "debiased_mm")
    scene, out = DATA / "real" / "balance", scratch / "out"
    for given in ("lenses", "nothing"):
        track(copy_of(scene, scratch / given, given == "lenses"), out)
        scored = timed(sys.executable, "-B", TOOLS / "score.py", out, scene / "reference", "--align")
        print_row(given, *errors(out / "calibration.toml", scene), json.loads(scored.output)["debiased_mm"])


def cameras(scratch: Path) -> None:
    print_header("cameras (those of `lab_test`, repeated)", "CPU time over `track`'s")
    scene, short = DATA / "rendered" / "lab_test", ("--set", "recording.end=10")
    for times in (2, 4):
        folder, found = copy_of(scene, scratch / f"{times}", True, times), scratch / f"{times}.toml"
        cost = timed(ACTPOSE, "calibrate", folder, "-o", found, *short)
        print_row(4 * times, cost.cpu / track(folder, scratch / "out", "--calibration", found, *short)[0].cpu)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, film, cameras)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))

"""How the cost of `actpose track` grows with cameras, pixels, people and length, and what a bad camera costs.

The inputs are made from `rendered/lab_train_a`: its cameras are repeated, its pictures resized, and its one person
pasted into the empty room several times. Ratios are to the lite peer on the plain recording.
"""

import copy
import json
import tempfile
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
import tomli
import tomli_w
from measure import DATA, peer_ms, print_header, print_row, score, track

from actpose.cameras.camera import Camera
from actpose.formats.recording import open_recording
from actpose.settings import Settings

SOURCE = DATA / "rendered" / "lab_train_a"
FRAMES, FPS = 240, 30
RECORDING = open_recording(SOURCE, Settings())
TABLES = tomli.loads((SOURCE / "calibration.toml").read_text())
PLACES = [np.array([x, y, 0]) for x, y in [(0, 0), (1.1, 0.3), (-1.1, -0.2), (0.2, 1.2), (-0.3, -1.2)]]
PLACES += [np.array([x, y, 0]) for x, y in [(1.2, -1), (-1.2, 1), (1.3, 1.4), (-1.4, -1.3), (0.6, -0.5)]]

Pictures = Callable[[Camera], Iterable[np.ndarray]]


def read(camera: Camera, folder: Path = SOURCE, count: int = FRAMES) -> list[np.ndarray]:
    with av.open(folder / f"{camera.name}.mp4") as video:
        return [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), count)]


def write(path: Path, pictures: Iterable[np.ndarray]) -> None:
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", FPS, options={"preset": "superfast", "crf": "23"})
        for index, picture in enumerate(pictures):
            if not index:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        video.mux(stream.encode())


def make(folder: Path, pictures: Pictures = read, count: int = 4, change: Callable[[dict], object] = id) -> Path:
    """A recording with `count` cameras. `change` edits each camera's calibration."""
    folder.mkdir()
    tables = {}
    for index, camera in zip(range(count), cycle(RECORDING.cameras)):
        name = f"cam{index + 1}"
        tables[name] = copy.deepcopy(TABLES[camera.name]) | {"name": name}
        change(tables[name])
        if index < len(RECORDING.cameras):
            write(folder / f"{name}.mp4", pictures(camera))
        else:
            (folder / f"{name}.mp4").symlink_to(f"{camera.name}.mp4")
    (folder / "calibration.toml").write_text(tomli_w.dumps(tables))
    return folder


def resized(folder: Path, size: tuple[int, int]) -> Path:
    """Scaled to the height, and cut or padded on the right to the width."""
    zoom = size[1] / RECORDING.cameras[0].lens.size[1]

    def change(table: dict) -> None:
        table["size"], table["matrix"] = list(size), (np.array(table["matrix"]) * [[zoom], [zoom], [1]]).tolist()

    return make(
        folder, lambda camera: (cv2.warpAffine(one, zoom * np.eye(2, 3), size) for one in read(camera)), 4, change
    )


def crowd(camera: Camera, count: int) -> Iterable[np.ndarray]:
    """Copies of the person, each moved in the picture as they would be by standing at one of the places."""
    empty = read(camera, SOURCE / "background", 1)[0]
    for picture, pose in zip(read(camera), RECORDING.truth().motions[0].positions):
        changed = (cv2.absdiff(picture, empty).max(axis=2) > 30).view(np.uint8)
        mask, canvas = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((5, 5))), empty.copy()
        centred = pose - (*pose[0, :2] * 0.7, 0)
        for place in sorted(PLACES[:count], key=lambda place: -np.linalg.norm(place - camera.centre)):
            move = cv2.estimateAffinePartial2D(camera.project(pose), camera.project(centred + place), method=cv2.LMEDS)[
                0
            ]
            cv2.copyTo(*(cv2.warpAffine(layer, move, camera.lens.size) for layer in (picture, mask)), canvas)
        yield canvas


def looped(camera: Camera) -> Iterable[np.ndarray]:
    pictures = read(camera)
    return islice(cycle(pictures + pictures[::-1]), 10 * FRAMES)


def one_camera(spoil: Callable[[list[np.ndarray]], list[np.ndarray]]) -> Pictures:
    return lambda camera: spoil(read(camera)) if camera.name == "cam2" else read(camera)


def knock(table: dict) -> None:
    if table["name"] == "cam2":
        turn = cv2.Rodrigues(np.radians([0.0, 3.0, 0.0]))[0]
        table["rotation"] = cv2.Rodrigues(turn @ cv2.Rodrigues(np.array(table["rotation"]))[0])[0].ravel().tolist()
        table["translation"] = (turn @ table["translation"]).tolist()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        out, plain = root / "out", make(root / "plain", count=16)
        names = [f"cam{index + 1}" for index in range(16)]
        four = ["--cameras", ",".join(names[:4])]
        lite = peer_ms(plain, root / "peer", *four)
        track(plain, out, "--set", "recording.end=1")  # Warms the caches.

        def row(name: str, recording: Path, *options: str) -> None:
            cost, frames = track(recording, out, *options)
            loop = json.loads((out / "run.json").read_text())["timings"]["cpu_seconds"]
            people = (len((out / "joints.csv").read_text().splitlines()) - 1) / frames
            print_row(
                name,
                1e3 * cost.cpu / frames,
                1e3 * cost.cpu / frames / lite,
                1e3 * loop / frames,
                round(cost.megabytes),
                people,
            )

        print(f"The lite peer takes {lite} CPU ms a frame for one person in four views.")
        print_header("Input", "CPU ms a frame", "Times the peer's", "Without imports", "MB", "People tracked")
        for count in (1, 2, 4, 8, 16):
            row(f"{count} of 16 cameras", plain, "--cameras", ",".join(names[:count]))
        for size in ((384, 288), (1280, 720), (1920, 1080)):
            row("{}x{}".format(*size), resized(root / str(size[0]), size))
        for count in (3, 6, 10):
            row(f"{count} people", make(root / f"people{count}", lambda camera, count=count: crowd(camera, count)))
        row("ten times as long", make(root / "long", looped))
        empty = make(root / "empty", lambda camera: islice(cycle(read(camera, SOURCE / "background")), 10 * FRAMES))
        row("an empty room, as long", empty)

        print_header("One of four cameras is", "debiased_mm")
        faults = {
            "sound": {},
            "turned by 3 degrees": {"change": knock},
            "0.2 s late": {"pictures": one_camera(lambda shown: shown[:1] * 6 + shown[:-6])},
            "stuck after 1 s": {"pictures": one_camera(lambda shown: shown[:FPS] + [shown[FPS]] * (FRAMES - FPS))},
            "dead after 1 s": {"pictures": one_camera(lambda shown: shown[:FPS])},
        }
        for name, fault in faults.items():
            track(make(root / name, **fault), out)
            print_row(name, score(out, SOURCE / "truth")["debiased_mm"])


if __name__ == "__main__":
    main()

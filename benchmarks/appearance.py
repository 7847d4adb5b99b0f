"""Stage 2 on appearance: each view against their fusion on the rendered lab, and clips of IXMAS.

usage: appearance.py [--only lab|ixmas] [--plot FILE]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from matplotlib.figure import Figure
from measure import ACTPOSE, DATA, print_header, print_row, score, timed
from threadpoolctl import threadpool_limits

from actpose.actions.cuboids import TICKS, CuboidForest
from actpose.actions.stages import Actions2D
from actpose.actions.ticks import RATE
from actpose.cues.appearance import Appearance, channels
from actpose.cues.foreground import Foreground
from actpose.formats.model import load_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import TakeWriter
from actpose.pipeline import Pipeline, Step
from actpose.records import Actions, Model
from actpose.settings import load_settings
from actpose.tracking import track
from actpose.training.cuboids import Clip, grow_cuboid_forests

TRAINING = [DATA / "rendered/lab_train_a", DATA / "rendered/lab_train_b"]
TEST = DATA / "rendered/lab_test"
SETTINGS = load_settings("silhouette")


def lab(folder: Path, plot: Path) -> None:
    training = timed(ACTPOSE, "train", *TRAINING, "-o", folder / "model", "--preset", "silhouette")
    model, recording = load_model(folder / "model"), open_recording(TEST, SETTINGS)
    steps = [step for _, step in track(recording, Pipeline(model, SETTINGS, recording.site), SETTINGS)]
    reports = {camera.name: stage_2(model, steps, slice(k, k + 1)) for k, camera in enumerate(recording.cameras)}
    reports |= {"fused": [step.actions_2d for step in steps], "3D poses": [step.actions for step in steps]}
    figures = {name: action_frames(steps, own, folder / "take") for name, own in reports.items()}
    print_header("`lab_test` (rendered)", *figures)
    print_row("action_frames", *figures.values())
    print_header("CPU ms a frame: channels", "Votes", "`train`, CPU s", "MB")
    print_row(*costs(model, steps), training.cpu, training.megabytes)

    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.subplots()
    colours = ["silver"] * len(recording.cameras) + ["C0", "C1"]
    axes.bar_label(axes.bar(list(figures), list(figures.values()), color=colours), fmt="%.2f")
    axes.set(ylabel="action_frames, rendered lab_test", ylim=(0, 1.1))
    figure.savefig(plot, dpi=90)


def stage_2(model: Model, steps: list[Step], cameras: slice) -> list[Actions]:
    stage = Actions2D(model, SETTINGS)
    return [stage.step(replace(step.observations, views=step.observations.views[cameras])) for step in steps]


def action_frames(steps: list[Step], reports: list[Actions], out: Path) -> float:
    with TakeWriter(out) as take:
        for step, actions in zip(steps, reports):
            take.add_people(step.people)
            take.add_actions(actions)
    return score(out, TEST / "truth")["action_frames"]


def costs(model: Model, steps: list[Step]) -> tuple[float, float]:
    """CPU milliseconds a frame for all views, in stages 1 and 2."""
    recording = open_recording(TEST, SETTINGS)
    foreground, appearance = Foreground(recording.site), Appearance()
    stamps, spent = np.array([step.people.stamp for step in steps]), 0.0
    for frame in recording.frames():
        people = steps[np.abs(stamps - frame.stamp).argmin()].people
        cutout = foreground.cut_out(frame, people)
        began = time.thread_time()
        appearance.layers(frame, cutout, people)
        spent += time.thread_time() - began
    began = time.thread_time()
    stage_2(model, steps, slice(None))
    return 1e3 * spent / len(steps), 1e3 * (time.thread_time() - began) / len(steps)


def ixmas() -> None:
    """The clips are boxes around the person already. Odd actors teach, and each clip is named from its own view."""
    taught, tried = defaultdict(list), []
    for path in sorted((DATA / "real/ixmas").glob("*.mp4")):
        actor, _, action, camera = path.stem.split("_")
        layers = layers_of(path)
        if int(actor[-1]) % 2:
            taught[camera].append(Clip(action, layers, 0, len(layers)))
        else:
            tried.append((camera, action, layers))
    classes = tuple(sorted({action for _, action, _ in tried}))
    forests = grow_cuboid_forests(taught, classes, True, np.random.default_rng(SETTINGS.training.seed))
    hits = defaultdict(list)
    for camera, action, layers in tried:
        hits[action].append(classes[name_clip(forests[camera], layers)] == action)
    print_header("IXMAS (filmed)", f"All {len(tried)}", *classes)
    print_row("Clips named", np.concatenate(list(hits.values())).mean(), *(np.mean(hits[name]) for name in classes))


def layers_of(path: Path) -> np.ndarray:
    with av.open(str(path)) as video:
        rate = float(video.streams.video[0].average_rate)
        crops = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    frames = np.arange(0, len(crops), rate / RATE).astype(int)
    return np.array([channels(crops[now], crops[before], (now - before) / rate) for before, now in pairwise(frames)])


def name_clip(own: CuboidForest, layers: np.ndarray) -> int:
    """The class with the highest log odds, summed over the clip."""
    windows = np.arange(len(layers))[:, None] + np.arange(TICKS) - TICKS // 2
    leaves = np.concatenate([own.leaves(layers.take(window, axis=0, mode="clip")) for window in windows])
    return int(own.forest.weights[leaves].sum(axis=0).argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=("lab", "ixmas"))
    parser.add_argument("--plot", type=Path, default=Path("appearance.png"), metavar="FILE")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if arguments.only != "ixmas":
            lab(Path(folder), arguments.plot)
        if arguments.only != "lab":
            ixmas()


if __name__ == "__main__":
    main()

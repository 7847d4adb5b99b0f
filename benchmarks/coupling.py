"""One camera without depth: what the action prior and the fit of the whole motion gain.

usage: coupling.py [--seeds N]
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import DATA, print_header, print_row, score

from actpose.formats.model import load_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import write_take
from actpose.pipeline import Pipeline
from actpose.pose.estimator import PoseEstimator
from actpose.pose.presets import PRESETS
from actpose.pose.smoothing import smoothed
from actpose.pose.tracks.history import History
from actpose.records import Motion, Take
from actpose.settings import load_settings
from actpose.tracking import track

RENDERED = ["robot", "office", "errand", "escort"]
FILMED = DATA / "real" / "balance"
PRIORS = ["action", "uniform", "none"]
START_STEP = 0.07
"""Seconds. The particles act only now and then, so each seed also starts a frame or two later."""


def errors(recording: Path, truth: Path, prior: str, seed: int = 0, camera: str | None = None) -> list[float]:
    """`error_mm`, live and with hindsight."""
    changes = {"pose.prior": prior, "recording.depth": False, "recording.start": seed * START_STEP}
    settings, model, usual = load_settings(changes=changes), load_model(), PRESETS["keypoints"]
    seeded = replace(usual, solver=lambda own, number: usual.solver(own, number + 1000 * seed))
    opened = open_recording(recording, settings, None, [camera] if camera else None)
    pipeline = Pipeline(model, settings, opened.site)
    pipeline.estimator = PoseEstimator(model, settings, preset=seeded)
    pipeline.estimator.history = history = History()

    rows = defaultdict(list)
    for _, step in track(opened, pipeline, settings):
        for skeleton in step.people.skeletons:
            rows[skeleton.person].append((step.people.stamp, skeleton.positions))
    live = {person: Motion(*map(np.array, zip(*own))) for person, own in rows.items()}
    revised = {person: smoothed(history.revised(person, motion)) for person, motion in live.items()}
    return [error_of(motions, truth) for motions in (live, revised)]


def error_of(motions: dict[int, Motion], truth: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_take(Path(folder), Take(motions))
        return score(Path(folder), truth)["error_mm"]


def print_runs(name: str, runs: np.ndarray) -> None:
    """`runs` is (priors, runs, live and smoothed)."""
    columns = runs.transpose(2, 0, 1).reshape(-1, runs.shape[1])
    print_row(name, *(f"{own.mean():.1f} ± {own.std():.1f}" for own in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    print_header("`error_mm`", *(f"`{prior}`{mode}" for mode in ("", ", `--smooth`") for prior in PRIORS))
    scenes = []
    for name in RENDERED:
        scene = DATA / "rendered" / name
        scenes.append(np.array([[errors(scene, scene / "truth", prior, seed) for seed in seeds] for prior in PRIORS]))
        print_runs(f"`{name}`", scenes[-1])
    print_runs("Their mean", np.mean(scenes, axis=0))

    cameras = sorted(video.stem for video in FILMED.glob("*.mp4"))
    runs = [[errors(FILMED, FILMED / "reference", prior, camera=camera) for camera in cameras] for prior in PRIORS]
    print_runs("`balance`, each camera alone", np.array(runs))


if __name__ == "__main__":
    main()

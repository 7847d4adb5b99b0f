"""Where `track` spends its time as a library, and how the other commands grow with a take ten times as long."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from measure import ACTPOSE, DATA, peer_ms, print_header, print_row, timed

from actpose.formats.model import load_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_take, write_take
from actpose.pipeline import Pipeline
from actpose.records import Motion, Take
from actpose.ros.warmup import warm_up, warm_up_cue
from actpose.settings import Settings
from actpose.tracking import track

SCENE = DATA / "rendered" / "lab_train_b"


def stages(scratch: Path) -> None:
    cv2.setNumThreads(1)
    settings, model, spent = Settings(), load_model(), Counter()
    warm_up(model, settings), warm_up_cue(settings)
    pipeline = Pipeline(model, settings)

    def clock(stage: object, method: str, name: str) -> None:
        def clocked(*arguments: object, call=getattr(stage, method), **named: object) -> object:  # noqa: B008
            began = time.process_time()
            result = call(*arguments, **named)
            spent[name] += time.process_time() - began
            return result

        setattr(stage, method, clocked)

    clock(pipeline.cue, "observe", "stage 1: looks and search")
    clock(pipeline.actions_2d, "step", "stage 2")
    clock(pipeline.estimator, "step", "stage 3")
    clock(pipeline.actions_3d, "step", "stage 4")
    began = time.process_time()
    frames = sum(1 for _ in track(open_recording(SCENE, settings), pipeline, settings))
    total = time.process_time() - began
    lite = peer_ms(SCENE, scratch / "peer")
    print_header("As a library", "CPU ms a frame", "Share of the lite peer's frame")
    for name, seconds in {"decoding": total - sum(spent.values()), **spent, "all": total}.items():
        print_row(name, 1e3 * seconds / frames, 1e3 * seconds / frames / lite)


def repeated(take: Take, times: int) -> Take:
    [(person, motion)] = take.motions.items()
    starts = np.arange(times) * (motion.times[-1] + motion.times[1])
    longer = Motion(np.add.outer(starts, motion.times).ravel(), np.tile(motion.positions, (times, 1, 1)))
    segments = [replace(one, start=one.start + start, end=one.end + start) for start in starts for one in take.segments]
    return Take({person: longer}, segments)


def commands(scratch: Path) -> None:
    takes = {times: scratch / f"take{times}" for times in (2, 20)}
    for times, folder in takes.items():
        write_take(folder, repeated(read_take(SCENE / "truth"), times))
    lines = {
        "recognize": lambda take: ["recognize", take, "-o", scratch / "labels"],
        "train": lambda take: ["train", take, "-o", scratch / "model"],
        "evaluate": lambda take: ["evaluate", take, take],
        "convert to TRC": lambda take: ["convert", take, scratch / "out.trc"],
        "convert to BVH": lambda take: ["convert", take, scratch / "out.bvh"],
        "convert to a bag": lambda take: ["convert", take, scratch / f"{take.name}.mcap"],
    }
    print_header("Command", "CPU s, a take of 1 minute", "Of 10 minutes", "MB, 1 minute", "MB, 10 minutes")
    for name, line in lines.items():
        _warming, short, long = (timed(ACTPOSE, *line(takes[times]), "--overwrite") for times in (2, 2, 20))
        print_row(name, short.cpu, long.cpu, round(short.megabytes), round(long.megabytes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stages(Path(folder))
        commands(Path(folder))

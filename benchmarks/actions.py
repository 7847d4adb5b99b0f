"""Accuracy and cost of action recognition.

python benchmarks/actions.py [kinect] [relations] [performers] [videos] [speed]
"""

import csv
import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from measure import ACTPOSE, DATA, TOOLS, peer_ms, print_header, print_row, score, timed, track

from actpose.actions.relations import KINDS
from actpose.actions.stages import Actions2D, Actions3D
from actpose.actions.takes import recognize
from actpose.evaluation.actions import score_actions
from actpose.formats.labels import read_segments
from actpose.formats.model import load_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_take
from actpose.pipeline import Pipeline
from actpose.records import Model, Take
from actpose.settings import Settings, load_settings
from actpose.tracking import track as steps_of
from actpose.training.examples import examples_of
from actpose.training.recognisers import Lesson
from actpose.training.samples import Recipe
from actpose.training.shipped.takes import recorded_takes, synthetic_take

KINECT_SETS = ("utkinect", "msr_action3d")
HOME = DATA / "rendered/home"


def kinect(work: Path) -> None:
    print_header("Set", "Live frames", "Live clips", "Smooth frames", "Smooth clips", "Baseline frames", "clips")
    for name in KINECT_SETS:
        train, test = (DATA / "actions" / name / part for part in ("train", "test"))
        timed(ACTPOSE, "train", train, "-o", work / name)
        timed(ACTPOSE, "recognize", test, "-o", work / f"{name}-live", "--model", work / name)
        timed(ACTPOSE, "recognize", test, "-o", work / f"{name}-smooth", "--model", work / name, "--smooth")
        timed(sys.executable, TOOLS / "action_baseline.py", train, test, work / f"{name}-baseline")
        results = (score(work / f"{name}-{kind}", test) for kind in ("live", "smooth", "baseline"))
        print_row(name, *(value for figures in results for value in figures.values()))


def relations(_work: Path) -> None:
    """As the paper's Table 10: the live frame score on the first set, and the smooth clip score on the second."""
    sets = [[read_take(DATA / "actions" / name / part) for part in ("train", "test")] for name in KINECT_SETS]
    print_header("Relations", "utkinect, live frames", "msr_action3d, smooth clips")
    for kind in (*KINDS, "all"):
        settings, row = load_settings(changes={"training.relations": kind}), []
        for (train, test), smooth in zip(sets, (False, True)):
            segments = recognize(test.motions, _stage_4([train], settings), settings, smooth)
            row.append(score_actions(segments, test.segments).figures()["action_clips" if smooth else "action_frames"])
        print_row(kind, *row)


def performers(_work: Path) -> None:
    """The shipped recipe in two folds, each tried on the performers of the other. Synthesis uses only its own fold."""
    recorded = list(recorded_takes(DATA / "motion").values())
    answers, truth = [], []
    for fold in range(2):
        model = _stage_4([*recorded[fold::2], synthetic_take(recorded[fold::2])], Settings())
        for index, take in list(enumerate(recorded))[1 - fold :: 2]:
            for pool, segments in ((answers, recognize(take.motions, model, Settings())), (truth, take.segments)):
                pool.extend(replace(segment, person=1000 * index + segment.person) for segment in segments)
    recalls = score_actions(answers, truth).recalls()
    print_header(*recalls, "mean")
    print_row(*(f"{value:.2f}" for value in (*recalls.values(), sum(recalls.values()) / len(recalls))))


def videos(work: Path) -> None:
    track(HOME, work / "home")
    figures = json.loads(timed(ACTPOSE, "evaluate", work / "home", HOME, "--json").output)
    flat = score_actions(read_segments(work / "home/actions_2d.csv"), read_segments(HOME / "truth/actions.csv"))
    names = ("action_frames", "delay_s", "delay_p90_s", "start_error_s")
    print_header("home (rendered)", *names, "stage 2 frames")
    print_row("", *(figures[name] for name in names), flat.figures()["action_frames"])

    print_header("Clip (filmed)", "Falls at", "`fall` from")
    with (DATA / "real/falls/labels.csv").open() as file:
        for row in csv.DictReader(file):
            track(DATA / "real/falls" / row["file"], work / "fall")
            falls = [f"{s.start:.1f}" for s in read_segments(work / "fall/actions.csv") if s.action == "fall"]
            print_row(row["file"], row["fall_starts_s"] or "-", ", ".join(falls) or "-")

    print_header("Kinect subjects who never fall (test halves)", "Minutes", "`fall` segments")
    for name in KINECT_SETS:
        motions = read_take(DATA / "actions" / name / "test").motions
        falls = [segment for segment in recognize(motions, load_model(), Settings()) if segment.action == "fall"]
        print_row(name, sum(own.times[-1] - own.times[0] for own in motions.values()) / 60, len(falls))


def speed(work: Path) -> None:
    train, test = (DATA / "actions/utkinect" / part for part in ("train", "test"))
    ours = min(timed(ACTPOSE, "train", train, "-o", work / "model", "--overwrite").cpu for _ in range(2))
    baseline = min(timed(sys.executable, TOOLS / "action_baseline.py", train, test, work / "b").cpu for _ in range(2))
    print_header("Cost", "Ours", "Reference", "Ratio")
    print_row("Training on utkinect, CPU s; the baseline", ours, baseline, ours / baseline)

    model, settings, peer = load_model(), Settings(), peer_ms(HOME, work / "peer")
    steps = [step for _, step in steps_of(open_recording(HOME, settings), Pipeline(model, settings), settings)]
    stages = {2: (Actions2D, [step.observations for step in steps]), 4: (Actions3D, [step.people for step in steps])}
    for number, (kind, inputs) in stages.items():
        stage, began = kind(model, settings), time.process_time()
        for item in inputs:
            stage.step(item)
        each = 1000 * (time.process_time() - began) / len(steps)
        print_row(f"Stage {number}, CPU ms a person and frame; the lite peer", each, peer, each / peer)
    began = time.process_time()
    load_model()
    print_row("Loading the model, CPU ms", 1000 * (time.process_time() - began), "", "")


def _stage_4(takes: list[Take], settings: Settings) -> Model:
    examples = [example for take in takes for own in examples_of(take).values() for example in own]
    return Model(actions_3d=Lesson(examples, Recipe(), settings.training).grow(settings.training.trees).to_arrays())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kinect, relations, performers, videos, speed)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))

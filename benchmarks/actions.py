"""Accuracy and cost of action recognition.

python benchmarks/actions.py [shipped] [film] [kinect] [relations] [quality] [teaching] [speed]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import ACTPOSE, DATA, TOOLS, peer_ms, print_header, print_row, score, timed, track

from actpose.actions.relations import KINDS
from actpose.actions.stages import Actions2D, Actions3D
from actpose.actions.takes import recognize
from actpose.evaluation.actions import score_actions
from actpose.formats.labels import read_segments, spelling_key
from actpose.formats.model import load_model, save_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import read_take, write_take
from actpose.pipeline import Pipeline
from actpose.records import Model, Motion, Segment, Take
from actpose.settings import Settings, load_settings
from actpose.tracking import track as steps_of
from actpose.training.examples import examples_of
from actpose.training.model import train_model
from actpose.training.recognisers import Lesson
from actpose.training.samples import Recipe

KINECT_SETS = ("utkinect", "msr_action3d")
_STRIDE = 3
"""Every third class is taught, and every third clip of the other classes is tried."""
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


def shipped(work: Path) -> None:
    for scene in ("home", "errand"):
        recording = work / f"{scene}-without-depth"
        recording.mkdir()
        for file in (DATA / "rendered" / scene).iterdir():
            if not file.name.endswith("_depth"):
                (recording / file.name).symlink_to(file)
        track(recording, work / scene)
        timed(ACTPOSE, "recognize", recording / "truth", "-o", work / f"{scene}-true-joints")
        for result in (scene, f"{scene}-true-joints"):
            _print_label_figures(result, work / result, recording)
    timed(ACTPOSE, "recognize", DATA / "actions/gestures", "-o", work / "gestures")
    _print_label_figures("gestures", work / "gestures", DATA / "actions/gestures")
    flat = score_actions(read_segments(work / "home/actions_2d.csv"), read_segments(HOME / "truth/actions.csv"))
    print(f"Stage 2 on home: action_frames {flat.figures()['action_frames']:.2f}")


def _print_label_figures(name: str, result: Path, truth: Path) -> None:
    figures = json.loads(timed(ACTPOSE, "evaluate", result, truth, "--json").output)
    print(name, {key: value for key, value in figures.items() if key.endswith(("_frames", "_deg", "_s"))})


def film(work: Path) -> None:
    for name in ("urfall", "assist", "falls"):
        for clip in sorted((DATA / "real" / name).glob("*.mp4")):
            track(clip, work / name / clip.stem)
        expected = DATA / "real" / name / "expected.csv"
        print(name, timed(sys.executable, "-B", TOOLS / "score_clips.py", work / name, expected).output.strip())


def quality(work: Path) -> None:
    """The paper's section 6.5: one recogniser, trained on true poses, is given ever worse ones."""
    scene = DATA / "rendered/lab_test"
    model = train_model(
        [read_take(DATA / f"rendered/lab_train_{k}/truth") for k in "ab"], Settings(), hold_out=False
    ).model
    save_model(work / "lab.model", model)
    truth = read_take(scene / "truth")
    print_header("Poses on lab_test (rendered)", "error_mm", "action_frames")
    silhouettes = "--preset", "silhouette", "--set"
    runs = {
        "Keypoints, four cameras": (),
        "Keypoints, one camera": ("--cameras", "cam1"),
        **{f"Silhouettes, {count} particles": (*silhouettes, f"pose.particles={count}") for count in (200, 25)},
    }
    for name, options in runs.items():
        track(scene, work / "lab", "--model", work / "lab.model", *options)
        figures = score(work / "lab", scene / "truth")
        print_row(name, figures["error_mm"], figures["action_frames"])
    rng, [(person, motion)] = np.random.default_rng(0), truth.motions.items()
    for millimetres in (0, 15, 30, 60, 120):
        noise = rng.normal(0, millimetres / 1000, motion.positions.shape)
        segments = recognize({person: Motion(motion.times, motion.positions + noise)}, model, Settings())
        frames = score_actions(segments, truth.segments).figures()["action_frames"]
        print_row(
            f"True, with {millimetres} mm of white noise an axis", 1000 * np.linalg.norm(noise, axis=2).mean(), frames
        )


def teaching(_work: Path) -> None:
    """A class alone is added to the shipped model from one odd subject, and tried on the even subjects."""
    base, results = load_model(), []
    print_header("Class", "Recall", "Other clips that fire")
    for name, count in zip(KINECT_SETS, (2, 3)):  # A subject of the first set does each action only twice.
        train, test = (read_take(DATA / "actions" / name / part) for part in ("train", "test"))
        for action in list(dict.fromkeys(segment.action for segment in train.segments))[2::_STRIDE]:
            if spelling_key(action) not in base.manifolds["actions"]:
                shown = [segment for segment in train.segments if segment.action == action][:count]
                take = Take({segment.person: train.motions[segment.person] for segment in shown}, shown)
                model = train_model([take], Settings(), base, hold_out=False).model
                own = [clip for clip in test.segments if clip.action == action]
                others = [clip for clip in test.segments if clip.action != action][::_STRIDE]
                results.append(
                    [np.mean([_fires(action, model, test, clip) for clip in clips]) for clips in (own, others)]
                )
                print_row(action, *results[-1])
    print_row("Mean", *np.mean(results, axis=0))


def _fires(action: str, model: Model, take: Take, clip: Segment) -> bool:
    motion = take.motions[clip.person]
    during = slice(*motion.times.searchsorted([clip.start - 1, clip.end]))
    said = recognize({0: Motion(motion.times[during], motion.positions[during])}, model, Settings())
    return any(segment.action == action and segment.end > clip.start for segment in said)


def speed(work: Path) -> None:
    train, test = (DATA / "actions/utkinect" / part for part in ("train", "test"))
    ours = min(timed(ACTPOSE, "train", train, "-o", work / "model", "--overwrite").cpu for _ in range(2))
    baseline = min(timed(sys.executable, TOOLS / "action_baseline.py", train, test, work / "b").cpu for _ in range(2))
    print_header("Cost", "Ours", "Reference", "Ratio")
    print_row("Training on utkinect, CPU s; the baseline", ours, baseline, ours / baseline)
    first = read_take(train)
    throws = [segment for segment in first.segments if segment.action == "throw"][:3]
    write_take(work / "throws", Take({segment.person: first.motions[segment.person] for segment in throws}, throws))
    extend = min(
        timed(ACTPOSE, "train", work / "throws", "-o", work / "model", "--extend", "--overwrite").cpu for _ in range(2)
    )
    print_row("Extending by three examples, CPU s; the baseline", extend, baseline, extend / baseline)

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
    parts = {part.__name__: part for part in (shipped, film, kinect, relations, quality, teaching, speed)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))

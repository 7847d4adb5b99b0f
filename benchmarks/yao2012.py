"""The experiments of Yao, Gall and Van Gool 2012 on the rendered scenes, and the speed of `--preset silhouette`.

usage: yao2012.py [--only experiments|speed] [--model MODEL] [--plot FILE]

--model takes one that was trained on the two training scenes already.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
from matplotlib.figure import Figure
from measure import ACTPOSE, DATA, peer_ms, print_header, print_row, score, timed, track
from threadpoolctl import threadpool_limits

from actpose import tracking
from actpose.actions.first_pass import FirstPass
from actpose.actions.stages import Actions2D
from actpose.formats.model import load_model
from actpose.formats.recording import open_recording
from actpose.formats.takes import TakeWriter, read_motions, write_take
from actpose.formats.truth import read_truth
from actpose.pipeline import Pipeline, Step
from actpose.pose.smoothing import smoothed, smoothed_motions
from actpose.records import FrameSet, Model, Observations, People, Take
from actpose.settings import load_settings
from actpose.training.manifolds import train_manifolds

TRAINING = [DATA / "rendered/lab_train_a", DATA / "rendered/lab_train_b"]
TEST = DATA / "rendered/lab_test"
PRESET = ("--preset", "silhouette")
SETTINGS = load_settings("silhouette")
PRIORS = ("action", "uniform", "none")
PARTICLES = (25, 50, 100, 200)
SHARES = (0.0, 0.5, 1.0)
MANIFOLD_ROUNDS = (1, 5, 14)


class Replay:
    """Stage 1's output from an earlier run, so that the videos are decoded only once."""

    def __init__(self, steps: list[Step], cameras: slice) -> None:
        self.observations = [replace(step.observations, views=step.observations.views[cameras]) for step in steps]
        self._at = {each.stamp: each for each in self.observations}

    def observe(self, frames: FrameSet, people: People) -> Observations:
        return self._at[frames.stamp]

    def reset(self) -> None:
        pass


class Lab:
    def __init__(self, model: Model, out: Path) -> None:
        self.model, self.out = model, out
        recording = open_recording(TEST, SETTINGS)
        pipeline = Pipeline(model, SETTINGS, recording.site)
        self.steps = [step for _, step in tracking.track(recording, pipeline, SETTINGS)]
        self.figures = self._score(self.steps)
        write_take(out, Take({person: smoothed(motion) for person, motion in read_motions(out).items()}))
        self.smoothed_error = score(out, TEST / "truth")["error_mm"]

    def error(self, changes: dict[str, object], cameras: int = 4, model: Model | None = None, again: bool = False):
        settings = load_settings("silhouette", changes=changes)
        if (settings, cameras, model, again) == (SETTINGS, 4, None, False):
            return self.figures["error_mm"]
        pipeline = Pipeline(model or self.model, settings)
        pipeline.cue = Replay(self.steps, slice(cameras))
        if again:
            pipeline.known_actions = FirstPass(
                smoothed_motions(step.people for step in self.steps), self.model, settings
            ).actions_of
        return self._score([pipeline.step(FrameSet(step.observations.stamp, ())) for step in self.steps])["error_mm"]

    def actions_2d(self, cameras: slice) -> float:
        stage = Actions2D(self.model, SETTINGS)
        steps = zip(self.steps, Replay(self.steps, cameras).observations)
        return self._score([replace(step, actions=stage.step(seen)) for step, seen in steps]).get("action_frames", 0.0)

    def _score(self, steps: list[Step]) -> dict[str, float]:
        with TakeWriter(self.out) as take:
            for step in steps:
                take.add_people(step.people)
                take.add_actions(step.actions)
        return score(self.out, TEST / "truth")


def experiments(lab: Lab, plot: Path) -> None:
    print_header("Prior", *(f"{count} particles" for count in PARTICLES), "200, two cameras")
    by_prior = {}
    for prior in PRIORS:
        by_prior[prior] = [lab.error({"pose.prior": prior, "pose.particles": count}) for count in PARTICLES]
        print_row(prior, *by_prior[prior], lab.error({"pose.prior": prior}, cameras=2))

    print_header("Share", *map(str, SHARES))
    by_share = {}
    for name in ("p1", "p2"):
        by_share[name] = [lab.error({f"pose.{name}": share}) for share in SHARES]
        print_row(name, *by_share[name])

    print_header("Rounds on the manifolds, of 15", *map(str, MANIFOLD_ROUNDS))
    by_rounds = [
        lab.error({"pose.manifold_rounds": count, "pose.full_rounds": 15 - count}) for count in MANIFOLD_ROUNDS
    ]
    print_row("error_mm", *by_rounds)

    print_header("Variant", "error_mm")
    linear = train_manifolds([read_truth(path, SETTINGS) for path in TRAINING], embedding="pca")
    print_row("smoothed", lab.smoothed_error)
    print_row("PCA", lab.error({}, model=replace(lab.model, manifolds=linear)))
    print_row("second pass", lab.error({}, again=True))
    print_row("no edge term", lab.error({"silhouettes.edge_weight": 0}))

    print_header("Actions from", "action_frames")
    for index, view in enumerate(lab.steps[0].observations.views):
        print_row(view.camera.name, lab.actions_2d(slice(index, index + 1)))
    print_row("all views, fused", lab.actions_2d(slice(None)))
    print_row("3D poses", lab.figures["action_frames"])

    panels = {
        "particles": (PARTICLES, by_prior),
        "share": (SHARES, by_share),
        "rounds on the manifolds, of 15": (MANIFOLD_ROUNDS, {"action": by_rounds}),
    }
    figure = Figure(figsize=(10, 3), layout="constrained")
    for axes, (name, (values, curves)) in zip(figure.subplots(1, len(panels)), panels.items()):
        for label, errors in curves.items():
            axes.plot(values, errors, marker="o", label=label)
        axes.set(xlabel=name, xticks=values, ylabel="error (mm), rendered lab_test", ylim=0)
        axes.legend()
    figure.savefig(plot, dpi=90)


def speed(model: Path, out: Path) -> None:
    print_header("Scene", "error_mm", "coverage", "CPU ms a frame", "Speed ratio", "MB")
    track(TEST, out, *PRESET, "--model", model, "--set", "recording.end=1")  # Fills the kernels' cache.
    for scene, options in ((TEST, ("--model", model)), (DATA / "rendered/kitchen", ())):
        cost, frames = track(scene, out, *PRESET, *options)
        figures, milliseconds = score(out, scene / "truth"), 1e3 * cost.cpu / frames
        ratio = peer_ms(scene, out / "peer") / milliseconds if scene == TEST else ""
        print_row(f"`{scene.name}`", figures["error_mm"], figures["coverage"], milliseconds, ratio, cost.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=("experiments", "speed"))
    parser.add_argument("--plot", type=Path, default=Path("yao2012.png"), metavar="FILE")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        model = arguments.model or Path(folder, "lab.actpose")
        if not arguments.model:
            timed(ACTPOSE, "train", *TRAINING, "-o", model, *PRESET)
        if arguments.only != "experiments":
            speed(model, Path(folder, "speed"))
        if arguments.only != "speed":
            experiments(Lab(load_model(model), Path(folder, "experiment")), arguments.plot)


if __name__ == "__main__":
    main()

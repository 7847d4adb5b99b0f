"""Accuracy and speed of `actpose track` beside the peer.

usage: tracking.py [--heavy] [--plot FILE]

--heavy also runs the peer's full and heavy models on the plotted scene, which takes five minutes more.
"""

import argparse
import tempfile
from pathlib import Path

from measure import ACTPOSE, DATA, TOOLS, peer_ms, print_header, print_row, score, timed, track

ONE_PERSON = ["rendered/lab_test", "rendered/kitchen", "real/balance"]
OTHERS = ["rendered/crowd", "real/shelf", "rendered/robot", "rendered/office"]
FIGURES = ["debiased_mm", "error_mm", "relative_mm", "coverage", "ghosts", "id_switches"]
PLOTTED = "rendered/kitchen"


def truth_of(scene: str) -> Path:
    return DATA / scene / ("reference" if scene == "real/balance" else "truth")


def compare(scene: str, out: Path, models: list[str], variants: dict[str, list[str]]) -> dict[str, tuple[float, float]]:
    """Print a row for each contender. Returns their CPU time, as a share of the lite peer's, and their error."""
    runs = {}
    for model in models:
        milliseconds = peer_ms(DATA / scene, out / model, "--model", model)
        runs[f"peer, {model}"] = milliseconds, "", score(out / model, truth_of(scene))
    for name, options in variants.items():
        cost, frames = track(DATA / scene, out / "ours", *options)
        runs[name] = 1e3 * cost.cpu / frames, round(cost.megabytes), score(out / "ours", truth_of(scene))
    lite = runs.get("peer, lite", [None])[0]
    for name, (milliseconds, megabytes, figures) in runs.items():
        ratio = lite / milliseconds if lite else ""
        print_row(f"`{scene}`", name, milliseconds, ratio, megabytes, *(figures.get(key, "") for key in FIGURES))
    return {name: (ms / lite, figures["debiased_mm"]) for name, (ms, _, figures) in runs.items() if lite}


def start_up(out: Path) -> None:
    scene = DATA / PLOTTED
    print_header("From the command to", "Seconds")
    print_row("the peer's first pose", timed(TOOLS / "peer", scene, "-o", out / "lite", "--frames", 2).wall)
    print_row("our first pose", track(scene, out / "ours", "--set", "recording.end=0.05")[0].wall)
    print_row("`actpose track --help`", timed(ACTPOSE, "track", "--help").wall)


def plot(points: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for label, is_peer, colour in (("actpose", False, "tab:blue"), ("MediaPipe + aniposelib", True, "tab:gray")):
        own = {name: point for name, point in points.items() if name.startswith("peer") == is_peer}
        axes.plot(*zip(*sorted(own.values())), "o-", color=colour, label=label)
        for name, point in own.items():
            axes.annotate(name.removeprefix("peer, "), point, xytext=(5, 5), textcoords="offset points")
    axes.set(xscale="log", xlabel="CPU time (the peer's lite model = 1)", ylabel="debiased error (mm)", ylim=(0, 60))
    axes.set_xticks([0.2, 0.5, 1, 2, 5], ["0.2", "0.5", "1", "2", "5"])
    axes.minorticks_off()
    axes.set_title("Four cameras, the rendered kitchen")
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heavy", action="store_true")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    presets = {name: ["--preset", name] for name in ("default", "fast")}
    presets["accurate, smooth"] = ["--preset", "accurate", "--smooth"]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        track(DATA / PLOTTED, out / "ours", "--set", "recording.end=1")  # Warms the caches.
        print_header("Recording", "Tracker", "CPU ms a frame", "Speed ratio", "MB", *FIGURES)
        for scene in ONE_PERSON:
            models = ["lite", "full", "heavy"] if arguments.heavy and scene == PLOTTED else ["lite"]
            points = compare(scene, out, models, presets)
            if arguments.plot and scene == PLOTTED:
                plot(points, arguments.plot)
        for scene in OTHERS:
            variants = presets if scene == "rendered/robot" else {"default": []}
            compare(scene, out, [] if scene == "real/shelf" else ["lite"], variants)
        start_up(out)


if __name__ == "__main__":
    main()

"""A comparison as pictures."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from actpose.actions.segments import by_person
from actpose.actions.ticks import unbroken
from actpose.drawing.timeline import as_plain_text
from actpose.evaluation.comparison import Comparison
from actpose.evaluation.poses import LIMB_JOINTS, PoseScores
from actpose.records import Segment

PLOT_FILES = ("errors.png", "confusion.png", "confidences.png")
_MOST_PEOPLE = 8


def plots(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    """The file name and the figure of each plot for which there is something to show."""
    errors, confusion, confidences = PLOT_FILES
    if comparison.poses and comparison.poses.matches:
        yield errors, _errors(comparison.poses)
    if comparison.actions and comparison.actions.recalls():
        yield confusion, _confusion(*comparison.confusion())
    if comparison.actions:
        yield confidences, _confidences(comparison)


def _errors(poses: PoseScores) -> Figure:
    figure = Figure((12, 4), layout="constrained")
    over_time, by_joint = figure.subplots(1, 2, width_ratios=(2, 1))
    for person, own in list(poses.matches.items())[:_MOST_PEOPLE]:
        errors = np.linalg.norm(own.offsets, axis=2).mean(axis=1)
        gaps = [stretch.start for stretch in unbroken(own.times)[1:]]
        over_time.plot(np.insert(own.times, gaps, np.nan), np.insert(errors, gaps, np.nan), label=f"person {person}")
    over_time.set(xlabel="time (s)", ylabel="mean joint error (mm)", ylim=(0, None))
    over_time.legend()
    by_joint.barh(LIMB_JOINTS, poses.joint_errors().mean(axis=0))
    by_joint.set(xlabel="mean error (mm)")
    by_joint.invert_yaxis()
    return figure


def _confusion(true: list[str], said: list[str], shares: np.ndarray) -> Figure:
    figure = Figure((2.5 + 0.5 * len(said), 2 + 0.5 * len(true)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(said)), said, rotation=45, ha="right")
    axes.set_yticks(range(len(true)), true)
    axes.set(xlabel="said", ylabel="true")
    for row, column in np.argwhere(shares >= 0.005):
        share = shares[row, column]
        axes.text(column, row, f"{share:.2f}", ha="center", va="center", color="white" if share > 0.5 else "black")
    as_plain_text(figure)
    return figure


def _confidences(comparison: Comparison) -> Figure:
    """For each person: the classes' confidences, with the true labels above them and the answers below."""
    truth, answers = by_person(comparison.truth), by_person(comparison.answers)
    people, ids = list(truth)[:_MOST_PEOPLE], comparison.ids()
    classes = sorted({segment.action for segment in comparison.truth + comparison.answers})
    palette = [colormaps["tab20"](index) for index in (*range(0, 20, 2), *range(1, 20, 2))]
    colours = {action: palette[index % len(palette)] for index, action in enumerate(classes)}
    figure = Figure((12, 1.5 + 2 * len(people)), layout="constrained")
    for person, axes in zip(people, figure.subplots(len(people), squeeze=False)[:, 0]):
        _band(axes, truth[person], 1.05, colours)
        for name in ids.get(person, []):
            _band(axes, answers.get(name, []), -0.2, colours)
            if trace := comparison.traces.get(name):
                for action, scores in trace.scores.items():
                    axes.plot(trace.times, scores, color=colours.get(action, "lightgrey"), linewidth=1)
        axes.set_yticks([-0.125, 0.5, 1.125], ["said", "confidence 0.5", "true"])
        axes.set(title=f"person {person}", xlabel="time (s)", ylim=(-0.22, 1.22))
    figure.legend([Patch(color=c) for c in colours.values()], classes, loc="outside lower center", ncols=7)
    as_plain_text(figure)
    return figure


def _band(axes: Axes, segments: list[Segment], bottom: float, colours: dict) -> None:
    spans = [(segment.start, segment.end - segment.start) for segment in segments]
    axes.broken_barh(spans, (bottom, 0.15), facecolors=[colours[segment.action] for segment in segments])

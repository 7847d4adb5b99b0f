"""What a training tells of itself: how well each class is known, how far that can be trusted, and what is confused."""

from collections import Counter

from actpose.evaluation.actions import SILENCE
from actpose.records import NO_GESTURE
from actpose.training.model import Training

_ENOUGH_EXAMPLES = 5
_ENOUGH_HELD_OUT = 3
_CONFUSED = 0.15
"""The share of a class's time with one wrong answer from which it is named."""
_ALIKE = 0.5
_IDLE = (NO_GESTURE, "stand", "unknown", SILENCE)
"""Whatever is new is called one of these at first, which says nothing."""


def class_table(training: Training) -> list[list[str]]:
    rows = [["class", "tier", "examples", "sides", "held-out accuracy"]]
    for (tier, action), count in sorted(training.cast.counts(training.cast.motions).items()):
        recalls = training.scores[tier].recalls() if tier in training.scores else {}
        accuracy = f"{recalls[action]:.2f}" if action in recalls else "-"
        rows.append([action, tier, str(count), "as shown" if action in training.handed else "either", accuracy])
    return rows


def remarks(training: Training) -> list[str]:
    return [*_accuracy(training), *_too_few(training), *_confusions(training)]


def _accuracy(training: Training) -> list[str]:
    if not training.scores:
        return ["Nobody could be held out, so the accuracy is not known: record each class with a second person."]
    figures = [f"{name} {x:.3f}" for tier, own in training.scores.items() for name, x in own.accuracies(tier).items()]
    return [
        f"Accuracy on {len(training.held_out)} held-out of {len(training.cast.motions)} people: {', '.join(figures)}"
    ]


def _too_few(training: Training) -> list[str]:
    shown, tried = training.cast.counts(training.cast.motions), training.cast.counts(training.held_out)
    few = {key[1] for key, count in shown.items() if count < _ENOUGH_EXAMPLES or tried[key] < _ENOUGH_HELD_OUT}
    if not (few := few - {NO_GESTURE}):
        return []
    advice = "Ten of each, by three or more people, give a figure to trust."
    return [f"Too few examples to judge {', '.join(sorted(few))}. {advice}"]


def _confusions(training: Training) -> list[str]:
    lines = []
    for scores in training.scores.values():
        for action, said in sorted(scores.confusion.items()):
            if wrong := _shares(said, _CONFUSED, but=(action,)):
                lines.append(f"Confused: {action} was taken for {wrong} of its held-out time.")
    for action, said in sorted(training.resemblances.items()):
        if alike := _shares(said, _ALIKE, but=_IDLE):
            lines.append(f"May be confused: before it was taught, {action} was called {alike} of its time.")
    return lines


def _shares(said: Counter[str], least: float, but: tuple[str, ...]) -> str:
    shares = ((name, count / said.total()) for name, count in said.most_common() if name not in but)
    return " and ".join(f"{name} in {share:.0%}" for name, share in shares if share >= least)

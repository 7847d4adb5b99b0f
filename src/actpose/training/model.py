"""Training a whole model, and trying its recogniser on people whom it has not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.actions.segments import by_person
from actpose.actions.takes import recognize
from actpose.errors import InputError
from actpose.evaluation.actions import ActionScores, score_actions
from actpose.formats.labels import spelling_key, with_one_spelling
from actpose.records import UNKNOWN, Model, Take
from actpose.settings import Settings
from actpose.training.examples import Example, examples_of, pack, unpack
from actpose.training.handedness import handed_classes
from actpose.training.manifolds import train_manifolds
from actpose.training.recognisers import Lesson

STEPS = 5
"""How often `train_model` calls `progress`."""
_MOST_CLASSES = 100
_HELD_OUT_SHARE = 0.3

_Who = tuple[int, int]
"""The index of a take, and a person in it."""


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    examples: Counter[str]
    """How many labelled actions of each class the takes gave."""
    handed: set[str]
    people: int
    held_out: int
    scores: ActionScores | None
    """Of a live run on the people held out, by a smaller forest that was grown without them."""


def train_model(
    takes: Sequence[Take],
    settings: Settings,
    base: Model | None = None,
    progress: Callable[[], object] = int,
    hold_out: bool = True,
) -> Training:
    """With a `base`, its classes are learned again beside the new ones, from the examples that it keeps."""
    inherited = unpack(base.examples) if base else []
    takes = _spelled_alike(takes, [UNKNOWN, *(example.action for example in inherited)])
    own = {(index, person): found for index, take in enumerate(takes) for person, found in examples_of(take).items()}
    new = [example for found in own.values() for example in found]
    examples = new + inherited
    _check_classes(new, examples)
    declared = _declared_handed(examples, settings) | set(base.examples["handed"].tolist() if base else ())
    handed = handed_classes(examples) | declared

    lesson = Lesson(examples, handed, settings.training, flat=False)
    progress()
    actions_3d = lesson.grow(settings.training.trees).to_arrays()
    progress()
    held_out = _hold_out(own, inherited) if hold_out else []
    scores = _try_on(held_out, takes, own, lesson, settings) if held_out else None
    progress()
    lesson = Lesson(examples, handed, settings.training, flat=True)
    actions_2d = lesson.grow(settings.training.trees // 4).to_arrays()
    progress()
    manifolds = train_manifolds(takes, base.manifolds if base else None, settings.training.embedding)
    progress()

    model = Model(actions_2d, manifolds, actions_3d, pack(examples) | {"handed": np.array(sorted(declared), str)})
    return Training(model, Counter(example.action for example in new), handed, len(own), len(held_out), scores)


def _spelled_alike(takes: Sequence[Take], known: list[str]) -> list[Take]:
    names = [segment.action for take in takes for segment in take.segments]
    return [replace(take, segments=with_one_spelling(take.segments, known + names)) for take in takes]


def _check_classes(new: list[Example], examples: list[Example]) -> None:
    classes = {example.action for example in examples}
    if not new:
        raise InputError("no labelled action has any poses: add rows of person,start,end,action to actions.csv")
    if len(classes) < 2:
        raise InputError(f"'{new[0].action}' is the only class: label another, or add it to others with --extend")
    if len(classes) > _MOST_CLASSES:
        raise InputError(f"{len(classes)} classes are more than {_MOST_CLASSES}: give repeats of an action one name")


def _declared_handed(examples: list[Example], settings: Settings) -> set[str]:
    classes = {spelling_key(example.action): example.action for example in examples}
    for name in settings.training.handed:
        if spelling_key(name) not in classes:
            raise InputError(f"training.handed names '{name}': choose from {', '.join(sorted(classes.values()))}")
    return {classes[spelling_key(name)] for name in settings.training.handed}


def _hold_out(own: dict[_Who, list[Example]], inherited: list[Example]) -> list[_Who]:
    """About a third of the people, the last first, but nobody without whom a class would have no example."""
    left = Counter(example.action for found in (*own.values(), inherited) for example in found)
    wanted = {action: max(_HELD_OUT_SHARE * count, 1) for action, count in left.items()}
    held: Counter[str] = Counter()
    chosen: list[_Who] = []
    for who in reversed(own):
        shown = Counter(example.action for example in own[who])
        needed = np.mean([held[action] + count / 2 <= wanted[action] for action, count in shown.items()]) >= 0.5
        if (needed or not chosen) and all(left[action] > held[action] + count for action, count in shown.items()):
            held += shown
            chosen.append(who)
    return chosen


def _try_on(
    held_out: list[_Who], takes: Sequence[Take], own: dict[_Who, list[Example]], lesson: Lesson, settings: Settings
) -> ActionScores:
    unseen = [example for who in held_out for example in own[who]]
    model = Model(actions_3d=lesson.grow(settings.training.trees // 2, without=unseen).to_arrays())
    labels = [by_person(take.segments) for take in takes]
    motions = {number: takes[index].motions[person] for number, (index, person) in enumerate(held_out)}
    truth = [
        replace(s, person=number) for number, (index, person) in enumerate(held_out) for s in labels[index][person]
    ]
    return score_actions(recognize(motions, model, settings), truth)

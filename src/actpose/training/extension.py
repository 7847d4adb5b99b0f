"""Adding classes to a trained recogniser: a second, small forest learns to tell them from everything else.

The first forest stays as it is, so extending is quick and leaves its classes as good as they were.
"""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from actpose.actions.labels import with_hindsight
from actpose.actions.model import OVERRULED, Tier
from actpose.actions.polls import Poll
from actpose.actions.recogniser import ARM, BODY, Recogniser
from actpose.actions.ticks import RATE
from actpose.actions.voting import SMOOTH_TRUST
from actpose.settings import Settings
from actpose.training.examples import LEAD_OUT, Example
from actpose.training.near_misses import core_and_edges, likenesses, near_misses
from actpose.training.recognisers import Lesson
from actpose.training.samples import Recipe

_KNOWN = 0.6
"""An example of which the first forest names this share rightly has nothing to teach it."""
_SAMPLES = 1600
"""Of each added class."""
_BACKGROUND_EMPHASIS = 5.0
"""Everything else gets this many times as many."""
_NEAR_SHARE = 0.75
"""Of the background, this share is near misses and the user's own other motion."""
_SPLICED_SHARE = 0.15
_MOST_VARIED, _LONGEST_VARIED = 6, 10 * RATE
"""Examples of a class, and ticks of each, from which others are made. More show their variety themselves."""
_SPEED_SPREAD = 0.25
"""A few examples show few tempos."""


def answers(base: Recogniser, example: Example, settings: Settings) -> Counter[str]:
    """For how many of an example's ticks the first forest gives each label."""
    poll = Poll.on_poses(Tier(base), settings.actions.strangeness, SMOOTH_TRUST)
    times = np.arange(len(example.poses)) / RATE
    actions = with_hindsight(0, times, example.poses, poll, settings.actions.steadiness)
    return Counter(action.label for action in actions[example.first : example.end])


def is_news(base: Recogniser, example: Example, settings: Settings) -> bool:
    if example.action not in base.classes:
        return True
    said = answers(base, example, settings)
    return said[example.action] < _KNOWN * said.total()


def extension_lesson(
    base: Recogniser,
    news: list[Example],
    familiar: list[Example],
    background: list[Example],
    handed: Collection[str],
    settings: Settings,
    flat: bool = False,
) -> Lesson:
    """`familiar` are the user's examples that `base` knows already, and `background` those that it was trained on."""
    rng, rest = np.random.default_rng(settings.training.seed), base.classes[-1]
    subject = ARM if base.subject == ARM else BODY
    taught = {example.action for example in news}
    origins: dict[Example, Example] = {}
    near = [replace(example, action=rest) for example in familiar if example.action not in taught]
    for action in sorted(taught):
        own = [example for example in news if example.action == action]
        if action in base.classes:
            origins |= {replace(example, action=OVERRULED if action == rest else action): example for example in own}
            continue
        for index, example in enumerate(own):
            core, others = core_and_edges(example, subject == ARM)
            variants = [core]
            if index % math.ceil(len(own) / _MOST_VARIED) == 0:
                variants += likenesses(_excerpt(core), rng)
                others += near_misses(_excerpt(core), subject == ARM, rng)
            origins |= {replace(variant, weight=1 / len(variants)): example for variant in variants}
            near += [replace(other, action=rest) for other in others]
    far = [replace(example, action=rest) for example in background if example.action not in taught - {rest}]
    weight = _NEAR_SHARE / (1 - _NEAR_SHARE) * _weight(far) / max(_weight(near), 1)
    examples = [*origins, *far, *(replace(example, weight=weight or 1.0) for example in near)]
    emphasis = {rest: _BACKGROUND_EMPHASIS}
    recipe = Recipe(
        subject,
        flat,
        handed,
        samples=_SAMPLES,
        emphasis=emphasis,
        spliced_share=_SPLICED_SHARE,
        speed_spread=_SPEED_SPREAD,
    )
    return Lesson(examples, recipe, settings.training, origins)


def _excerpt(example: Example) -> Example:
    end = min(example.end, example.first + _LONGEST_VARIED)
    return replace(example, poses=example.poses[: end + LEAD_OUT], end=end)


def _weight(examples: list[Example]) -> float:
    return sum(example.chance for example in examples)

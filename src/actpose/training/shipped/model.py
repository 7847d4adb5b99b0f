"""The shipped model, from motion capture alone."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from actpose.actions.ground import follow_ground, unknown_ground
from actpose.actions.model import Tier, tiers_to_arrays
from actpose.actions.recogniser import ARM
from actpose.actions.ticks import RATE
from actpose.actions.tiers import ACTION, GESTURES
from actpose.body.joints import HIPS, JOINTS, PELVIS, SHOULDERS, WRISTS
from actpose.records import GESTURE, NO_GESTURE, POINT, POSTURE, UNKNOWN, Model, Take
from actpose.settings.actions import TrainingSettings
from actpose.training.examples import Example, examples_of
from actpose.training.library import Library
from actpose.training.limbs import acting_arms
from actpose.training.manifolds import train_manifolds
from actpose.training.recognisers import Lesson
from actpose.training.samples import Recipe
from actpose.training.shipped.dice import Dice
from actpose.training.shipped.takes import as_one_camera_tracks, recorded_takes, synthetic_take

_UPRIGHT = ("stand", "walk", "run", "jump")
_POSTURES = (*_UPRIGHT, "bend", "crouch", "sit_down", "sit", "stand_up", "lie", "fall", UNKNOWN)


def _costs(before: tuple[str, ...], after: tuple[str, ...], cost: float) -> dict[tuple[str, str], float]:
    return dict.fromkeys(product(before, after), cost)


_CHANGES = (
    _costs(_POSTURES, (UNKNOWN,), 1.75)
    | _costs(_POSTURES, ("jump",), 3.5)
    | _costs(_POSTURES, ("run",), 5.0)
    | _costs(_UPRIGHT, ("sit_down", "crouch", "bend"), 1.5)
    | _costs(("sit",), ("crouch", "bend"), 2.5)
    | _costs(("crouch", "bend"), ("sit", "sit_down"), 2.0)
    | _costs(_UPRIGHT, ("sit", "stand_up", "lie"), 2.0)
    | _costs(("sit", "lie"), _UPRIGHT, 2.0)
    | _costs(("sit", "lie"), ("sit_down",), 3.0)
    | _costs(("fall",), (*_UPRIGHT, "bend", "sit_down", "stand_up"), 3.0)
    | _costs(("lie", ""), ("fall",), 5.0)
    | _costs(("",), ("run", "jump"), 4.0)
    | _costs(("",), ("sit_down", "stand_up", "crouch", "bend", UNKNOWN), 1.5)
)
"""A body gets from one posture to another by way of those between, so other changes need more evidence."""
POSTURE_RECIPE = Recipe(
    ignores_arms=True,
    joints=tuple(joint for joint in JOINTS if not joint.endswith(("elbow", "wrist"))),
    samples=8000,
    emphasis={
        "stand": 2.5,
        "walk": 1.5,
        "sit": 2,
        "lie": 2.2,
        "crouch": 0.8,
        "fall": 0.7,
        "jump": 0.6,
        "run": 0.7,
        "sit_down": 0.7,
        "stand_up": 0.7,
        UNKNOWN: 0.3,
    },
    events=("fall",),
    told_late={"fall": 0, "jump": 2, "run": 7, "sit_down": 3, "stand_up": 0},
    changes=_CHANGES,
    spliced_share=0.1,
    speed_spread=0.1,
)
GESTURE_RECIPE = Recipe(
    ARM,
    samples=9000,
    emphasis={NO_GESTURE: 9, "clap": 0.5},
    told_late={"wave": 6, "clap": 6, "raise_hand": 1},
    changes=_costs((NO_GESTURE, ""), GESTURES, 1.75)
    | _costs((*GESTURES, NO_GESTURE, ""), ("clap",), 2.5)
    | _costs((NO_GESTURE, ""), (POINT,), 3.25),
    spliced_share=0.15,
)
_FLAT_RECIPE = Recipe(flat=True, samples=6000)
_TREES = {POSTURE: 240, GESTURE: 260, ACTION: 75}
_EXACT_WEIGHT = 0.4
"""Of exact motion beside tracked. Several cameras give poses that are nearly exact."""
_HIGHEST_SEAT = 1.35
"""In trunk lengths."""
_MOST_HIDDEN = 0.2
_STRETCHED = 1.65
"""From the shoulder to the wrist of an arm that points, in upper arms."""
_SLOWEST = {"wave": 0.25, "clap": 0.5}
"""Metres a second: of the hand, and of one hand against the other."""
_KEPT = 450
"""Examples of each tier that the model keeps, as the background for classes that users add."""


def build_model(motion: Path) -> Model:
    """`motion` holds the BVH files, in mhad/, accad/ and cmu/."""
    recorded = list(recorded_takes(motion).values())
    exact = [*recorded, synthetic_take(recorded)]
    manifolds = train_manifolds(exact)
    tracked = as_one_camera_tracks(exact, Model(manifolds=manifolds))
    # More variety, without the cost of tracking it. With one camera's errors, pointing down is too like a resting arm.
    exact.append(synthetic_take(recorded, seed=1, points_down=True))
    recipes = {POSTURE: POSTURE_RECIPE, GESTURE: GESTURE_RECIPE}
    examples = {tier: tier_examples(tier, exact, tracked) for tier in recipes}
    tiers = {tier: grow_tier(tier, examples[tier], recipe) for tier, recipe in recipes.items()}
    flat = grow_tier(ACTION, tier_examples(ACTION, exact, []), _FLAT_RECIPE)
    library = Library({tier: _some(own) for tier, own in examples.items()})
    return Model(tiers_to_arrays({ACTION: flat}), manifolds, tiers_to_arrays(tiers), library.to_arrays())


def tier_examples(tier: str, exact: list[Take], tracked: list[Take]) -> list[Example]:
    examples = []
    for takes, weight in ((exact, _EXACT_WEIGHT), (tracked, 1.0)):
        for take in takes:
            found = examples_of(take if tier == ACTION else replace(take, segments=take.tiers[tier]))
            examples += [replace(example, weight=weight) for own in found.values() for example in own]
    return [example for example in examples if _shows_its_gesture(example) and _shows_its_seat(example)]


def _shows_its_seat(example: Example) -> bool:
    """With hidden legs, a sitter may be tracked as somebody who stands farther off. That would teach a false `sit`."""
    if example.action != "sit":
        return True
    during = slice(example.first, example.end)
    poses, grounds = example.poses[during], follow_ground(example.poses, unknown_ground())[during]
    trunk = np.linalg.norm((poses[:, SHOULDERS] - poses[:, HIPS]).mean(axis=1), axis=1)
    return bool(np.median((poses[:, PELVIS, 2] - grounds) / trunk) < _HIGHEST_SEAT)


def _shows_its_gesture(example: Example) -> bool:
    """Tracking can lose a hand, fold an arm or smooth a movement away. What is left would teach false gestures."""
    if example.action not in GESTURES:
        return True
    hands = example.poses[example.first : example.end, WRISTS]
    arms = (hands - example.poses[example.first : example.end, SHOULDERS])[:, acting_arms(example)]
    if np.isnan(arms).mean() > _MOST_HIDDEN:
        return False
    if example.action == POINT:
        upper_arms = example.poses[:, np.subtract(WRISTS, 1)] - example.poses[:, SHOULDERS]
        return bool(
            np.nanmean(np.linalg.norm(arms, axis=2)) > _STRETCHED * np.nanmean(np.linalg.norm(upper_arms, axis=2))
        )
    moving = hands[:, :1] - hands[:, 1:] if example.action == "clap" else arms
    speed = np.nanmean(np.linalg.norm(moving[2:] - moving[:-2], axis=2)) * RATE / 2
    return bool(speed > _SLOWEST.get(example.action, -np.inf))


def grow_tier(tier: str, examples: list[Example], recipe: Recipe) -> Tier:
    return Tier(Lesson(examples, recipe, TrainingSettings()).grow(_TREES[tier]))


def _some(examples: list[Example]) -> list[Example]:
    return [examples[index] for index in sorted(Dice(0).permutation(len(examples))[:_KEPT])]

"""Who showed which examples, and a trial on some of these people by forests that have not seen them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from actpose.actions.segments import by_person
from actpose.actions.takes import labelled
from actpose.actions.tiers import ACTION
from actpose.evaluation.actions import SILENCE, ActionScores, score_actions
from actpose.records import GESTURE, NO_GESTURE, Model, Motion, Segment, Take
from actpose.settings import Settings
from actpose.training.examples import Example, examples_of

_HELD_OUT_SHARE = 0.3

Who = tuple[int, int]
"""The index of a take, and a person in it."""


@dataclass(frozen=True, eq=False)
class Cast:
    motions: dict[Who, Motion]
    segments: dict[str, dict[Who, list[Segment]]]
    examples: dict[str, dict[Who, list[Example]]]
    """Both by tier."""

    @classmethod
    def of(cls, takes: Sequence[Take], tiers: Sequence[dict[str, list[Segment]]]) -> "Cast":
        cast = cls({}, defaultdict(dict), defaultdict(dict))
        for index, (take, own) in enumerate(zip(takes, tiers)):
            for tier, segments in own.items():
                grouped = by_person(segments)
                for person, examples in examples_of(Take(take.motions, segments)).items():
                    cast.motions[index, person] = take.motions[person]
                    cast.segments[tier][index, person] = grouped[person]
                    cast.examples[tier][index, person] = examples
        return cast

    def in_tier(self, tier: str) -> list[Example]:
        return [example for own in self.examples[tier].values() for example in own]

    def examples_of(self, people: Collection[Who]) -> list[Example]:
        return [example for tier in self.examples.values() for who in people for example in tier.get(who, [])]

    def counts(self, people: Collection[Who]) -> Counter[tuple[str, str]]:
        """How many examples they showed, by tier and class."""
        return Counter(
            (tier, e.action) for tier, own in self.examples.items() for who in people for e in own.get(who, [])
        )


def choose_held_out(cast: Cast, known: Collection[str]) -> list[Who]:
    """About a third of the people, the last first, but nobody without whom a class not yet `known` has no example."""
    left = cast.counts(cast.motions)
    wanted = {key: max(_HELD_OUT_SHARE * count, 1) for key, count in left.items()}
    held: Counter[tuple[str, str]] = Counter()
    chosen: list[Who] = []
    for who in reversed(cast.motions):
        shown = cast.counts([who])
        needed = np.mean([held[key] + count / 2 <= wanted[key] for key, count in shown.items()]) >= 0.5
        spared = all(key[1] in known or left[key] > held[key] + count for key, count in shown.items())
        if (needed or not chosen) and spared:
            held += shown
            chosen.append(who)
    return chosen if len(chosen) < len(cast.motions) else []


def try_on(model: Model, cast: Cast, people: list[Who], settings: Settings) -> dict[str, ActionScores]:
    """The scores of a live run, by tier."""
    result = labelled({number: cast.motions[who] for number, who in enumerate(people)}, model, settings)
    scores = {}
    for tier, own in cast.segments.items():
        truth = [replace(s, person=number) for number, who in enumerate(people) for s in own.get(who, [])]
        if truth:
            said = result.segments if tier == ACTION else result.tiers.get(tier, [])
            scores[tier] = score_actions(said, truth, silence=NO_GESTURE if tier == GESTURE else SILENCE)
    return scores

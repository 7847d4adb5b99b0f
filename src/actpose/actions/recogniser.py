"""A trained recogniser: relations, windows over them, and the forest that votes on their responses."""

from dataclasses import dataclass

import numpy as np

from actpose.actions.forest import MISSING, REACH, Forest, class_beliefs, cover, find_leaves
from actpose.actions.relations import KINDS, MEMORY, POINTS
from actpose.actions.windows import AT_PEAK
from actpose.body.joints import JOINTS
from actpose.compiled import kernel
from actpose.errors import InputError
from actpose.records import NO_GESTURE

BODY, ARM, BODY_ON_FLOOR = SUBJECTS = "body", "arm", "body_on_floor"
"""What a recogniser looks at: the body on its own ground; the right arm; in format 1, the body above z = 0."""
DAMAGED = "the model's action recogniser is missing or damaged: make it again with `actpose train`"
DELAY = 3
"""A feature stands for the tick this far back in its windows, so that it sees a little of what follows."""
_NEGLIGIBLE = 2e-3
AGREEMENT = 6
"""This power keeps a vote to the ticks that most trees agree on, so that it does not spill into the action before."""
_NARROWEST = 4


@dataclass(frozen=True, eq=False)
class Recogniser:
    classes: tuple[str, ...]
    """The last is `unknown`, or `none` for an arm."""
    joints: tuple[str, ...]
    """Those that it was trained on."""
    two_sided: bool
    """Whether it takes a motion and its mirror image for the same, as it does unless a class tells left from right."""
    relations: np.ndarray
    windows: np.ndarray
    limits: np.ndarray
    """(classes, 2, columns) uint8: the lowest and highest response that is usual in each class."""
    forest: Forest
    subject: str
    changes: np.ndarray
    """(classes + 1, classes): the cost of a change from the row's class to the column's, where the usual one is 1.

    The last row is for a person's first label.
    """
    events: tuple[str, ...]
    """Classes that are reported once, however the votes waver."""
    arms: np.ndarray
    """(2, classes) bool: whether the left and the right arm can show each class."""

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {name: np.asarray(value) for name, value in vars(self).items() if name != "forest"}
        return own | self.forest._asdict()

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Recogniser":
        try:
            classes, joints = (tuple(map(str, arrays[name])) for name in ("classes", "joints"))
            forest = Forest(*(arrays[name] for name in Forest._fields))
            relations, windows, limits = (arrays[name] for name in ("relations", "windows", "limits"))
            recogniser = cls(
                classes,
                joints,
                bool(arrays["two_sided"]),
                relations,
                windows,
                limits,
                forest,
                str(arrays.get("subject", BODY_ON_FLOOR)),
                arrays.get("changes", np.ones((len(classes) + 1, len(classes)))).astype(float),
                tuple(map(str, arrays.get("events", ()))),
                arrays.get("arms", np.ones((2, len(classes)))).astype(bool),
            )
            if recogniser._is_sound():
                return recogniser
        except (KeyError, TypeError, ValueError):
            pass
        raise InputError(DAMAGED)

    def _is_sound(self) -> bool:
        columns = len(self.relations) * len(self.windows)
        bounds = (self.relations, [len(KINDS), *[POINTS] * 4, MEMORY + 1]), (self.windows, [AT_PEAK + 1, 256, 256])
        return (
            set(self.joints) <= set(JOINTS)
            and self.subject in SUBJECTS
            and (self.subject == ARM) == (self.classes[-1:] == (NO_GESTURE,))
            and set(self.events) <= set(self.classes[:-1])
            and self.changes.shape == (len(self.classes) + 1, len(self.classes))
            and bool(((self.changes > 0) & (self.changes < np.inf)).all())
            and self.arms.shape == (2, len(self.classes))
            and all(a.dtype == np.int64 and a.shape[1:] == (len(b),) and ((a >= 0) & (a < b)).all() for a, b in bounds)
            and (self.limits.shape, self.limits.dtype) == ((len(self.classes), 2, columns), np.uint8)
            and self.forest.is_sound(columns, len(self.classes))
        )

    def vote(
        self, responses: np.ndarray, strangeness: float, trust: np.ndarray, accumulator: np.ndarray, row: int
    ) -> None:
        """Add to `accumulator` (ticks, classes) the votes of successive features, the first of which stands at `row`.

        `trust` weighs a vote by how far from its feature it falls. A feature votes `unknown` instead of a class for
        which its responses are stranger than `strangeness`.
        """
        roots, tests, children, shares, spans, weights, unit = self.forest
        leaves = find_leaves(roots, tests, children, responses)
        _vote(shares, spans, weights, float(unit), self.limits, responses, leaves, strangeness, trust, accumulator, row)


@kernel
def _vote(
    shares: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
    unit: float,
    limits: np.ndarray,
    responses: np.ndarray,
    leaves: np.ndarray,
    strangeness: float,
    trust: np.ndarray,
    accumulator: np.ndarray,
    row: int,
) -> None:
    for feature in range(len(leaves)):
        beliefs = class_beliefs(weights, unit, leaves[feature])
        first = row + feature - REACH
        for action, belief in enumerate(beliefs):
            if belief < _NEGLIGIBLE:
                continue
            votes = belief * trust * cover(shares, spans, leaves[feature], action) ** AGREEMENT
            chosen = -1 if _strangeness(responses[feature], limits[action]) > strangeness else action
            for tick in range(max(first, 0), min(first + len(votes), len(accumulator))):
                accumulator[tick, chosen] += votes[tick - first]


@kernel
def _strangeness(responses: np.ndarray, limits: np.ndarray) -> float:
    """How far the responses lie outside their usual ranges, on average and in widths of those ranges."""
    known, excess = 0, 0.0
    for k in range(len(responses)):
        response, lowest, highest = np.int32(responses[k]), np.int32(limits[0, k]), np.int32(limits[1, k])
        known += response != MISSING
        if response != MISSING and not lowest <= response <= highest:
            excess += float(max(lowest - response, response - highest) / (highest - lowest + _NARROWEST))
    return excess / max(known, 1)

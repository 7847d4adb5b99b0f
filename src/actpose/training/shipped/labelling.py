"""Labels for the motion capture clips. A clip's name says what may happen in it, and a rule says when."""

import re
from collections.abc import Callable
from itertools import groupby

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from actpose.actions.tiers import GESTURES
from actpose.body.joints import ANKLES, HIPS, KNEES, SHOULDERS, WRISTS
from actpose.records import NO_GESTURE, UNKNOWN, Segment

FPS = 30
_SHORTEST = 6

Frames = dict[str, np.ndarray]
"""For each class, which frames show it. A later class overrules an earlier one."""


class _Signs:
    """What the rules look at, frame by frame."""

    def __init__(self, poses: np.ndarray) -> None:
        hips, shoulders = poses[:, HIPS].mean(axis=1), poses[:, SHOULDERS].mean(axis=1)
        leg = sum(_lengths(poses[:, a] - poses[:, b]).mean() for a, b in ((HIPS, KNEES), (KNEES, ANKLES)))
        self.height = hips[:, 2] / (leg + 0.09)
        self.tilt = np.degrees(np.arccos((shoulders - hips)[:, 2] / _lengths(shoulders - hips)))
        self.speed = uniform_filter1d(_speeds(hips[:, :2]), FPS // 3)
        self.feet_speed = uniform_filter1d(_speeds(poses[:, ANKLES]).max(axis=1), FPS // 2)
        self.feet_height = poses[:, ANKLES, 2].min(axis=1)
        self.feet_lift = poses[:, ANKLES, 2].max(axis=1)
        self.hand_height = (poses[:, WRISTS, 2].max(axis=1) - hips[:, 2]) / _lengths(shoulders - hips)
        self.hand_speed = uniform_filter1d(_speeds(poses[:, WRISTS]).max(axis=1), FPS // 5)
        self.hand_gap = _lengths(poses[:, WRISTS[0]] - poses[:, WRISTS[1]])
        self.upright = (self.height > 0.8) & (self.tilt < 25)
        self.standing = self.upright & (self.height > 0.9) & (self.speed < 0.25) & (self.feet_speed < 0.3)
        self.resting = self.standing & (self.hand_height < 0.2) & (self.hand_speed < 0.3)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def _speeds(points: np.ndarray) -> np.ndarray:
    return _lengths(np.gradient(points, axis=0)) * FPS


def _first_to_last(frames: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(frames) & np.logical_or.accumulate(frames[::-1])[::-1]


def _idle(s: _Signs) -> Frames:
    return {"stand": s.standing & (s.hand_height < 1.1), "bend": (s.tilt > 40) & (s.height > 0.75)}


def _walk(s: _Signs) -> Frames:
    return _idle(s) | {"walk": s.upright & ((s.speed > 0.4) | (s.speed > 0.15) & (s.feet_speed > 0.7))}


def _run(s: _Signs) -> Frames:
    return _idle(s) | {"run": (s.height > 0.7) & (s.tilt < 35) & (s.speed > 1.2)}


def _walk_and_run(s: _Signs) -> Frames:
    return {"walk": _walk(s)["walk"] & (s.speed < 1.4), "run": s.speed > 2.1}


def _jump(s: _Signs) -> Frames:
    """From the push before the feet leave the floor to the landing."""
    flying = (s.height > 1.05) & (s.feet_height > s.feet_height.min() + 0.11)
    return {"stand": s.resting, "jump": maximum_filter1d(flying, round(0.7 * FPS))}


def _jumps(s: _Signs) -> Frames:
    return {"stand": s.resting, "jump": _first_to_last(maximum_filter1d(s.height > s.height[0] + 0.06, FPS // 2))}


def _wave(s: _Signs) -> Frames:
    high = s.hand_height > max(0.6, 0.75 * s.hand_height.max())
    return {"stand": s.standing, NO_GESTURE: ~_first_to_last(s.hand_height > 0.6), "wave": _first_to_last(high)}


def _clap(s: _Signs) -> Frames:
    return {
        "stand": s.standing,
        NO_GESTURE: s.resting,
        "clap": _first_to_last((s.hand_height > 0.3) & (s.hand_gap < s.hand_gap.min() + 0.1)),
    }


def _chair(s: _Signs) -> Frames:
    risen = (s.height - s.height.min()) / np.ptp(s.height)
    passage = "sit_down" if s.height[0] > s.height[-1] else "stand_up"
    return {"stand": risen > 0.96, "sit": risen < 0.1, passage: (risen > 0.12) & (risen < 0.92)}


def _floor(s: _Signs) -> Frames:
    low = (s.height < 0.55) & (s.tilt < 70)
    return {"crouch": low & (s.height > 0.3) & (s.speed < 0.3), "lie": (s.height < 0.33) & (s.tilt > 65)}


def _crouch(s: _Signs) -> Frames:
    return {"crouch": s.height < 0.65}


def _pick_up(s: _Signs) -> Frames:
    return {"bend": _first_to_last(s.tilt > 32)}


def _other(s: _Signs) -> Frames:
    """Kicks and cartwheels are no posture. Punches and throws from a firm stance are standing."""
    return {
        "stand": s.upright & (s.feet_speed < 0.4) & (s.speed < 0.4),
        UNKNOWN: maximum_filter1d(s.feet_lift > 0.55, FPS // 2),
    }


def _crawl(s: _Signs) -> Frames:
    return {"crouch": (s.speed > 0.1) & (s.height > 0.33) & (s.height < 0.7)}


_RULES: dict[str, tuple[Callable[[_Signs], Frames], ...]] = {
    r"_a0[12]_|^49_0[23]": (_jumps,),
    r"_a0[56]_|^111_37|^141_16": (_wave,),
    r"_a07_": (_clap,),
    r"_a1[01]_": (_chair,),
    r"_a0[48]_|^02_05|CartWheel|Male2_[EG]": (_other,),
    r"Crawl": (_crawl,),
    r"LiftBox|BoxLift": (_idle,),
    r"^13_10|^14_0[78]": (_jump,),
    r"Lie": (_floor,),
    r"^02_04|^13_(11|13|32|39|4.)|^49_0[45]|RunTo(Hop|Jump)": (_jump,),
    r"Hop|Leap": (_walk, _jump),
    r"Skip|^13_26|^14_14|Swing|Side[sS]tep.*C2|C2._.*Side": (),
    r"Run.*Box|Box.*Run": (_run, _pick_up),
    r"Box|Bow": (_walk, _pick_up),
    r"Run.*Crouch|Crouch.*Run": (_run, _crouch),
    r"Crouch": (_walk, _crouch),
    r"Run.*Walk|Walk.*Run": (_walk_and_run,),
    r"Run|^02_03|^09_|^35_(1|2)": (_run,),
    r"Walk|SideStep|^0[78]_|^35_|^49_01": (_walk,),
    r"Stand|Sway|Inference|Wait|Urban|Conversation|^137_28|^141_20|^13_14": (_idle,),
}
"""The first pattern that a clip's name holds decides. Clips that mix too many things have no rule."""


def label_clip(name: str, poses: np.ndarray, person: int) -> tuple[list[Segment], list[Segment]]:
    """Postures and gestures. `poses` run at FPS."""
    rules = next((rules for pattern, rules in _RULES.items() if re.search(pattern, name)), ())
    signs = _Signs(poses)
    shown = [item for rule in rules for item in rule(signs).items()]
    postures, gestures = np.full((2, len(poses)), "", object)
    if rules and not any(action in GESTURES for action, _ in shown):
        # A hand that is held high could be raised or could be reaching.
        gestures[(signs.hand_height < 1.4) | (signs.hand_speed > 1.0)] = NO_GESTURE
    for action, frames in shown:
        (gestures if action in (*GESTURES, NO_GESTURE) else postures)[frames] = action
    return segments_of(postures, person), segments_of(gestures, person)


def segments_of(labels: np.ndarray, person: int, shortest: int = _SHORTEST) -> list[Segment]:
    """The runs of frames that have a label, without the very short ones."""
    runs = [(action, list(run)) for action, run in groupby(range(len(labels)), labels.__getitem__)]
    return [Segment(person, r[0] / FPS, (r[-1] + 1) / FPS, a) for a, r in runs if a and len(r) >= shortest]

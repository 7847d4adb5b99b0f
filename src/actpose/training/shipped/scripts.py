"""What the recordings lack, as key postures: squats, seats of any height, lying down on purpose, and falls."""

from collections.abc import Callable

import numpy as np

from actpose.training.shipped.dice import Dice
from actpose.training.shipped.keyframes import Key, Script, legs

DROPPING = "dropping"
"""A descent that counts as `fall` from when the head is low."""
_AFTER_IMPACT = 0.6
"""Seconds for which a fall goes on being one, so that a tracker that lags or skips frames still shows it."""
_THIGH, _SHIN = 0.42, 0.41


class Playwright:
    """Each public method writes one random script."""

    def __init__(self, dice: Dice) -> None:
        self._dice, self._uniform = dice, dice.uniform

    def recipes(self) -> dict[Callable[[], Script], int]:
        """With how many of each are made."""
        return {
            self.squats: 60,
            self.stoop: 65,
            self.kneel: 20,
            self.take_a_seat: 90,
            self.stay_seated: 80,
            self.lie_down_on_a_bed: 60,
            self.lie_down_on_the_floor: 55,
            self.stay_lying: 50,
            self.fall_forwards: 50,
            self.collapse: 50,
            self.fall_seat_first: 55,
            self.fall_off_a_seat: 40,
        }

    def squats(self) -> Script:
        script, pace = self._standing_for(0.5, 1.5), self._uniform(0.55, 1.6)
        squat, stays = self._squat(), self._dice.chance(0.5)
        for _ in range(1 if stays else 2):
            script.move(squat, pace, ("stand", 0, 0.33), ("crouch", 0.52, 1))
            script.hold("crouch", self._uniform(1, 4) if stays else self._uniform(0.02, 0.4))
            script.move(Key(), pace * self._uniform(0.8, 1.2), ("crouch", 0, 0.55), ("stand", 0.75, 1))
            script.hold("stand", self._uniform(0.1, 1))
        return script

    def stoop(self) -> Script:
        script = self._standing_for(0.5, 1.5)
        script.move(self._stoop(), self._uniform(0.55, 1.6), ("stand", 0, 0.33), ("bend", 0.48, 1))
        script.hold("bend", self._uniform(0.1, 3.5))
        return script.move(Key(), self._uniform(0.6, 1.5), ("bend", 0, 0.55), ("stand", 0.75, 1)).hold("stand", 1)

    def kneel(self) -> Script:
        script = self._standing_for(0.5, 1).move(self._squat(), self._uniform(0.8, 1.5), ("crouch", 0.5, 1))
        script.move(self._dice.pick([self._kneeling, self._on_all_fours])(), self._uniform(0.6, 1.2), ("crouch", 0, 1))
        script.hold("crouch", self._uniform(1.5, 3)).move(self._squat(), self._uniform(0.7, 1.2), ("crouch", 0, 1))
        return script.move(Key(), self._uniform(0.8, 1.4), ("crouch", 0, 0.5), ("stand", 0.8, 1)).hold("stand", 0.7)

    def take_a_seat(self) -> Script:
        seated = self._seated(self._seat_height())
        script = self._sit_down(self._standing_for(0.5, 1.5), seated).hold("sit", self._uniform(1, 3.5))
        pace = self._uniform(0.8, 1.8)
        script.move(self._perched(seated.seat), 0.4 * pace, ("sit", 0, 0.5), ("stand_up", 0.8, 1))
        return script.move(Key(), 0.6 * pace, ("stand_up", 0, 0.8)).hold("stand", self._uniform(0.7, 1.5))

    def stay_seated(self) -> Script:
        on_floor = self._dice.chance(0.15)
        seated = self._on_the_floor() if on_floor else self._seated(self._seat_height())
        script = Script.starting(seated).hold("sit", self._uniform(2.5, 6))
        if self._dice.chance(0.45):  # Leaning over, as to the floor or a table.
            bow = self._uniform(20, 55)
            hips = {"left_hip": seated.left_hip + bow, "right_hip": seated.right_hip + bow}
            bowed = seated._replace(pitch=seated.pitch + bow, lean=self._dice.normal(0, 15), shoulders=bow + 20, **hips)
            script.move(bowed, self._uniform(0.5, 1.3), ("sit", 0, 1)).hold("sit", self._uniform(0.3, 2))
            script.move(seated, self._uniform(0.6, 1.3), ("sit", 0, 1))
        return script.hold("sit", 1)

    def lie_down_on_a_bed(self) -> Script:
        seated = self._seated(self._uniform(0.33, 0.7))._replace(planted=0)
        script = (
            self._sit_down(self._standing_for(0.4, 0.8), seated) if self._dice.chance(0.6) else Script.starting(seated)
        )
        script.hold("sit", self._uniform(0.1, 1.2))
        lying = self._lying(self._dice.pick(["back", "back", "side"]))._replace(seat=seated.seat, planted=0)
        script.move(lying, self._uniform(0.6, 2.2), ("sit", 0, 0.45), ("lie", 0.65, 1)).hold(
            "lie", self._uniform(1.5, 3)
        )
        return script.move(seated, self._uniform(0.9, 2), ("lie", 0, 0.35), ("sit", 0.55, 1)).hold("sit", 1)

    def lie_down_on_the_floor(self) -> Script:
        script = self._standing_for(0.4, 1)
        script.move(
            self._squat()._replace(shoulders=70), self._uniform(1.0, 1.9), ("stand", 0, 0.3), ("crouch", 0.5, 1)
        )
        forwards = self._dice.chance(0.5)
        low, label = (self._on_all_fours(), "crouch") if forwards else (self._on_the_floor(), "sit")
        script.move(low, self._uniform(0.9, 1.6), ("crouch", 0, 0.5), (label, 0.7, 1))
        script.hold(label, self._uniform(0.05, 1))
        lying = self._lying(self._dice.pick(["side", "front" if forwards else "back"]))._replace(planted=0)
        script.move(lying, self._uniform(0.9, 2.2), (label, 0, 0.4), ("lie", 0.6, 1)).hold("lie", self._uniform(1, 2.5))
        if self._dice.chance(0.35):
            script.move(low, self._uniform(1, 2), ("lie", 0, 0.35), (label, 0.65, 1))
            script.move(self._squat(), self._uniform(0.7, 1.3), ("stand_up", 0.3, 1))
            script.move(Key(), self._uniform(0.8, 1.4), ("stand_up", 0, 0.8)).hold("stand", 0.7)
        return script

    def stay_lying(self) -> Script:
        way = self._dice.pick(["back", "back", "back", "side", "side", "front"])
        lying = self._lying(way)._replace(seat=self._dice.pick([0, self._uniform(0.3, 0.7)]), planted=0)
        rolled = lying._replace(spin=lying.spin + self._dice.normal(0, 35), left_knee=self._uniform(0, 60))
        return Script.starting(lying).hold("lie", self._uniform(3, 5)).move(rolled, 1.2, ("lie", 0, 1)).hold("lie", 1.5)

    def fall_forwards(self) -> Script:
        """On to the knees and hands, and mostly on down."""
        script = self._standing_for(0.8, 1.5)
        tipping = Key(**legs(self._uniform(30, 65), self._uniform(-10, 30), self._uniform(-75, -40)), shoulders=70)
        script.move(tipping, self._uniform(0.4, 0.75), (DROPPING, 0, 1))
        if self._dice.chance(0.4):
            script.move(self._on_all_fours()._replace(pitch=100), self._uniform(0.15, 0.3), (DROPPING, 0, 1))
        return self._land(script, self._dice.pick(["front", "front", "side"]), self._uniform(0.33, 0.7))

    def collapse(self) -> Script:
        """The knees give way, and the body goes over in any direction, at times on to a bed or a mat."""
        script, way = self._standing_for(0.8, 1.5), self._dice.pick(["back", "side", "side", "front"])
        lying, give = self._lying(way), self._uniform(20, 80)
        sagging = Key(**legs(0.3 * lying.pitch + self._uniform(0, 25), give, -0.6 * give), lean=0.3 * lying.lean)
        script.move(sagging, self._uniform(0.35, 0.8), (DROPPING, 0, 1))
        seat = self._uniform(0.2, 0.5) if self._dice.chance(0.3) else 0.0
        return self._land(script, lying._replace(seat=seat), self._uniform(0.42, 0.8))

    def fall_seat_first(self) -> Script:
        """The legs fold, and the person lands sitting and rolls on to the back."""
        script, drop = self._standing_for(0.8, 1.5), self._uniform(0.6, 1.35)
        script.move(Key(**legs(self._uniform(10, 50), 65, -10), shoulders=40), 0.55 * drop, (DROPPING, 0, 1))
        landed = self._on_the_floor()._replace(planted=self._dice.random())
        script.move(landed, 0.45 * drop, (DROPPING, 0, 1)).hold(DROPPING, self._uniform(0.01, 0.5))
        return self._land(script, "back", self._uniform(0.35, 0.9), planted=0)

    def fall_off_a_seat(self) -> Script:
        seated, lying = self._seated(self._uniform(0.38, 0.55)), self._lying(self._dice.pick(["side", "side", "front"]))
        script = Script.starting(seated).hold("sit", self._uniform(1, 2))
        bow = 0.5 * max(lying.pitch, 0) + self._uniform(0, 20)
        tipping = Key(**legs(bow, 80, -15), lean=0.45 * lying.lean, seat=seated.seat - 0.05, shoulders=50)
        script.move(tipping, self._uniform(0.4, 1.1), ("sit", 0, 0.6))
        return self._land(script, lying, self._uniform(0.42, 0.8))

    def _land(self, script: Script, lying: Key | str, seconds: float, planted: float = 1.0) -> Script:
        lying = self._lying(lying) if isinstance(lying, str) else lying
        script.move(lying._replace(planted=planted), seconds, (DROPPING, 0, 1)).hold(DROPPING, _AFTER_IMPACT)
        return script.hold("", 0.15).hold("lie", self._uniform(0.8, 2.5))

    def _standing_for(self, least: float, most: float) -> Script:
        return Script.starting(Key()).hold("stand", self._uniform(least, most))

    def _sit_down(self, script: Script, seated: Key) -> Script:
        pace = self._uniform(0.7, 2)
        script.move(self._perched(seated.seat), 0.6 * pace, ("stand", 0, 0.35), ("sit_down", 0.45, 1))
        return script.move(seated._replace(planted=0), 0.4 * pace, ("sit_down", 0, 0.45), ("sit", 0.7, 1))

    def _seat_height(self) -> float:
        return self._dice.pick([self._uniform(0.38, 0.5)] * 3 + [self._uniform(0.18, 0.38), self._uniform(0.5, 0.62)])

    def _thigh_for(self, seat: float, shin: float) -> float:
        """The slope at which the feet reach the floor."""
        return float(
            np.degrees(np.arccos(np.clip((seat + 0.02 - _SHIN * np.cos(np.radians(shin))) / _THIGH, -0.6, 0.5)))
        )

    def _perched(self, seat: float) -> Key:
        """Just above a seat, with the weight on the feet."""
        shin = self._uniform(-22, 0)
        angles = legs(self._uniform(18, 52), self._thigh_for(seat + 0.04, shin), shin)
        return Key(**angles, shoulders=self._uniform(10, 70), seat=seat)

    def _seated(self, seat: float) -> Key:
        shin, pitch = self._dice.pick([self._uniform(-15, 15), self._uniform(-35, 50)]), self._uniform(-24, 18)
        key = Key(**legs(pitch, self._thigh_for(seat, shin), shin), spread=self._uniform(-2, 25), seat=seat, planted=0)
        if self._dice.chance(0.2):  # One leg over the other.
            key = key._replace(left_hip=key.left_hip + 18, left_knee=self._uniform(60, 95), spread=-6)
        return key._replace(shoulders=pitch + self._uniform(0, 35), elbows=self._uniform(15, 85))

    def _on_the_floor(self) -> Key:
        raised = self._uniform(0, 45)
        angles = legs(self._uniform(-30, 20), 90 + raised, 90 - raised)
        return Key(**angles, spread=self._uniform(0, 45), shoulders=self._uniform(-30, 50), planted=0)

    def _squat(self) -> Key:
        thigh, pitch = self._uniform(62, 118), self._uniform(12, 62)
        arms = self._dice.pick([self._uniform(0, 40), self._uniform(0, 40), self._uniform(60, 95)])
        angles = legs(pitch, thigh, self._uniform(-48, -22))
        return Key(
            **angles, spread=self._uniform(3, 30), shoulders=pitch + arms, elbows=self._dice.pick([5, 20, 60, 110])
        )

    def _stoop(self) -> Key:
        pitch, thigh = self._uniform(48, 125), self._uniform(0, 48)
        angles = legs(pitch, thigh, self._uniform(0, 10) - 0.5 * thigh)
        return Key(**angles, lean=self._dice.normal(0, 8), shoulders=pitch + self._uniform(-25, 45))

    def _kneeling(self) -> Key:
        pitch = self._uniform(0, 40)
        key = Key(**legs(pitch, self._dice.pick([10, 40, 60]), -90), shoulders=pitch, planted=0)
        return key._replace(left_hip=pitch + 95, left_knee=105) if self._dice.chance(0.4) else key

    def _on_all_fours(self) -> Key:
        pitch = self._uniform(65, 88)
        return Key(**legs(pitch, self._uniform(0, 35), -90), shoulders=pitch + 10, elbows=5)

    def _lying(self, way: str) -> Key:
        flat, bent = self._uniform(72, 93), self._dice.random(2) * self._dice.random()
        arms = {"shoulders": self._dice.pick([0, 0, 5, 170]), "elbows": self._uniform(0, 25)}
        if way == "front":
            return Key(
                flat, 0, self._dice.normal(0, 20), 0, 40 * bent[0], 0, 40 * bent[1], self._uniform(0, 20), **arms
            )
        if way == "back":
            hips = 90 - flat + 60 * bent
            return Key(-flat, 0, self._dice.normal(0, 15), hips[0], 115 * bent[0], hips[1], 115 * bent[1], **arms)
        hips, knees = self._uniform(5, 90) + 15 * bent, self._uniform(10, 110) + 15 * bent
        lean, spin = self._dice.pick([-flat, flat]), self._dice.normal(0, 20)
        return Key(
            0, lean, spin, hips[0], knees[0], hips[1], knees[1], 0, self._uniform(20, 90), self._uniform(10, 110)
        )

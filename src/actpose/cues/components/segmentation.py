"""The layers of one camera's picture: room, shadow, foreground, door and occluders."""

import numpy as np

from actpose.cues.components.door import Door, door_masks
from actpose.cues.components.suitability import Suitability
from actpose.cues.foreground import Cutout, Foreground, body_box
from actpose.records import Frame, People, Site
from actpose.records.components import DOOR, HIDDEN, ROOM


class Segmentation:
    def __init__(self, site: Site) -> None:
        self._site, self._foreground = site, Foreground(site)
        self._door: Door | None = None
        self._door_boxes: list[np.ndarray] = []
        self._suitability = Suitability(site)

    def reset(self) -> None:
        self._foreground.reset()

    def cut_out(self, frame: Frame, people: People) -> tuple[Cutout, np.ndarray, float | None]:
        """The picture with each pixel's layer for its state, the empty room, and the door's width in pixels."""
        name = frame.camera.name
        cutout = self._foreground.cut_out(frame, people, self._door_boxes)
        room = self._foreground.background(name)
        self._suitability.check(frame.camera, cutout.rgb, room)
        if not self._door and (masks := door_masks(name, self._site.masks.get(name, {}))):
            closed, opened = (cutout.reduced(mask) for mask in masks)
            self._door = Door(closed, opened, room)
            rows, columns = self._door.box
            self._door_boxes = [cutout.shrink * np.array([columns.start, rows.start, columns.stop, rows.stop])]
        if self._door:
            self._mark_door(self._door, frame, people, cutout, room)
        if (occluders := self._site.occluders(name)) is not None:
            cutout.states[cutout.reduced(occluders)] = HIDDEN
        return cutout, room, self._door.width * cutout.shrink if self._door else None

    def _mark_door(self, door: Door, frame: Frame, people: People, cutout: Cutout, room: np.ndarray) -> None:
        rgb, states = cutout.rgb[door.box], cutout.states[door.box]
        leaf = door.find(rgb, room[door.box])
        boxes = (body_box(frame.camera, skeleton.positions) for skeleton in people.skeletons)
        revealed = door.revealed(rgb, leaf, [box / cutout.shrink for box in boxes if box is not None], frame.stamp)
        self._foreground.take_as_room(frame.camera.name, cutout.rgb, door.box, revealed)
        # Before the closed door, what is not of its colour is somebody. In the opening it may be anything.
        states[revealed], states[door.unknown & ~door.span], states[leaf] = ROOM, HIDDEN, DOOR

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import STANDING, camera_at, motion

from actpose.cues.foreground import Foreground
from actpose.cues.silhouettes import SilhouetteCue
from actpose.errors import InputError
from actpose.formats.pictures import LazyPicture
from actpose.records import EDGE, SOLID, UNSURE, Frame, FrameSet, People, Site, Skeleton
from actpose.records.components import FOREGROUND, SHADOW
from actpose.settings import Settings

CAMERA = camera_at("cam", (5, 0, 1.5))
ROOM = cv2.resize(np.random.default_rng(0).uniform(90, 170, (6, 8, 3)), (640, 480), interpolation=cv2.INTER_CUBIC)
BODY, FLOOR, BAG = np.s_[170:320, 300:340], np.s_[320:350, 280:400], np.s_[300:360, 60:120]
NOISE = np.random.default_rng(1).normal(0, 2, (3, *ROOM.shape)).astype(np.float32)
NOBODY = People(0.0)


def frame_of(*things, stamp=0.0, gain=1.0, shadow=1.0, zoom=1):
    picture = ROOM.astype(np.float32)
    picture[FLOOR] *= shadow
    for thing in things:
        picture[thing] = (200, 40, 30)
    rgb = (picture * gain + NOISE[int(stamp) % 3]).clip(0, 255).astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)
    return Frame(CAMERA, stamp, LazyPicture(lambda: rgb))


def site(zoom=1, **more):
    return Site(lambda: (frame_of(stamp=stamp, zoom=zoom) for stamp in (1, 2)), **more)


def wrong_pixels(found, *things):
    expected = np.zeros(ROOM.shape[:2], bool)
    for thing in things:
        expected[thing] = True
    return np.count_nonzero(found != expected)


@given(gain=st.tuples(*[st.floats(0.7, 1.3)] * 3), shadow=st.floats(0.55, 0.8))
def test_a_body_is_told_from_its_shadow_under_any_gain(gain, shadow):
    states = Foreground(site()).cut_out(frame_of(BODY, gain=np.float32(gain), shadow=shadow), NOBODY).states
    assert wrong_pixels(states == FOREGROUND, BODY) < 30
    assert np.mean(states[FLOOR] == SHADOW) > 0.95


def test_a_still_person_stays_while_a_bag_becomes_part_of_the_room():
    foreground, joints = Foreground(site()), motion(STANDING)[0]
    people = People(0.0, (Skeleton(0, joints, *[None] * 4),))
    picture = frame_of(BODY, BAG).picture
    states = [foreground.cut_out(Frame(CAMERA, step / 5, picture), people).states for step in range(150)]
    assert wrong_pixels(states[20] == FOREGROUND, BODY, BAG) < 30
    assert wrong_pixels(states[-1] == FOREGROUND, BODY) < 30


def test_without_the_empty_room_somebody_who_was_there_leaves_no_ghost():
    foreground = Foreground(Site())
    assert not foreground.cut_out(frame_of(BAG), NOBODY).states.any()
    assert wrong_pixels(foreground.cut_out(frame_of(BODY, stamp=1), NOBODY).states == FOREGROUND, BODY) < 30
    assert wrong_pixels(foreground.cut_out(frame_of(BAG, stamp=2), NOBODY).states == FOREGROUND, BAG) < 30


@pytest.mark.parametrize("zoom", [1, 2])
def test_the_layer_lies_where_things_are_in_the_picture(zoom):
    hidden = np.zeros((480, 640), bool)
    hidden[BAG] = True
    cue = SilhouetteCue(Settings(), site(zoom, masks={"cam": {"occluder": hidden.repeat(zoom, 0).repeat(zoom, 1)}}))
    (layer,) = cue.observe(FrameSet(0.0, (frame_of(BODY, zoom=zoom),)), NOBODY).views[0].layers
    values = cv2.warpAffine(layer.values, layer.image_from_layer, (640 * zoom, 480 * zoom), flags=cv2.INTER_NEAREST)
    values = values[::zoom, ::zoom]
    assert wrong_pixels(values & SOLID > 0, BODY) < 30
    assert wrong_pixels(values & UNSURE > 0, BAG) < 30
    assert np.mean(values[175:315, 300] & EDGE > 0) > 0.9
    assert not (values[175:315, 305:335] & EDGE).any()


def test_what_cannot_be_subtracted_is_refused():
    foreground = Foreground(site())
    foreground.cut_out(frame_of(), NOBODY)
    foreground.cut_out(replace(frame_of(), camera=camera_at("cam", (5, 0, 1.5))), NOBODY)
    with pytest.raises(InputError, match="cam moves"):
        foreground.cut_out(replace(frame_of(), camera=camera_at("cam", (5, 0.02, 1.5))), NOBODY)
    with pytest.raises(InputError, match="no pictures"):
        foreground.cut_out(Frame(CAMERA, 0.0), NOBODY)
    with pytest.raises(InputError, match="differs in size"):
        Foreground(site(2), longest_side=2000).cut_out(frame_of(), NOBODY)

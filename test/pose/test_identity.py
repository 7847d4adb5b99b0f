import numpy as np
import pytest
from dolls import FullRoom, picture
from hypothesis import given
from hypothesis import strategies as st
from scenes import STANDING, WALKING, camera_at, motion, ring, sight

from actpose.body.joints import JOINTS, mirrored
from actpose.cues.clothes import describe
from actpose.errors import InputError
from actpose.formats.label_files import edited_files
from actpose.formats.merged_ids import MergedIds
from actpose.formats.takes import TakeWriter, read_take
from actpose.pose.tracks.outfit import Outfit
from actpose.records import Action, Actions, People, Site, Skeleton
from actpose.settings import load_settings

CAMERAS = ring(2, radius=4.0)
RED, BLUE = ((190, 40, 40), (50, 50, 60)), ((60, 110, 200), (170, 150, 110))
WALK = motion(WALKING)[:45:3]


def visit(room, *dressed, light=(1, 1, 1), then_away=4.0):
    """`dressed` are pairs of a motion and an outfit. Returns the ids in each frame."""
    ids = []
    for poses in zip(*(poses for poses, _ in dressed)):
        figures = [(pose, outfit) for pose, (_, outfit) in zip(poses, dressed)]
        skeletons = room.film(CAMERAS, poses, lambda camera, figures=figures: picture(camera, figures, light))
        ids.append([skeleton.person for skeleton in skeletons])
    if then_away:
        room.film(CAMERAS, [], fps=1 / then_away)
    return ids


def test_somebody_who_returns_turned_round_and_in_other_light_gets_their_id_back():
    room = FullRoom()
    visit(room, (WALK, RED))
    visit(room, (WALK, BLUE), then_away=60)
    ids = visit(room, (WALK * (-1, -1, 1), RED), light=(0.75, 0.7, 0.6))
    assert (ids[0], ids[-1], room.merged) == ([2], [0], {2: 0})


@pytest.mark.parametrize("gap", [0.0, 0.3, 1.5])
def test_a_stranger_who_takes_somebodys_place_does_not_get_their_id(gap):
    room, still = FullRoom(), motion(STANDING)[:45:3]
    visit(room, (still, BLUE))
    visit(room, (still, RED), then_away=gap)
    assert visit(room, (still, BLUE))[-1] == [0]
    assert 1 not in room.merged.values()


def test_a_change_of_clothes_in_plain_view_keeps_the_id():
    room, still = FullRoom(), motion(STANDING)[:45:3]
    visit(room, (still, RED), then_away=0)
    assert visit(room, (still, BLUE))[-1] == [0]


@pytest.mark.parametrize(
    ("changes", "away", "back"),
    [({}, 601, WALK), ({"pose.memory": 0}, 4, WALK), ({}, 4, WALK * 0.65)],
    ids=["forgotten", "switched off", "a child"],
)
def test_the_same_clothes_are_not_enough(changes, away, back):
    room = FullRoom(changes)
    visit(room, (WALK, RED), then_away=away)
    assert visit(room, (back, RED), then_away=0)[-1] == [1]
    assert away < 600 or len(room.estimator.roster.identities) == 1


@pytest.mark.parametrize(("others", "number"), [(0, 0), (3, 4)], ids=["at home", "in a busy place"])
def test_a_grey_top_is_known_after_minutes_only_where_few_come(others, number):
    room, grey = FullRoom(), ((120, 120, 125), (40, 40, 45))
    visit(room, (WALK, grey), then_away=120)
    for _ in range(others):
        visit(room, (WALK[:3], RED))
    assert visit(room, (WALK, grey))[-1] == [number]


def test_of_two_who_were_dressed_alike_neither_gets_their_id_back():
    room = FullRoom()
    visit(room, (motion(STANDING, at=(0.8, -0.8))[::2], RED), (motion(STANDING, at=(-0.8, 0.8))[::2], RED))
    assert visit(room, (WALK, RED))[-1] == [2]


@given(st.lists(st.integers(30, 200), min_size=6, max_size=6), st.floats(0.7, 1.25), st.floats(0.9, 1.1))
def test_light_changes_no_outfit(colours, gain, warmth):
    outfit, sighting = Outfit(), sight(CAMERAS[0], WALK[0], np.random.default_rng(0))
    figure = [(WALK[0], (colours[:3], colours[3:]))]
    outfit.add(describe(picture(CAMERAS[0], figure), sighting)[None])
    lit = describe(picture(CAMERAS[0], figure, (gain * min(warmth, 1), gain, gain / max(warmth, 1))), sighting)
    assert outfit.doubt(lit[None]) < 0.8


def test_the_head_plays_no_part():
    sighting = sight(CAMERAS[0], WALK[0], np.random.default_rng(0))
    rgb = picture(CAMERAS[0], [(WALK[0], RED)])
    beheaded = rgb.copy()
    beheaded[: int(CAMERAS[0].project(WALK[0])[JOINTS.index("neck"), 1])] = 0
    assert np.array_equal(describe(rgb, sighting), describe(beheaded, sighting), equal_nan=True)


def test_a_finished_take_has_only_the_old_id(tmp_path):
    merged, joints = MergedIds(), np.ones((len(JOINTS), 3))
    present = [[0]] * 10 + [[0, 1]] * 3 + [[1]] * 7 + [[0]] * 10
    with TakeWriter(tmp_path) as take:
        for frame, ids in enumerate(present):
            skeletons = [Skeleton(one, joints * one, joints, joints, joints[:, 0], joints[:, 0] > 0) for one in ids]
            people = People(frame / 10, tuple(skeletons), {1: 0} if frame == 20 else {})
            merged.add(people)
            take.add_people(people)
            take.add_actions(Actions(frame / 10, tuple(Action(one, "walk", 1, {"walk": 1}, frame / 10) for one in ids)))
    merged.rewrite(tmp_path)
    take = read_take(tmp_path)
    assert list(take.motions) == [0]
    assert take.motions[0].positions[:, 0, 0].tolist() == [0] * 10 + [1] * 10 + [0] * 10
    assert [(one.person, one.start, one.end) for one in take.segments] == [(0, 0.0, pytest.approx(3.0))]
    assert not edited_files(tmp_path)


def places(room, cameras, *motions):
    frames = [room.film(cameras, poses) for poses in zip(*motions)]
    return sorted(round(skeleton.positions[0, 0]) for skeleton in frames[-1])


def test_nobody_is_outside_the_area():
    l_shaped = {"pose.area": "-2,-2, 2,-2, 2,0, 0,0, 0,2, -2,2"}
    outside, inside = (motion(STANDING, at=(x, 1))[:15:3] for x in (1, -1))
    assert places(FullRoom(l_shaped), ring(4), outside, inside) == [-1]


@pytest.mark.parametrize("area", ["1,2,3", "0,0,1,1", "0,0,1,1,2,2", "0,0,1,0,1,nan"])
def test_an_area_must_be_a_polygon(area):
    with pytest.raises(InputError, match=r"pose\.area"):
        load_settings(changes={"pose.area": area})


@pytest.mark.parametrize(("rows", "count"), [(slice(None), 0), (slice(240), 1)], ids=["inside", "standing before it"])
def test_a_mask_hides_only_the_figures_that_lie_within_it(rows, count):
    mask = np.zeros((480, 640), bool)
    mask[rows] = True
    room = FullRoom(site=Site(masks={CAMERAS[0].name: {"mirror": mask}}))
    assert len(places(room, CAMERAS[:1], WALK[:5])) == count


FRONT = [camera_at("left", (-4, -2, 2)), camera_at("right", (-4, 2, 2))]


def image_of(poses):
    return poses[:, mirrored(JOINTS)] * (-1, 1, 1)


def test_a_mirror_image_is_dropped_once_it_has_moved_with_its_original():
    poses = motion(WALKING, at=(-1.5, 0))[:45:3]
    assert [np.sign(x) for x in places(FullRoom(), FRONT, poses, image_of(poses))] == [-1]


def test_two_who_stand_like_mirror_images_are_both_kept():
    poses = motion(STANDING, at=(-1, 0))[:30:3]
    assert places(FullRoom(), FRONT, poses, image_of(poses)) == [-1, 1]


@pytest.mark.parametrize(("thickness", "count"), [(0.0, 0), (1.0, 1)], ids=["on a screen", "on a platform"])
def test_two_cameras_tell_a_flat_figure_above_the_floor_from_a_solid_one(thickness, count):
    poses = motion(WALKING)[::3] * (thickness, 1, 1) + (0, 0, 0.6)
    assert len(places(FullRoom(), FRONT, poses)) == count

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from actpose.body.joints import BONES, JOINTS
from actpose.formats.ros import messages
from actpose.formats.ros.humans import FRAMES, POOL_SIZE, Body, BodyNames
from actpose.formats.ros.markers import Markers
from actpose.formats.ros.people import FormerIds, ray_transforms
from actpose.formats.ros.transforms import TransformTree
from actpose.records import Action, Actions, People, Ray, Skeleton

STORE = get_typestore(Stores.ROS2_HUMBLE)
BUILD = messages.bag_builder(STORE)
HEADER = messages.header_message(BUILD, 12.5, "world")
ARM = np.array([(0, 0.17, -0.07), (0, 0, -0.27), (0, 0, -0.24)])
LEG = np.array([(0, 0.1, 0), (0, 0, -0.41), (0, 0, -0.4)])
REST = np.array([(1, 2, 0.9), (0, 0, 0.55), (0, 0, 0.11), *ARM, *ARM * (1, -1, 1), *LEG, *LEG * (1, -1, 1)])


def posed(turns, person=0):
    """A stick figure; `turns` has rotation vectors relative to the parent segment."""
    world, positions = [Rotation.from_rotvec(turns.get("pelvis", (0, 0, 0)))], [REST[0]]
    for parent, child in BONES:
        world.append(world[parent] * Rotation.from_rotvec(turns.get(JOINTS[child], (0, 0, 0))))
        positions.append(positions[parent] + world[child if JOINTS[child] == "neck" else parent].apply(REST[child]))
    orientations = np.array([turn.as_quat() for turn in world])
    return Skeleton(person, np.array(positions), np.zeros((15, 3)), orientations, np.ones(15), np.ones(15, bool))


def random_pose(seed):
    random = np.random.default_rng(seed)
    free = {"elbow": (0, 1, 0), "knee": (0, 1, 0), "wrist": 0, "ankle": 0}
    return posed({name: random.normal(size=3) * free.get(name.split("_")[-1], 1) for name in JOINTS})


def assert_links_are_at_joints(edges, skeleton):
    poses = {"world": (np.zeros(3), Rotation.identity())}
    for parent, child, offset, turn in edges:
        place, frame = poses[parent]
        poses[child] = place + frame.apply(offset), frame * turn
    for joint, position, orientation in zip(JOINTS, skeleton.positions, skeleton.orientations):
        place, frame = poses[f"{FRAMES[joint]}_p0"]
        np.testing.assert_allclose(place, position, atol=1e-3)
        assert (frame.inv() * Rotation.from_quat(orientation)).magnitude() < 1e-6


def tf_edges(body):
    for each in body.transforms(BUILD, HEADER):
        t, q = each.transform.translation, each.transform.rotation
        yield each.header.frame_id, each.child_frame_id, (t.x, t.y, t.z), Rotation.from_quat([q.x, q.y, q.z, q.w])


def angles_of(body):
    states = body.joint_states(BUILD, HEADER)
    return dict(zip(states.name, states.position))


@given(st.integers(0, 1000))
def test_tf_and_the_urdf_with_its_joint_states_both_give_the_skeleton(seed):
    skeleton = random_pose(seed) if seed else posed({})
    body = Body(skeleton, "p0")
    tf = list(tf_edges(body))
    assert_links_are_at_joints(tf, skeleton)

    urdf, angles = tf[:1], angles_of(body)
    for joint in ElementTree.fromstring(body.urdf()).iter("joint"):
        vectors = {part.tag: np.array(part.get("xyz").split(), float) for part in joint if part.get("xyz")}
        turn = Rotation.from_rotvec(vectors["axis"] * angles[joint.get("name")] if "axis" in vectors else np.zeros(3))
        urdf.append((joint.find("parent").get("link"), joint.find("child").get("link"), vectors["origin"], turn))
    assert_links_are_at_joints(urdf, skeleton)
    assert [edge[:2] for edge in urdf] == [edge[:2] for edge in tf]


@pytest.mark.parametrize("side", ["left", "right"])
def test_angles_have_the_signs_of_human_description(side):
    forward = (0, -1.0, 0)
    turns = {f"{side}_shoulder": forward, f"{side}_elbow": forward, f"{side}_hip": forward, f"{side}_knee": (0, 1.0, 0)}
    angles = angles_of(Body(posed(turns), "p0"))
    expected = {"y_shoulder": np.pi / 2, "p_shoulder": 1, "elbow": 1, "r_hip": 1, "knee": -1}
    assert {name: angles[f"{side[0]}_{name}_p0"] for name in expected} == pytest.approx(expected)


def test_names_last_and_come_from_a_bounded_pool():
    names = BodyNames()
    given_out = [names.assign([0, visitor]) for visitor in range(1, 200)]
    assert len({each[0] for each in given_out}) == 1
    visitors = [each[visitor] for visitor, each in enumerate(given_out, 1)]
    assert len(set(visitors)) == len(set(visitors[: POOL_SIZE - 1])) == POOL_SIZE - 1


def test_names_have_five_letters_differ_after_a_restart_and_return_with_their_person():
    first, second = BodyNames(seed=1), BodyNames(seed=2)
    before = first.assign(range(POOL_SIZE))
    assert all(re.fullmatch("[a-z]{5}", name) for name in before.values())
    assert set(before.values()).isdisjoint(second.assign(range(POOL_SIZE)).values())
    assert BodyNames().assign([0, 1]) != BodyNames().assign([0, 1])
    first.assign([])
    assert first.assign([7]) == {7: before[7]}


def test_former_ids_follow_a_chain_of_mergers_and_are_repeated():
    former = FormerIds()
    former.update(People(0.0, merged={9: 5}))
    former.update(People(0.1, merged={5: 2}))
    assert former.update(People(0.2)) == {2: (9, 5)}
    for young in range(10, 5000, 2):
        ids = former.update(People(1.0, merged={young: 2, young + 1: -young}))
    assert (len(ids), len(ids[2])) == (1000, 8)


@given(st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda direction: np.linalg.norm(direction) > 0.1))
def test_a_ray_is_the_x_axis_of_its_frame(direction):
    ray = Ray(4, "point", np.array([1.0, 2, 3]), direction / np.linalg.norm(direction))
    tree = TransformTree()
    tree.add(ray_transforms(BUILD, HEADER, Actions(0.0, rays=(ray,)), {4: "abcde"}))
    pose = tree.lookup("world", "pointing_abcde", 12.5)
    np.testing.assert_allclose(pose[:3, [0, 3]].T, [ray.direction, ray.origin], atol=1e-9)
    assert pose[2, 1] == pytest.approx(0, abs=1e-9)


def test_rviz_shows_posture_gesture_and_rays_and_blends_inferred_joints():
    markers, people = Markers(BUILD), People(0.0, (posed({}, 4),))
    tiers = {"posture": (Action(4, "sit", 1.0, {}, 0.0),), "gesture": (Action(4, "point", 1.0, {}, 0.0, "left"),)}
    actions = Actions(0.0, (), tiers, (Ray(4, "point", np.ones(3), np.array([0.0, 1, 0])),))
    assert markers.labels(HEADER, people, actions)[0].text.split() == ["point(left)", "sit"]
    (arrow,) = markers.rays(HEADER, actions)
    assert (arrow.type, [(each.x, each.y, each.z) for each in arrow.points]) == (arrow.ARROW, [(1, 1, 1), (1, 3, 1)])
    assert markers.skeletons(HEADER, people)[0].color.a < 0.9998  # rviz2's bound for opaque.


def test_markers_of_somebody_who_left_are_deleted():
    markers = Markers(BUILD)
    both = People(0.0, (posed({}, 3), posed({}, 4)))
    waving = Actions(0.0, (Action(4, "wave", 1.0, {"wave": 1.0}, 0.0),))
    first = markers.message(HEADER, markers.skeletons(HEADER, both) + markers.labels(HEADER, both, waving))
    stored = STORE.deserialize_cdr(STORE.serialize_cdr(first, first.__msgtype__), first.__msgtype__)
    shown = [(each.ns, each.id, each.text) for each in stored.markers]
    assert shown == [("skeletons", 3, ""), ("skeletons", 4, ""), ("actions", 3, "unknown"), ("actions", 4, "wave")]
    second = markers.message(HEADER, markers.skeletons(HEADER, People(0.0, both.skeletons[:1])))
    deleted = {(each.ns, each.id) for each in second.markers if each.action == each.DELETE}
    assert deleted == {("skeletons", 4), ("actions", 3), ("actions", 4)}

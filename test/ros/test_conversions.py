import numpy as np
from actpose_ros import msg
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from rclpy.serialization import deserialize_message, serialize_message
from ros.drivers import CAMERAS
from rosbags.typesys import Stores, get_typestore

from actpose.cameras.synchronizer import Entry, Group
from actpose.formats.ros.messages import bag_builder, header_message, view_message
from actpose.records import Layer, Sighting, View
from actpose.ros.conversions import build, read_observations

STORE = get_typestore(Stores.ROS2_HUMBLE)
BUILD_FOR_BAGS = bag_builder(STORE)


@given(
    values=arrays(st.sampled_from(["uint8", "uint64", "float32"]), array_shapes(min_side=0)),
    person=st.none() | st.integers(0, 10**6),
    door_width=st.none() | st.integers(0, 500),
    from_a_bag=st.booleans(),
)
def test_a_view_survives_the_wire(values, person, door_width, from_a_bag):
    keypoints = np.arange(34.0).reshape(17, 2)
    keypoints[3] = np.nan
    sighting = Sighting(keypoints, np.where(np.arange(17) == 3, 0, 0.5), None, person)
    layer = Layer("edges", values.T, np.arange(6.0).reshape(2, 3), person)
    sent = View(CAMERAS["cam1"], (sighting,), (4, 5), (layer,), door_width)

    make, kind = BUILD_FOR_BAGS if from_a_bag else build, "actpose_ros/msg/Observations"
    message = make(kind, header=header_message(make, 5.0, "world"), views=[view_message(make, sent)])
    data = bytes(STORE.serialize_cdr(message, kind)) if from_a_bag else serialize_message(message)
    group = Group(5.0, [Entry("", 5.0, 0.0, deserialize_message(data, msg.Observations))])
    (view,) = read_observations(group)[1].views

    assert (view.missed, view.door_width, view.sightings[0].person) == ((4, 5), door_width, person)
    np.testing.assert_equal(vars(view.sightings[0]), vars(sighting))
    np.testing.assert_equal(vars(view.layers[0]), vars(layer))
    assert view.layers[0].values.dtype == values.dtype
    np.testing.assert_array_equal(view.camera.project(np.eye(3)), sent.camera.project(np.eye(3)))
    assert read_observations(group)[1].views[0].camera is view.camera

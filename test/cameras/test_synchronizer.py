from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.cameras.synchronizer import Synchronizer, jumped
from actpose.errors import InputError
from actpose.formats.frame_sets import synchronize
from actpose.records import Frame
from actpose.settings import load_settings

NAMES = "abcd"
PERIOD = 0.04


def from_files(stamps, **changes):
    cameras = {name: Camera(name, Lens.usual((64, 48)), np.eye(4)) for name in stamps}
    frames = sorted((Frame(cameras[name], t) for name in stamps for t in stamps[name]), key=lambda frame: frame.stamp)
    return list(synchronize(frames, list(stamps), load_settings(changes=changes)))


def members(frame_set):
    return "".join(frame.camera.name for frame in frame_set.frames)


def live(events, names=NAMES, offsets={}):  # noqa: B006
    """Events are (arrival, camera, stamp, frame number). Gives (time of release, stamp, {camera: frame number})."""
    synchronizer = Synchronizer(names, 0.1, offsets)
    events = sorted(events)
    ticks = [(now, "", 0, 0) for now in np.arange(events[0][0], events[-1][0] + 0.3, 0.01)]
    released = []
    for now, name, stamp, number in sorted(events + ticks):
        if name:
            synchronizer.add(name, stamp, number, now)
        released += [(now, g.stamp, {e.source: e.item for e in g.entries}) for g in synchronizer.take(now)]
    return released, synchronizer


def stream(name, numbers, latency=0.0, clock=0.0, start=0.0):
    return [(start + n * PERIOD + latency + 0.001 * NAMES.index(name), name, n * PERIOD + clock, n) for n in numbers]


def streams(names, numbers, **how):
    return [event for name in names for event in stream(name, numbers, **how)]


@given(
    st.lists(
        st.tuples(st.sampled_from([5, 10, 25, 30, 60]), st.floats(0, 1), st.integers(0, 40), st.floats(-0.5, 0.5)),
        min_size=1,
        max_size=4,
    )
)
def test_files_lose_no_frame_and_never_go_back(cameras):
    stamps = {name: start + np.arange(count) / rate for name, (rate, start, count, _) in zip(NAMES, cameras)}
    offsets = {name: camera[3] for name, camera in zip(NAMES, cameras)}
    sets = from_files(stamps, **{"cameras.offsets": [f"{name}={value}" for name, value in offsets.items()]})
    for name in stamps:
        delivered = [frame.stamp for each in sets for frame in each.frames if frame.camera.name == name]
        np.testing.assert_allclose(delivered, stamps[name] - offsets[name], atol=1e-9)
    assert all(len(set(members(each))) == len(each.frames) for each in sets)
    assert (np.diff([each.stamp for each in sets]) >= 0).all()


@pytest.mark.parametrize("rate", [2, 10, 30, 240])
def test_a_camera_may_end_early_or_run_at_half_the_rate(rate):
    times = np.arange(20) / rate
    sets = from_files({"a": times, "b": times[::2], "c": times[:6]})
    assert [each.stamp for each in sets] == list(times)
    assert [members(each) for each in sets] == ["abc", "ac"] * 3 + ["ab", "a"] * 7


@given(st.lists(st.floats(0, 0.99), min_size=2, max_size=4))
def test_free_running_cameras_settle_into_whole_sets(phases):
    sets = from_files({name: (np.arange(30) + phase) / 30 for name, phase in zip(NAMES, phases)})
    assert all(len(each.frames) == len(phases) for each in sets[4:-4])


@pytest.mark.parametrize("offset", [0.7, -0.7])
def test_an_offset_pairs_a_file_s_frames_again(offset):
    times = 1 + np.arange(50) / 25
    sets = from_files({"a": times, "b": times + offset, "c": times}, **{"cameras.offsets": f"b={offset}"})
    assert [members(each) for each in sets] == ["abc"] * 50


@pytest.mark.parametrize("text", ["z=0.1", "a", "a=soon", "a=nan"])
def test_a_wrong_offset_is_named(text):
    with pytest.raises(InputError, match=text):
        from_files({"a": [0.0]}, **{"cameras.offsets": text})


def test_a_whole_set_does_not_wait():
    released, _ = live(streams(NAMES, range(50)))
    assert [group for _, _, group in released] == [dict.fromkeys(NAMES, n) for n in range(50)]
    assert max(now - stamp for now, stamp, _ in released) < 0.004


def test_a_camera_dies_and_returns():
    released, _ = live(streams("abc", range(150)) + stream("d", [*range(50), *range(100, 150)]))
    assert [group["a"] for _, _, group in released] == list(range(150))
    assert max(now - stamp for now, stamp, _ in released[55:100]) < 0.004
    assert all(len(group) == 4 for _, _, group in released[102:])


@pytest.mark.parametrize("name", "ad")
@pytest.mark.parametrize(
    "fault", [{"latency": 0.3}, {"clock": -0.2}, {"clock": 0.2}, {"clock": 0.7}, {"clock": 3600}, {"clock": -3600}]
)
def test_a_camera_out_of_step_is_left_out_and_measured(name, fault):
    good = NAMES.replace(name, "")
    released, synchronizer = live(streams(good, range(100)) + stream(name, range(90), **fault))
    assert [group for _, _, group in released[-80:]] == [dict.fromkeys(good, n) for n in range(20, 100)]
    assert synchronizer.sources[name].lead == pytest.approx(fault.get("clock") or -fault["latency"], abs=0.005)


@pytest.mark.parametrize("latency", [0.0, 0.7])
def test_an_offset_brings_a_live_camera_back(latency):
    released, _ = live(streams("abc", range(100)) + stream("d", range(100), latency, clock=0.7), offsets={"d": 0.7})
    assert [group for _, _, group in released] == [dict.fromkeys(NAMES, n) for n in range(100)]


def test_a_slightly_slow_camera_is_waited_for():
    released, _ = live(streams("abc", range(50)) + stream("d", range(50), latency=0.07))
    assert [group for _, _, group in released] == [dict.fromkeys(NAMES, n) for n in range(50)]


@pytest.mark.parametrize("names", ["a", "ad", NAMES])
@pytest.mark.parametrize("last", [range(250), range(240), [n for n in range(250) if n % 10 != 9]])
def test_every_pass_of_a_loop_gives_the_same_sets(names, last):
    events = []
    for start in (0, 10, 20):
        events += streams(names[:-1], range(250), start=start) + stream(names[-1], last, start=start)
    groups = [group for _, _, group in live(events, names)[0]]
    count = len(last) if names == "a" else 250
    assert len(groups) == 3 * count
    assert groups[:count] == groups[count : 2 * count] == groups[2 * count :]


@pytest.mark.parametrize("names", ["a", NAMES])
def test_one_late_frame_is_not_a_rewind(names):
    released, _ = live([*streams(names, range(100)), (2.01, "a", 0.2, -1)], names)
    assert [group["a"] for _, _, group in released] == list(range(100))


def test_a_seek_forwards_goes_on_at_once():
    released, _ = live(streams(NAMES, range(50)) + streams(NAMES, range(500, 550), start=-18))
    assert [group for _, _, group in released[-49:]] == [dict.fromkeys(NAMES, n) for n in range(501, 550)]


@pytest.mark.parametrize("speed", [0.02, 0.1, 3])
def test_a_bag_may_play_at_any_speed(speed):
    events = [(stamp / speed + now - stamp, name, stamp, n) for now, name, stamp, n in streams(NAMES, range(20))]
    assert [group for _, _, group in live(events)[0]] == [dict.fromkeys(NAMES, n) for n in range(20)]


@given(
    names=st.sampled_from(["a", "ad", "abd", NAMES]),
    which=st.integers(0, 3),
    error=st.floats(0.6, 1e9) | st.floats(-1e9, -0.6),
)
def test_one_stray_stamp_resets_nothing(names, which, error):
    name = names[which % len(names)]
    events = streams(names, range(100))
    events = [(now, own, stamp + error * ((own, n) == (name, 50)), n) for now, own, stamp, n in events]
    released, _ = live(events, names)
    assert not any(jumped(earlier[1], later[1]) for earlier, later in pairwise(released))
    assert set(range(100)) - {group.get(name) for _, _, group in released} in ({50}, {50, 51})


@pytest.mark.parametrize("name", "ad")
@pytest.mark.parametrize("clock", [0.2, 2, 3600, -0.2, -3600])
def test_of_two_cameras_the_one_whose_clock_jumps_is_blamed(name, clock):
    good = "ad".replace(name, "")
    events = stream(good, range(150)) + stream(name, range(50)) + stream(name, range(50, 150), clock=clock)
    released, synchronizer = live(events, "ad")
    assert [group[good] for _, _, group in released] == list(range(150))
    assert (synchronizer.sources[name].is_left_out, synchronizer.sources[good].is_left_out) == (True, False)
    assert synchronizer.sources[name].lead == pytest.approx(clock, abs=0.005)


@pytest.mark.parametrize("names", ["a", "ad"])
def test_one_or_two_cameras_may_seek_forwards_together(names):
    released, _ = live(streams(names, range(50)) + streams(names, range(500, 550), start=-18), names)
    assert [group for _, _, group in released[-49:]] == [dict.fromkeys(names, n) for n in range(501, 550)]


@given(clock=st.floats(0.3, 1e6) | st.floats(-1e6, -0.3), drift=st.sampled_from([0, 0.5]))
def test_only_a_lead_that_stays_the_same_is_steady(clock, drift):
    events = stream("d", range(60), clock=clock)
    wrong = [(now, name, stamp + np.sign(clock) * drift * now, n) for now, name, stamp, n in events]
    sources = live(streams("abc", range(60)) + wrong)[1].sources
    assert sources["d"].steady_lead == (None if drift else pytest.approx(clock, abs=0.005))
    assert sources["a"].steady_lead is None

"""Two computers, as network namespaces joined by one cable. Each has two cameras and a `camera_sync`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ros import drivers
from ros.bench import PATIENCE, Bench, Process

from actpose.formats.ros.images import stamp_of

_OWN_MEMORY = "ip link set lo up && mount -t tmpfs tmpfs /dev/shm && echo ready && exec sleep 3600"
_MOST_BYTES_A_FRAME = 50_000
"""An image has 921 600."""


@pytest.fixture
def computers():
    if subprocess.run(["unshare", "--net", "--mount", "ip", "link"], capture_output=True).returncode:
        pytest.skip("making network namespaces takes root and iproute2")
    holders = [
        subprocess.Popen(["unshare", "--net", "--mount", "sh", "-c", _OWN_MEMORY], stdout=subprocess.PIPE) for _ in "ab"
    ]
    try:
        for holder in holders:
            assert holder.stdout.readline() == b"ready\n"
        enter = [["nsenter", f"--target={holder.pid}", "--net", "--mount"] for holder in holders]
        subprocess.run(
            [*enter[0], *f"ip link add cable type veth peer name cable netns {holders[1].pid}".split()], check=True
        )
        for number, prefix in enumerate(enter, 1):
            subprocess.run(
                [*prefix, "sh", "-c", f"ip addr add 10.0.0.{number}/24 dev cable && ip link set cable up"], check=True
            )
        for prefix in enter:  # Fast DDS looks for its interfaces only once, and the link takes a moment.
            subprocess.run(
                [*prefix, "sh", "-c", "until ip link show cable | grep -q 'state UP'; do sleep 0.1; done"],
                timeout=PATIENCE,
            )
        yield enter
    finally:
        for holder in holders:
            holder.kill()
            holder.communicate()


def test_two_computers_feed_one_pose_estimator(computers, tmp_path):
    environment = os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "PYTHONPATH": f"{Path(__file__).parents[1]}:{os.environ['PYTHONPATH']}",
    }
    far, near = (
        Process(
            [*enter, sys.executable, "-m", "ros.test_network", role, tmp_path], tmp_path / f"{role}.log", environment
        )
        for enter, role in zip(computers, ("far", "near"))
    )
    try:
        assert near.wait(2 * PATIENCE) == 0, near.log + far.log
        print(near.log)
    finally:
        far.end()
        near.end()


def cable_bytes():
    line = next(line for line in Path("/proc/net/dev").read_text().splitlines() if "cable" in line).split()
    return int(line[1]) + int(line[9])


def be_computer(role, folder):
    names = ["cam1", "cam2"] if role == "far" else ["cam3", "cam4"]
    (folder / role).mkdir()
    bench = Bench(folder / role, domain=7)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        drivers.run(bench.node, {name: drivers.Driver(bench.node, name) for name in names})
        wait = ["-p", "cameras.max_wait:=0.3"]
        bench.start(
            "camera_sync",
            "--ros-args",
            "-r",
            f"__node:=camera_sync_{role}",
            "-p",
            f"ros.cameras:={','.join(names)}",
            *wait,
        )
        if role == "far":
            for subscription in list(bench.node.subscriptions):  # They would add to the traffic.
                bench.node.destroy_subscription(subscription)
            bench.executor.spin()
        bench.start("pose_estimator", "--ros-args", *wait)
        for name in drivers.CAMERAS:
            bench.says(f"pose_estimator: camera {name}")
        bench.next(
            bench.observations,
            lambda each: each.source == "cam1,cam2" and any(s.id >= 0 for v in each.views for s in v.sightings),
        )
        before, first = cable_bytes(), bench.next(bench.skeletons)
        last = bench.next(bench.skeletons, drivers.is_right, count=40)
        bytes_a_frame = (cable_bytes() - before) / ((stamp_of(last) - stamp_of(first)) * drivers.RATE)
        print(f"{bytes_a_frame:.0f} bytes a frame on the cable")
        assert bytes_a_frame < _MOST_BYTES_A_FRAME
        stamps = [stamp_of(message) for message in bench.skeletons]
        assert len(set(stamps)) == len(stamps)
    finally:
        bench.close()


if __name__ == "__main__":
    be_computer(sys.argv[1], Path(sys.argv[2]))

"""The nodes in real time, with `actpose play` beside them.

    scripts/isolated scripts/with-ros python benchmarks/ros.py [RECORDING]
    scripts/isolated scripts/with-ros python benchmarks/ros.py --memory 20 [RECORDING]

The recording is a folder of videos with truth/ for one person; by default the bundled sample, four 640x480 cameras at
30 Hz. It is played with the stamps of a looping bag. This process listens to what RViz would: TF and markers.
"""

import argparse
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import av
import numpy as np
import rclpy
from actpose_ros.msg import Observations, SkeletonArray
from diagnostic_msgs.msg import DiagnosticArray
from measure import print_header, print_row
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from actpose.formats.ros.images import stamp_of
from actpose.formats.takes import read_take
from actpose.ros.conversions import read_people
from actpose.ros.run import NODES

SETUPS = {"one process": ["all_nodes"], "four processes": list(NODES)}


class Listener:
    """Notes when each image and each skeleton came. The CameraInfo, sent just before its image, stands for it."""

    def __init__(self, camera: str) -> None:
        self.node = rclpy.create_node("benchmark")
        self.images: list[tuple[float, float]] = []
        self.skeletons: list[tuple[float, float, np.ndarray]] = []
        self.sizes: list[int] = []
        self.heard: set[str] = set()
        subscribe = self.node.create_subscription
        subscribe(CameraInfo, f"{camera}/camera_info", self._on_image, 100)
        subscribe(SkeletonArray, "skeletons", self._on_skeletons, 100)
        subscribe(Observations, "observations", lambda data: self.sizes.append(len(data)), 100, raw=True)
        subscribe(DiagnosticArray, "/diagnostics", lambda m: self.heard.add(m.status[0].name), 10)
        subscribe(TFMessage, "/tf", lambda _: None, 10, raw=True)
        subscribe(MarkerArray, "markers", lambda _: None, 10, raw=True)
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(self.node)

    def _on_image(self, info: CameraInfo) -> None:
        self.images.append((time.monotonic(), stamp_of(info)))

    def _on_skeletons(self, message: SkeletonArray) -> None:
        if message.skeletons:
            self.skeletons.append((time.monotonic(), stamp_of(message), read_people(message).skeletons[0].positions))

    def listen(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(0.1)


@contextmanager
def running(executables: list[str], cameras: list[str]) -> Iterator[tuple[Listener, list[int]]]:
    arguments = [
        "--ros-args",
        "--log-level",
        "error",
        "-p",
        f"ros.cameras:={','.join(cameras)}",
        "-p",
        "use_sim_time:=true",
    ]
    nodes = [subprocess.Popen([executable, *arguments]) for executable in executables]
    listener = Listener(cameras[0])
    try:
        while len(listener.heard) < len(NODES):
            assert all(node.poll() is None for node in nodes), "a node has ended"
            listener.listen(0.2)
        yield listener, [node.pid for node in nodes]
    finally:
        listener.node.destroy_node()
        for node in nodes:
            node.send_signal(signal.SIGINT)
            node.wait()


def usage(processes: list[int]) -> tuple[float, float]:
    """CPU seconds, and megabytes with shared pages counted in proportion."""
    ticks = sum(sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) for pid in processes)
    return ticks / os.sysconf("SC_CLK_TCK"), sum(megabytes_in(pid, "Pss") for pid in processes)


def megabytes_in(process: int, kind: str) -> float:
    return int(Path(f"/proc/{process}/smaps_rollup").read_text().split(f"{kind}:")[1].split()[0]) / 1024


def report_passes(name: str, listener: Listener, recording: Path) -> None:
    truth = next(iter(read_take(recording / "truth").motions.values()))
    sent, stamps = np.array(listener.images).T
    period = np.median(np.diff(stamps))
    for number, frames in enumerate(np.split(np.arange(len(sent)), np.flatnonzero(np.diff(stamps) < 0) + 1), 1):
        sent_at = dict(zip(stamps[frames], sent[frames]))
        answers = [each for each in listener.skeletons if -0.5 < each[0] - sent_at.get(each[1], np.inf) < 2]
        latencies = np.array([arrival - sent_at[stamp] for arrival, stamp, _ in answers])
        rows = [np.abs(truth.times - (stamp - stamps.min())).argmin() for _, stamp, _ in answers]
        error = np.nanmean(np.linalg.norm([joints for *_, joints in answers] - truth.positions[rows], axis=2))
        median, slow = 1000 * np.percentile(latencies, [50, 95])
        shares = f"{len(answers) / len(frames):.1%}", f"{np.mean(latencies < 3 * period):.1%}"
        print_row(name, number, *shares, round(median), round(slow), 1000 * error)


def cut_short(recording: Path, camera: str, folder: Path) -> Path:
    """A copy in which one camera lacks its last two seconds."""
    copy = shutil.copytree(recording, folder / "cut")
    with av.open(recording / f"{camera}.mp4") as whole, av.open(copy / f"{camera}.mp4", "w") as short:
        stream = short.add_stream_from_template(whole.streams.video[0])
        packets = [packet for packet in whole.demux(video=0) if packet.size]
        for packet in packets[: -round(2 * whole.streams.video[0].average_rate)]:
            packet.stream = stream
            short.mux(packet)
    return copy


def real_time(recording: Path, cameras: list[str], rate: float) -> None:
    print_header("Set-up", "Pass", "Frames with a skeleton", "Within 3 frames", "Median ms", "95% ms", "Error mm")
    notes = []
    with tempfile.TemporaryDirectory() as folder:
        recordings = {"": recording, ", a camera ends early": cut_short(recording, cameras[-1], Path(folder))}
        for (setup, executables), (case, played) in [(s, r) for s in SETUPS.items() for r in recordings.items()]:
            with running(executables, cameras) as (listener, processes):
                before, _ = usage(processes)
                with subprocess.Popen(
                    ["actpose", "play", played, "--clock", "--passes=2", f"--rate={rate}"], stderr=subprocess.DEVNULL
                ) as player:
                    while player.poll() is None:
                        listener.listen(0.2)
                after, megabytes = usage(processes)
            report_passes(setup + case, listener, recording)
            notes.append(
                f"{setup}{case}: {1000 * (after - before) / len(listener.images):.1f} CPU ms a frame, "
                f"{megabytes:.0f} MB, observations of {np.mean(listener.sizes):.0f} bytes"
            )
    print("", *notes, sep="\n")


def memory(recording: Path, cameras: list[str], minutes: int, rate: float) -> None:
    with running(SETUPS["one process"], cameras) as (listener, processes):
        player = subprocess.Popen(["actpose", "play", recording, "--clock", "--loop", f"--rate={rate}"])
        try:
            megabytes = []
            for minute in range(minutes + 1):
                listener.listen(60)
                # Not the resident size: the kernel may take back pages of libraries, which would hide a leak.
                megabytes.append(megabytes_in(processes[0], "Anonymous"))
                print(f"minute {minute}: {megabytes[-1]:.1f} MB, {len(listener.skeletons)} skeletons", flush=True)
        finally:
            player.send_signal(signal.SIGINT)
            player.wait()
    print(f"Memory grew by {megabytes[-1] / megabytes[0] - 1:.2%} in the {minutes} minutes after the first.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", nargs="?", type=Path, default=resources.files("actpose") / "data" / "sample")
    parser.add_argument("--memory", type=int, metavar="MINUTES", help="loop for so long, and watch the memory")
    parser.add_argument("--rate", type=float, default=1.0, help="the player's speed")
    arguments = parser.parse_args()
    cameras = sorted(video.stem for video in arguments.recording.glob("*.mp4"))
    rclpy.init()
    if arguments.memory:
        memory(arguments.recording, cameras, arguments.memory, arguments.rate)
    else:
        real_time(arguments.recording, cameras, arguments.rate)


if __name__ == "__main__":
    main()

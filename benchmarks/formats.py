"""Bags and calibration formats against the folder, and an hour against a minute.

Name parts to run only those: bags, calibrations, memory. All of it takes about 20 minutes.
"""

import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import tomli
from measure import ACTPOSE, DATA, print_header, print_row, score, timed, track
from rosbags.convert import convert

sys.path.append(str(Path(__file__).parents[1] / "test"))
from made_files import CALIBRATION_WRITERS

KITCHEN = DATA / "rendered" / "kitchen"


def error_of(recording: Path, truth: Path, scratch: Path, *options: object) -> float:
    track(recording, scratch / "out", *options)
    return score(scratch / "out", truth / "truth")["debiased_mm"]


def rig_of(recording: Path) -> dict:
    return tomli.loads((recording / "calibration.toml").read_text())


def videos_of(recording: Path, folder: Path) -> Path:
    folder.mkdir()
    for video in recording.glob("*.mp4"):
        shutil.copy(video, folder)
    return folder


def bags(scratch: Path) -> None:
    paths = {"folder": KITCHEN}
    for name, images in (("sqlite3", "jpeg"), ("jpeg.mcap", "jpeg"), ("ros1.bag", "jpeg"), ("raw.mcap", "raw")):
        paths[name] = scratch / name
        timed(ACTPOSE, "convert", KITCHEN, paths[name], "--images", images)
    paths["raw_zstd"] = scratch / "raw_zstd"
    convert([paths["raw.mcap"]], paths["raw_zstd"], "mcap", 9, "zstd", "storage", None, None, (), (), (), ())
    compare_recordings(paths, scratch)


def compare_recordings(paths: dict[str, Path], scratch: Path) -> None:
    """All run at once, so that whatever else slows the computer slows each alike."""
    with ThreadPoolExecutor(len(paths)) as pool:
        times = list(pool.map(lambda name: track(paths[name], scratch / f"out_{name}")[0].cpu, paths))
    print_header("kitchen as", "debiased_mm", "CPU time over the folder's")
    for name, time in zip(paths, times):
        print_row(name, score(scratch / f"out_{name}", KITCHEN / "truth")["debiased_mm"], time / times[0])


def calibrations(scratch: Path) -> None:
    home = DATA / "rendered" / "home"
    print_header("home with the calibration of", "debiased_mm")
    print_row("its own", error_of(home, home, scratch))
    for tool, write in CALIBRATION_WRITERS.items():
        write(videos_of(home, scratch / tool), rig_of(home))
        print_row(tool, error_of(scratch / tool, home, scratch))


def loop(video: Path, target: Path, seconds: float) -> None:
    with av.open(str(target), "w") as output:
        stream, shift = None, 0
        while True:
            with av.open(str(video)) as source:
                stream = stream or output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.dts is not None:
                        if (packet.dts + shift) * packet.time_base >= seconds:
                            return
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
                shift += source.streams.video[0].duration


def memory(scratch: Path) -> None:
    print_header("one camera of kitchen, looped", "frames", "peak MB")
    for minutes in (1, 60):
        (folder := scratch / f"minutes{minutes}").mkdir()
        shutil.copy(KITCHEN / "calibration.toml", folder)
        loop(KITCHEN / "cam1.mp4", folder / "cam1.mp4", 60 * minutes)
        cost, frames = track(folder, scratch / "out")
        print_row(f"{minutes} min", frames, round(cost.megabytes))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bags, calibrations, memory)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            track(KITCHEN, Path(folder, "out"), "--set", "recording.end=2")  # Compiles what is not cached.
            parts[name](Path(folder))

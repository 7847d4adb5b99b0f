"""Streams from a server on loopback. No test opens a real webcam."""

import errno
import itertools
import json
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import av
import numpy as np
import pytest
from made_files import SAMPLE, SIZE, number_of, numbered, run, sample_rig, settings, write_toml, write_video
from made_streams import camera_server

from actpose.formats.recording import open_recording
from actpose.formats.recording.addresses import without_secrets
from actpose.formats.recording.connection import Source
from actpose.formats.recording.live import LiveRig
from actpose.formats.takes import read_take

RATE = 40
PICTURES = [numbered(index) for index in range(50)]


@pytest.fixture(autouse=True)
def no_proxy_and_no_browser(monkeypatch):
    for name in ("http_proxy", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with camera_server(PICTURES, RATE) as running:
        yield running


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_slow_reader_gets_the_latest_frames_and_the_video_keeps_all(server, scheme, tmp_path):
    with closing(LiveRig([server.url(scheme)], settings(end=1.5), record=tmp_path)) as rig:
        frames = [time.sleep(0.1) or frame for frame in rig.recording.frames()]
    assert len(frames) < 25 and rig.dropped > 10
    recorded = list(open_recording(tmp_path / "cam1.mp4", settings()).frames())
    numbers = {round(frame.stamp, 3): number_of(frame) for frame in recorded}
    assert set(np.diff([number_of(frame) for frame in recorded]) % 50) == {1}
    assert all(numbers[frame.stamp] == number_of(frame) for frame in frames[1:])
    assert np.median(np.diff([frame.stamp for frame in recorded])) == pytest.approx(1 / RATE, rel=0.25)


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_stream_that_breaks_is_joined_again(server, scheme, caplog):
    with closing(LiveRig([server.url(scheme)], settings(end=20))) as rig:
        frames = rig.recording.frames()
        before = next(frames)
        server.broken.set()
        time.sleep(0.3)
        server.broken.clear()
        assert next(frame for frame in frames if frame.stamp > before.stamp + 1)
    assert "lost" in caplog.text and "is back" in caplog.text and "hunter2" not in caplog.text


def test_several_streams_are_one_rig(server, tmp_path):
    rig = sample_rig(SIZE)
    calibration, urls = write_toml(tmp_path / "rig.toml", rig), [server.url("rtsp"), server.url("http")]
    recording = LiveRig(urls, settings(end=0.4), calibration, ["cam3", "cam1"]).recording
    assert [camera.lens.focal for camera in recording.cameras] == [rig[n]["matrix"][0][0] for n in ("cam3", "cam1")]
    assert {frame.camera.name for frame in recording.frames()} == {"cam1", "cam3"}


def test_a_video_on_a_web_server_is_read_whole_and_once(tmp_path):
    write_video(tmp_path / "a.mp4", PICTURES, options={"movflags": "faststart"})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
        frames = list(open_recording(f"http://127.0.0.1:{web.server_port}/a.mp4", settings()).frames())
        web.shutdown()
    assert [(frame.stamp, number_of(frame)) for frame in frames] == [(index / 25, index) for index in range(50)]


def test_what_cannot_be_opened_gets_one_line_without_the_password(server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        closed = f"rtsp://me:wrong2@127.0.0.1:{unused.getsockname()[1]}/a?key=wrong2"
    causes = {
        closed: "refused",
        server.url("rtsp", "me:wrong2"): "401",
        server.url("http", "me:wrong2"): "401",
        server.url("ftp", "me:wrong2"): "begins with rtsp",
        "9876": "/dev/video9876: there is no such webcam",
        "/dev/null": "no webcam",
    }
    for address, cause in causes.items():
        result = run("track", address, "-o", tmp_path / "take", "--record")
        [line] = result.output.splitlines()
        assert result.exit_code == 1 and cause in line and "wrong2" not in line
    assert "wrong2" not in run("convert", closed, tmp_path / "bag").output
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "url", ["rtsp://u:se@cret@cam/a", "rtsp://u:se/cret@cam", "http://cam?pw=se@cret", "rtsp://cam/pw=secret_1.sdp"]
)
def test_no_part_of_a_password_is_shown(url):
    assert not re.search("se|cret", without_secrets(url))


def test_a_stream_is_shown_recorded_and_ends_whole_on_ctrl_c(tmp_path):
    with av.open(str(SAMPLE / "cam2.mp4")) as file:
        pictures = [frame.to_ndarray(format="rgb24") for frame in itertools.islice(file.decode(video=0), 0, 120, 2)]
    take, fetch = tmp_path / "take", build_opener(ProxyHandler({})).open
    with camera_server(pictures, 15) as server:
        command = [Path(sys.executable).with_name("actpose"), "track", server.url("rtsp"), "-o", take]
        with subprocess.Popen([*command, "--show", "--record"], stderr=subprocess.PIPE, text=True) as process:
            try:
                address = next(line for line in process.stderr if "Watch at" in line).split()[-1]
                assert address.startswith("http://127.0.0.1:") and b"<img" in fetch(address).read()
                with pytest.raises(HTTPError):
                    fetch(address.rsplit("/", 2)[0] + "/video")
                with fetch(address + "video") as video:
                    assert len(list(itertools.islice((line for line in video if b"image/jpeg" in line), 25))) == 25
            finally:
                process.send_signal(signal.SIGINT)
    stored = json.loads((take / "run.json").read_text())
    assert (process.returncode, stored["complete"], stored["recording"]) == (0, True, "recording")
    assert len(read_take(take).motions[0].times) > 10
    assert len(list(open_recording(take / "recording", settings()).frames())) >= stored["frames"] - 1
    assert not any(b"hunter2" in path.read_bytes() for path in take.rglob("*.*"))


def test_raw_frames_as_a_webcam_gives_them_outlive_the_device(monkeypatch):
    picture = bytes([102, 128]) * (64 * 48)
    driver = SimpleNamespace(read=lambda count: time.sleep(0.02) or picture[:count])
    options = {"video_size": "64x48", "pixel_format": "yuyv422", "framerate": "50", "probesize": "32"}
    monkeypatch.setattr(Source, "open", lambda _: av.open(driver, "r", "rawvideo", options))
    frames = list(open_recording("9876", settings(end=0.3)).frames())
    assert frames and {number_of(frame) for frame in frames} == {20}


def test_a_busy_webcam_is_named(monkeypatch, tmp_path):
    def busy(_):
        raise av.error.OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(Source, "open", busy)
    assert "/dev/video9876: the webcam is busy" in run("track", "9876", "-o", tmp_path).output

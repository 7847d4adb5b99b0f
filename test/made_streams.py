"""A network camera on loopback: it loops some pictures in real time, as RTSP with H.264 or as HTTP with JPEG."""

import base64
import itertools
import re
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import cv2

LOGIN = "admin:hunter2"
SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)


def h264_units(pictures, rate):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = pictures[0].shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, rate)
    encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "g": "10", "x264-params": "slice-max-size=1400"}
    for index, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts = index
        yield re.split(b"\0?\0\0\1", b"".join(map(bytes, encoder.encode(frame))))[1:]


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            while lines := list(itertools.takewhile(str.strip, map(bytes.decode, self.rfile))):
                self.answer(lines[0].split()[0], "".join(lines))

    def answer(self, method, request):
        def reply(status, *headers, body=""):
            first = "HTTP/1.0" if method == "GET" else "RTSP/1.0"
            count = [] if method == "GET" else [re.search(r"CSeq: \d+", request)[0], f"Content-Length: {len(body)}"]
            self.wfile.write("\r\n".join([f"{first} {status}", *count, *headers, "", body]).encode())

        if base64.b64encode(LOGIN.encode()).decode() not in request:
            reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"', "Connection: close")
        elif method == "GET":
            reply("200 OK", "Content-Type: multipart/x-mixed-replace;boundary=cut")
            self.send_jpegs()
        else:
            transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"
            reply("200 OK", "Session: 1", *[transport] * (method == "SETUP"), body=SDP * (method == "DESCRIBE"))
            if method == "PLAY":
                self.send_h264()

    def paced(self, items):
        began = time.monotonic()
        for index, item in enumerate(itertools.cycle(items)):
            time.sleep(max(began + index / self.server.rate - time.monotonic(), 0))
            if self.server.broken.is_set():
                raise ConnectionAbortedError
            yield index, item

    def send_jpegs(self):
        for _, picture in self.paced(self.server.pictures):
            jpeg = cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
            self.wfile.write(
                b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
            )

    def send_h264(self):
        sequence = itertools.count()
        for index, units in self.paced(self.server.units):
            for unit in units:
                marked, ticks = 96 + 128 * (unit is units[-1]), 90000 * index // self.server.rate
                packet = struct.pack(">BBHII", 0x80, marked, next(sequence) % 65536, ticks, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


@contextmanager
def camera_server(pictures, rate):
    """`server.url(scheme)` is its address. While `server.broken` is set, it hangs up."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.pictures, server.rate, server.units = pictures, rate, list(h264_units(pictures, rate))
        server.broken, server.daemon_threads = threading.Event(), True
        server.url = lambda scheme, login=LOGIN: f"{scheme}://{login}@127.0.0.1:{server.server_address[1]}/live"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.broken.set()
            server.shutdown()

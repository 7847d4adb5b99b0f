"""The live preview, as a page for a browser on this computer. It needs no window system."""

import secrets
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

_PAGE = b"""<!doctype html><title>actpose</title><body style="margin:0;background:#1e222a">
<img src="video" alt="The run has ended." style="width:100vw;height:100vh;object-fit:contain;display:block;color:#ccc">
"""
_LEAST_INTERVAL = 1 / 35
"""Seconds between pictures: all of a webcam's, but not all of a file's that is tracked faster."""


class Screen:
    """Listens on loopback only. Its address holds a random word, so other users and web pages cannot look in."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._picture: np.ndarray | None = None
        self._shown_at, self._viewers, self._closed = 0.0, 0, False
        screen, root = self, f"/{secrets.token_urlsafe(12)}/"

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                with suppress(OSError):  # The browser has gone.
                    if self.path == root:
                        _begin(self, "text/html")
                        self.wfile.write(_PAGE)
                    elif self.path == f"{root}video":
                        screen._stream(self)
                    else:
                        self.send_error(404)

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}{root}"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def wants_picture(self) -> bool:
        return self._viewers > 0 and time.monotonic() - self._shown_at >= _LEAST_INTERVAL

    def show(self, rgb: np.ndarray) -> None:
        with self._changed:
            self._picture, self._shown_at = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), time.monotonic()
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def _stream(self, request: BaseHTTPRequestHandler) -> None:
        """Always the latest picture, so a slow browser holds nothing up."""
        _begin(request, "multipart/x-mixed-replace; boundary=frame")
        with self._changed:
            self._viewers += 1
        try:
            picture = None
            while (picture := self._picture_after(picture)) is not None:
                jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                request.wfile.write(head + jpeg + b"\r\n")
        finally:
            with self._changed:
                self._viewers -= 1

    def _picture_after(self, sent: np.ndarray | None) -> np.ndarray | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._picture is not sent)
            return None if self._closed else self._picture


def _begin(request: BaseHTTPRequestHandler, content_type: str) -> None:
    request.send_response(200)
    request.send_header("Content-Type", content_type)
    request.send_header("Cache-Control", "no-store")
    request.end_headers()

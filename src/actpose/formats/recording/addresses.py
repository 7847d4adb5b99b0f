"""Telling webcams and streams from files, and naming them without their secrets."""

import os
import re
from pathlib import Path

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+):/+(.*)", re.DOTALL)
"""`Path` turns the two slashes into one."""


def is_live(address: str | Path) -> bool:
    """A URL, a video device, or a number that is no file's name."""
    text, path = str(address), Path(address)
    if path.is_relative_to("/dev") and path.parts[2:3] != ("shm",):
        return path.is_char_device() or not path.exists()
    return bool(_URL.fullmatch(text) or text.isdecimal()) and not os.path.lexists(text)


def scheme_of(address: str) -> str:
    """Empty for a webcam."""
    match = _URL.fullmatch(address)
    return match[1].lower() if match else ""


def without_secrets(address: str | Path) -> str:
    """Of a URL only the scheme and host: cameras also take passwords in the path and the query."""
    match = _URL.fullmatch(str(address))
    if not match:
        return str(address)
    login, _, rest = match[2].rpartition("@")
    is_plain = not re.search(r"[/?#]", login)
    return f"{match[1]}://{re.split('[/?#;&]', rest)[0] if is_plain else '...'}"

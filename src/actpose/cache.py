"""Where things that can be made again are kept."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

_UNUSED_SECONDS = 30 * 24 * 3600
"""Several installations may share one cache, so an edition goes only when none has used it for long."""


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, which `XDG_CACHE_HOME` moves. It may not exist yet."""
    return platformdirs.user_cache_path("actpose") / name


def use_edition(folder: Path) -> None:
    """Note that `folder` is in use, and remove those beside it that have long been unused."""
    with suppress(OSError):  # It is read-only, or does not exist yet.
        os.utime(folder)
    with suppress(OSError):
        for edition in folder.parent.iterdir():
            if time.time() - edition.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(edition)

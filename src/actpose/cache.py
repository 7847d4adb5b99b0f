"""Where things that can be made again are kept."""

from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, which `XDG_CACHE_HOME` moves."""
    folder = platformdirs.user_cache_path("actpose") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder

"""Where things that can be made again are kept."""

from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, which `XDG_CACHE_HOME` moves. It may not exist yet."""
    return platformdirs.user_cache_path("actpose") / name

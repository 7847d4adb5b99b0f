"""The decorator for every numba kernel."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from actpose.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
_CONSTANTS = {"body", "components.py"}


def _edition() -> str:
    """numba notices a change to a kernel's own file only, but bakes in the kernels and constants of others too."""
    sources = {path: path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))}
    baked_in = [text for path, text in sources.items() if b"@kernel" in text or _CONSTANTS & {*path.parts[-2:]}]
    return hashlib.sha256(b"".join(baked_in)).hexdigest()[:16]


_FOLDER = str(cache_folder("kernels") / _edition())


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. NaN keeps its meaning, and division by zero does not raise."""
    # numba reads the folder while it decorates. Other packages' kernels keep their own.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _FOLDER  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]

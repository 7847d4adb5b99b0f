"""The decorator for every numba kernel, and their cache on disk."""

import functools
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize

from actpose.cache import cache_folder, use_edition
from actpose.files import staged

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
_CONSTANTS = {"body", "components.py", "clothes.py"}
"""Folders and files without kernels, whose constants kernels use."""
_DIGEST_LENGTH = 32


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first call and cache on disk. NaN keeps its meaning, and division by zero does not raise."""
    # Unless it is named, numba takes `_nrt` from whichever caller happens to be compiled first.
    flags: dict[str, Any] = {"_nrt": True} | options
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **flags)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


class _KernelCache(caching.NullCache):
    """A checked file for each signature. numba's own cache fails if it is read-only, or if a power cut damaged it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        digest, content = stored[:_DIGEST_LENGTH], stored[_DIGEST_LENGTH:]
        if digest != _digest(content):
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(content))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        content = serialize.dumps(cres._reduce())
        try:
            with staged(self._path(sig, cres.codegen)) as place:
                place.write_bytes(_digest(content) + content)
        except OSError as error:
            _say_once(f"Compiled code cannot be kept in {_folder()} ({error.strerror}): XDG_CACHE_HOME moves it")

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, code = self._function, self._function.__code__
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        key = repr((code.co_firstlineno, signature, codegen.magic_tuple())).encode()
        digest = _digest(key + serialize.dumps(captured) + Path(code.co_filename).read_bytes())
        return _folder() / f"{function.__module__}.{function.__name__}-{digest.hex()[:16]}"


@functools.cache
def _folder() -> Path:
    """Of this edition of the code. A kernel has the kernels and constants of other files baked in."""
    sources = {path: path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))}
    baked_in = [text for path, text in sources.items() if b"@kernel" in text or _CONSTANTS & {*path.parts[-2:]}]
    versions = f"{sys.version} {numba.__version__}".encode()
    folder = cache_folder("kernels") / _digest(b"".join([versions, *baked_in])).hex()[:16]
    use_edition(folder)
    return folder


@functools.cache
def _say_once(message: str) -> None:
    logger.warning(message)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()

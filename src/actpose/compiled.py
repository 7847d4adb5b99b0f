"""The decorator for every numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. NaN keeps its meaning, and division by zero does not raise."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))

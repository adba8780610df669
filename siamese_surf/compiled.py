"""The numba settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast maths, less the promise that no value is infinite or NaN.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return cast(Function, njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function))

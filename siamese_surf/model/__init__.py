"""The network, its training and its export.

`SiameseSurf` is imported on first use, so that `catalogue` and `info` can be read without torch.
"""

from importlib import import_module
from typing import Any

__all__ = ["SiameseSurf"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"{__name__}.module"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

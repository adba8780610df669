"""Image sets, their splits, and the Lightning data modules.

The data modules are imported on first use, so that sets can be read without Lightning.
"""

from importlib import import_module
from typing import Any

_MODULES = {"Augmentation": "augmentation", "FolderData": "folder_data", "MnistData": "mnist_data"}
__all__ = ["Augmentation", "FolderData", "MnistData"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

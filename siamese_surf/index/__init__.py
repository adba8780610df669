"""The index of a collection: its store, its retrieval, and `Index` over both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from siamese_surf.index.index import Index

__all__ = ["Index"]


def __getattr__(name: str) -> Any:
    """Importing one module of this package must not import all the others."""
    if name in __all__:
        return getattr(import_module("siamese_surf.index.index"), name)
    raise AttributeError(name)

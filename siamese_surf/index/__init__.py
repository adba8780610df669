"""The index of a collection: its store, its retrieval, and `Index` over both."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from siamese_surf.index.index import Index as Index

# Importing one module of this package must not import all the others.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"index": ["Index"]})

"""An index's own copy of its embedding network."""

from siamese_surf.errors import SiameseSurfError
from siamese_surf.inference.embedder import Embedder
from siamese_surf.store.store import Store


def load_embedder(store: Store) -> Embedder:
    """With damaged weights it would still run, and give arbitrary vectors."""
    if not store.has_whole_model():
        raise SiameseSurfError(f"{store.model_file} is missing or damaged; to restore it, run siamese-surf index again")
    return Embedder(store.model_file)

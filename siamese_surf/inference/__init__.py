"""Embeddings from the exported network, without torch."""

from siamese_surf.inference.embedder import Embedder, shared_embedder
from siamese_surf.inference.exports import exported_model
from siamese_surf.inference.gpu import bulk_embedder

__all__ = ["Embedder", "bulk_embedder", "exported_model", "shared_embedder"]

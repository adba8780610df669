"""What validation and the test measure: a gallery, and as many queries."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from siamese_surf.metrics import Relevance

Pixels = Callable[[int], np.ndarray]
"""From a position to that image's uint8 pixels."""


@dataclass(frozen=True)
class HeldOut:
    """Gallery images and queries take turns, so that any first part of them can be measured."""

    gallery: Pixels
    labels: np.ndarray
    queries: Pixels | None = None
    """None when the gallery's images are themselves the queries."""
    query_labels: np.ndarray | None = None
    """None when query i is gallery image i, or a copy of it, which is then left out of its list."""

    def __len__(self) -> int:
        return len(self.labels) * (2 if self.queries else 1)

    def pixels(self, position: int) -> np.ndarray:
        if self.queries is None:
            return self.gallery(position)
        return (self.queries if position % 2 else self.gallery)(position // 2)

    def arrange(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, Relevance]:
        """The embeddings (N, D) of the first N images -> those of its queries, of its gallery, and relevance."""
        queries, gallery = (vectors[1::2], vectors[:-1:2]) if self.queries else (vectors, vectors)
        labels = self.labels[: len(gallery)]
        if self.query_labels is None:
            return queries, gallery, Relevance.among(labels)
        return queries, gallery, Relevance(self.query_labels[: len(queries)], labels)

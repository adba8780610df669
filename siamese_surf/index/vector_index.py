"""Neighbours by embedding."""

import numpy as np

from siamese_surf.index.store import Store

POOL = 2000
# Query expansion: how many of the nearest are averaged into the query, round by round.
EXPANSIONS = (10, 30)


class VectorIndex:
    def __init__(self, store: Store) -> None:
        self.ids, vectors = store.embeddings()
        self.vectors = vectors.astype(np.float32)

    def vector(self, image_id: int) -> np.ndarray | None:
        """None for an image that was added since the index was opened."""
        row = np.searchsorted(self.ids, image_id)
        return self.vectors[row] if row < len(self.ids) and self.ids[row] == image_id else None

    def nearest(self, vector: np.ndarray, count: int) -> dict[int, float]:
        """Ids and cosine similarities, the nearest first."""
        similarities = self.vectors @ vector
        return self._listed(_best_rows(similarities, count), similarities)

    def look_alikes(self, vector: np.ndarray, count: int) -> dict[int, float]:
        """As `nearest`, but for the kind of picture that the query's neighbours have in common."""
        pool = _best_rows(self.vectors @ vector, max(POOL, count))
        candidates, expanded = self.vectors[pool], vector
        for neighbours in EXPANSIONS:
            expanded = vector + candidates[_best_rows(candidates @ expanded, neighbours)].sum(0)
        similarities = np.zeros(len(self.ids), np.float32)
        similarities[pool] = candidates @ expanded / max(np.linalg.norm(expanded), 1e-6)
        return self._listed(pool[_best_rows(similarities[pool], count)], similarities)

    def _listed(self, rows: np.ndarray, similarities: np.ndarray) -> dict[int, float]:
        return dict(zip(self.ids[rows].tolist(), similarities[rows].tolist(), strict=True))


def _best_rows(values: np.ndarray, count: int) -> np.ndarray:
    rows = np.sort(np.argpartition(-values, count)[:count]) if count < len(values) else np.arange(len(values))
    return rows[np.argsort(-values[rows], kind="stable")]

"""The order of the images that only look like the query."""

import faiss
import numpy as np

from siamese_surf.search.vector_index import VectorIndex

MAX_POOL = 2000
SMOOTHING_NEIGHBOURS = 10
# Query expansion: how many of the nearest are added to the query, round by round.
EXPANSIONS = (10, 30)
OBJECT_WEIGHT = 3
TELLING_NEIGHBOURS = 10
# A picture is taken as upright unless, turned, its neighbours are nearer by this much.
UPRIGHT_BONUS = 0.02


def right_way_up(index: VectorIndex, turns: np.ndarray) -> np.ndarray:
    """Of a picture's (M, D) vectors, as it came and then corrected, the one that the collection knows best."""
    familiarity = [sum(found.values()) / TELLING_NEIGHBOURS for found in index.nearest_each(turns, TELLING_NEIGHBOURS)]
    familiarity[0] += UPRIGHT_BONUS
    return turns[np.argmax(familiarity)]


def look_alikes(index: VectorIndex, vector: np.ndarray, nearest: dict[int, float], count: int) -> dict[int, float]:
    """Reorder the vector's `pool` for the kind of picture that its neighbours have in common.

    Each vector of the pool is averaged with its own neighbours, and the query with its. That would lose other views
    of the same object among their kind, so the very nearest keep their lead.
    """
    ids, candidates = index.vectors_of(nearest)
    if not len(ids):
        return {}
    closeness = candidates @ vector
    lead = np.maximum(closeness - np.sort(closeness)[-SMOOTHING_NEIGHBOURS:][0], 0)
    pool, expanded = candidates[:MAX_POOL], vector
    pool[:] = _unit(_sum_of_nearest(pool, pool, SMOOTHING_NEIGHBOURS, power=2))
    for neighbours in EXPANSIONS:
        expanded = _unit(vector + _sum_of_nearest(expanded[None], pool, neighbours, power=3)[0])
    similarities = (candidates @ expanded + OBJECT_WEIGHT * lead) / (1 + OBJECT_WEIGHT * lead.max())
    best = np.argsort(-similarities, kind="stable")[:count]
    return dict(zip(ids[best].tolist(), similarities[best].tolist(), strict=True))


def _sum_of_nearest(vectors: np.ndarray, pool: np.ndarray, count: int, power: int) -> np.ndarray:
    """(N, D), weighted by similarity. The power keeps far neighbours from swamping a picture with few of its kind."""
    similarities, rows = faiss.knn(vectors, pool, min(count, len(pool)), faiss.METRIC_INNER_PRODUCT)
    return (similarities.clip(0)[:, None] ** power @ pool[rows])[:, 0]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)

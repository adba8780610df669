"""Each vector's nearest others: exact for a few thousand, from an inverted file beyond that."""

import math

import faiss
import numpy as np

EXACT_UP_TO = 10_000
PROBED_LISTS = 8
TRAINING_POINTS_PER_LIST = 40
TRAINING_ITERATIONS = 8


def nearest_neighbours(vectors: np.ndarray, count: int) -> np.ndarray:
    """Rows of each vector's nearest others by Euclidean distance: int32 (N, min(count, N - 1)), nearest first."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    total, dimensions = vectors.shape
    count = min(count, total - 1)
    index = faiss.IndexFlatL2(dimensions) if total <= EXACT_UP_TO else _inverted_file(vectors)
    index.add(vectors)
    found = index.search(vectors, count + 1)[1]
    own = np.arange(total)[:, None]
    # Among identical vectors, a row need not come first in its own list, nor be in it at all.
    found = np.take_along_axis(found, np.argsort(found == own, axis=1, kind="stable"), axis=1)[:, :count]
    # An inverted file answers -1 where its lists run short. Any other row is a valid, if distant, neighbour.
    return np.where(found < 0, (own + 1) % total, found).astype(np.int32)


def _inverted_file(vectors: np.ndarray) -> faiss.Index:
    total, dimensions = vectors.shape
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(dimensions), dimensions, 2 * math.isqrt(total))
    index.cp.niter = TRAINING_ITERATIONS
    index.cp.max_points_per_centroid = TRAINING_POINTS_PER_LIST
    index.nprobe = PROBED_LISTS
    index.train(vectors)
    return index

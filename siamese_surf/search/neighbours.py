"""Each vector's nearest others, nearest first. Exact for a few thousand, and from an inverted file beyond that."""

import faiss
import numpy as np

from siamese_surf.store.inverted import embeddings
from siamese_surf.support.parallel import map_in_order

PROBED_LISTS = 8
ROWS_PER_BATCH = 2048


def nearest_neighbours(vectors: np.ndarray, count: int, start: int = 0) -> np.ndarray:
    """For each vector from row `start`, the rows of its nearest others: int32 (N - start, min(count, N - 1))."""
    total = len(vectors)
    count = min(count, total - 1)
    if (total - start) * total <= embeddings.SCANNED_VECTORS**2:
        found = faiss.knn(vectors[start:], vectors, count + 1)[1]
    else:
        found = _search(vectors, count + 1)[start:]
    own = np.arange(start, total)[:, None]
    # Among identical vectors, a row need not come first in its own list, nor be in it at all.
    found = np.take_along_axis(found, np.argsort(found == own, axis=1, kind="stable"), axis=1)[:, :count]
    # Small lists can leave a row short. Any other row is a valid, if distant, neighbour.
    return np.where(found < 0, (own + 1) % total, found).astype(np.int32)


def _search(vectors: np.ndarray, count: int) -> np.ndarray:
    lists = embeddings.train_lists(vectors[embeddings.training_rows(len(vectors))], len(vectors), faiss.METRIC_L2)
    lists.nprobe = PROBED_LISTS
    for start in range(0, len(vectors), ROWS_PER_BATCH):
        lists.add(vectors[start : start + ROWS_PER_BATCH])
    # List by list, successive vectors read the same lists, which then stay in the processor's cache.
    members = [faiss.rev_swig_ptr(lists.invlists.get_ids(n), lists.get_list_size(n)) for n in range(lists.nlist)]
    order = np.concatenate([ids for ids in members if len(ids)])
    batches = np.array_split(order, len(order) // ROWS_PER_BATCH + 1)
    found = np.empty((len(vectors), count), np.int64)
    found[order] = np.concatenate(list(map_in_order(lambda rows: lists.search(vectors[rows], count)[1], batches)))
    return found

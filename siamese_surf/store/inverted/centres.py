"""The nearest centres of an inverted file that has so many that they are sorted into groups."""

import faiss
import numpy as np
from numpy import float32, uint64

from siamese_surf.support.compiled import kernel

# Divides the length of both descriptors. A loop of known length is unrolled.
RUN = 64


class GroupedCentres:
    """Finds what faiss finds in the same groups, in two thirds of the time, since its scan is made for long lists."""

    def __init__(self, grouped: faiss.IndexIVF) -> None:
        lists, groups = grouped.invlists, range(grouped.nlist)
        sizes = [lists.list_size(group) for group in groups]
        members = [group for group in groups if sizes[group]]
        codes = [faiss.rev_swig_ptr(lists.get_codes(group), sizes[group] * grouped.code_size) for group in members]
        self._centres = np.concatenate(codes).view(np.float32).reshape(-1, grouped.d)
        self._numbers = np.concatenate([faiss.rev_swig_ptr(lists.get_ids(group), sizes[group]) for group in members])
        self._starts = np.cumsum([0, *sizes])
        # pytorch-metric-learning patches faiss, which then gives a tensor.
        self._group_centres = np.asarray(grouped.quantizer.reconstruct_n())
        self._probes = min(grouped.nprobe, grouped.nlist)

    def search(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Squared distances and numbers (N, count) of the nearest centres to float32 (N, D). -1 stands for none."""
        everything = np.array([0, len(self._group_centres)])
        to_all = np.zeros((len(vectors), 1), np.int64)
        groups = _nearest_within(vectors, to_all, self._group_centres, everything, self._probes)[1]
        distances, rows = _nearest_within(vectors, groups, self._centres, self._starts, count)
        return distances, np.where(rows < 0, -1, self._numbers[rows])


@kernel
def _nearest_within(
    vectors: np.ndarray, groups: np.ndarray, centres: np.ndarray, starts: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's nearest rows of `centres` in its (N, P) groups, the nearest first. A group is a range of rows."""
    distances, rows = np.full((len(vectors), count), np.inf, float32), np.full((len(vectors), count), -1)
    for n in range(len(vectors)):
        vector, best, best_rows = vectors[n], distances[n], rows[n]
        for group in groups[n]:
            for row in range(starts[group], starts[group + 1]):
                distance = float32(0)
                for run in range(0, len(vector), RUN):
                    for i in range(RUN):
                        gap = vector[uint64(run + i)] - centres[uint64(row), uint64(run + i)]
                        distance += gap * gap
                if distance < best[count - 1]:
                    rank = count - 1
                    while rank and distance < best[rank - 1]:
                        best[rank], best_rows[rank] = best[rank - 1], best_rows[rank - 1]
                        rank -= 1
                    best[rank], best_rows[rank] = distance, row
    return distances, rows

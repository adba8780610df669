"""Keypoints in an inverted file: 16 bytes of product quantisation each, laid out for faiss's fast scan."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Self

import faiss
import numpy as np

from siamese_surf.features.keypoints import DESCRIPTOR_LENGTHS
from siamese_surf.features.packing import record_type, unpack_descriptors
from siamese_surf.store.inverted.centres import GroupedCentres
from siamese_surf.store.inverted.coding import Coding, Entries
from siamese_surf.store.store import Store

GEOMETRY_BITS = 32
SUBVECTORS = 32
SUBVECTOR_BITS = 4
BLOCK_ENTRIES = 32
PROBED_GROUPS = 6
KEYPOINTS_PER_LIST = 400
MAX_LISTS = 32768
MAX_UNGROUPED_LISTS = 512
TRAINING_POINTS_PER_LIST = 16
MIN_TRAINING_POINTS = 8192
MIN_CODEBOOK_POINTS = 1024
MAX_SAMPLED_IMAGES = 3000
TRAINING_ITERATIONS = 4


class KeypointCoding(Coding):
    FILE = "keypoints.faiss"
    VERSION = 2
    ID_SHIFT = GEOMETRY_BITS

    @classmethod
    def train(cls, store: Store, ids: np.ndarray) -> Self:
        sample, total = _sample(store, ids)
        list_count = _list_count(total)
        # With many lists, finding the nearest ones takes an inverted file of its own.
        groups = f"(IVF{round(1.5 * math.sqrt(list_count))},Flat)" if list_count > MAX_UNGROUPED_LISTS else ""
        description = f"IVF{list_count}{groups},PQ{SUBVECTORS}x{SUBVECTOR_BITS}fs"
        trained = faiss.index_factory(DESCRIPTOR_LENGTHS[store.detector], description)
        if groups:
            group_index = faiss.extract_index_ivf(trained.quantizer)
            group_index.nprobe = PROBED_GROUPS
            group_index.cp.min_points_per_centroid = 1
        trained.cp.niter, trained.cp.min_points_per_centroid = TRAINING_ITERATIONS, 1
        trained.train(sample)
        return cls(trained)

    def encode(self, store: Store, ids: np.ndarray) -> Entries:
        rows, layout = list(store.keypoints(ids)), record_type(store.detector)
        records = np.frombuffer(b"".join(packed for _, packed in rows), layout)
        owners = np.array([(image_id, len(packed) // layout.itemsize) for image_id, packed in rows], np.int64)
        descriptors = unpack_descriptors(records)
        return Entries(
            self.nearest_lists(descriptors, 1)[1][:, 0],
            self.trained.pq.compute_codes(descriptors),
            make_labels(np.repeat(*owners.reshape(-1, 2).T), records["geometry"]),
        )

    def scanner(self) -> faiss.IndexIVF:
        trained = self.trained
        scanner = faiss.IndexIVFPQFastScan(trained.quantizer, trained.d, trained.nlist, SUBVECTORS, SUBVECTOR_BITS)
        scanner.pq, scanner.is_trained = trained.pq, True
        return scanner

    def pack(self, codes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fast scan reads whole blocks. Faiss cannot map its own lists of blocks, but scans padded plain ones alike."""
        missing = -len(labels) % BLOCK_ENTRIES
        padded = np.concatenate([codes, self._padding[:missing]])
        return _by_block(self._packer.pack_all, padded), np.concatenate([labels, np.full(missing, -1)])

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        return _by_block(self._packer.unpack_all, packed)

    def nearest_lists(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self._centres.search(vectors, count)

    @cached_property
    def _centres(self) -> GroupedCentres | faiss.Index:
        grouped = faiss.try_extract_index_ivf(self.trained.quantizer)
        return GroupedCentres(grouped) if grouped else self.trained.quantizer

    @cached_property
    def _packer(self) -> faiss.CodePacker:
        return self.trained.get_CodePacker()

    @cached_property
    def _padding(self) -> np.ndarray:
        """A block of the longest vector that has a code. It is far from every descriptor, so it displaces none."""
        codebook = faiss.vector_to_array(self.trained.pq.centroids).reshape(SUBVECTORS, 2**SUBVECTOR_BITS, -1)
        longest = codebook[np.arange(SUBVECTORS), np.linalg.norm(codebook, axis=2).argmax(axis=1)]
        return self.trained.pq.compute_codes(longest.reshape(1, -1)).repeat(BLOCK_ENTRIES, axis=0)


def make_labels(image_ids: np.ndarray, geometry: np.ndarray) -> np.ndarray:
    """(N,) ids and (N, 4) packed geometry -> (N,) int64 labels, keeping the high byte of each value."""
    high_bytes = np.ascontiguousarray(geometry >> 8, np.uint8)
    return image_ids << GEOMETRY_BITS | high_bytes.view("<u4")[:, 0]


def _by_block(convert: Callable[[object, object], None], codes: np.ndarray) -> np.ndarray:
    converted = np.zeros_like(codes)
    for start in range(0, len(codes), BLOCK_ENTRIES):
        convert(faiss.swig_ptr(codes[start:]), faiss.swig_ptr(converted[start:]))
    return converted


def _list_count(keypoints: float) -> int:
    return int(np.clip(min(keypoints / KEYPOINTS_PER_LIST, 4 * math.sqrt(keypoints)), 1, MAX_LISTS))


def _sample(store: Store, ids: np.ndarray) -> tuple[np.ndarray, float]:
    """Descriptors from all over the collection, and an estimate of how many it has."""
    rng = np.random.default_rng(0)
    some = np.sort(rng.permutation(ids)[:MAX_SAMPLED_IMAGES])
    records = np.frombuffer(b"".join(packed for _, packed in store.keypoints(some)), record_type(store.detector))
    total = len(records) * len(ids) / max(1, len(some))
    wanted = max(MIN_TRAINING_POINTS, TRAINING_POINTS_PER_LIST * _list_count(total))
    sample = unpack_descriptors(records[rng.permutation(len(records))[:wanted]])
    # A few blank images give too little to train on.
    filler = rng.normal(0, sample.shape[1] ** -0.5, (max(0, MIN_CODEBOOK_POINTS - len(sample)), sample.shape[1]))
    return np.vstack([sample, filler], dtype=np.float32), total

"""The images that a query's keypoints vote for, looked up in the inverted file."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from siamese_surf.features import Features
from siamese_surf.search.votes import VoteCount, count_votes
from siamese_surf.store.inverted.file import InvertedFile
from siamese_surf.store.inverted.filing import open_inverted_file
from siamese_surf.store.inverted.keypoints import KeypointCoding
from siamese_surf.store.store import Store
from siamese_surf.support.parallel import free_cores, map_in_order

NEIGHBOURS = 8
# Lists grow with the collection, so fewer are read.
PROBED_LISTS = (2, 4)
PROBED_KEYPOINTS = 4000


class KeypointIndex:
    def __init__(self, store: Store, lists: InvertedFile) -> None:
        self._store = store
        self._lists = lists
        probes = round(PROBED_KEYPOINTS * lists.list_count / max(1, lists.span.entries))
        self._probes = int(np.clip(probes, *PROBED_LISTS))

    @classmethod
    def open(cls, store: Store, earlier: Self | None = None) -> Self:
        """What `earlier` has open is not read again."""
        return cls(store, open_inverted_file(store, KeypointCoding, earlier._lists if earlier else None))

    def candidates(
        self, queries: Sequence[Features], limit: int, neighbours: int = NEIGHBOURS
    ) -> list[list[VoteCount]]:
        """For each query, the images that its keypoints or their mirror images vote for, the best first.

        Many queries at once share the reading.
        """
        voters = [features for query in queries for features in (query, query.mirrored())]
        if not any(voters):
            return [[] for _ in queries]
        descriptors = np.concatenate([features.descriptors for features in voters])
        ends = np.cumsum([len(features) for features in voters])[:-1]
        shares = np.array_split(descriptors, min(free_cores(), len(descriptors)))
        found = map_in_order(lambda some: self._lists.search(some, neighbours, self._probes), shares)
        distances, labels = (np.split(np.concatenate(tables), ends) for tables in zip(*found, strict=True))
        counted = [count_votes(*nearest, 2 * limit) for nearest in zip(voters, distances, labels, strict=True)]
        return [self._best(counted[direct] + counted[direct + 1], limit) for direct in range(0, len(voters), 2)]

    def _best(self, candidates: list[VoteCount], limit: int) -> list[VoteCount]:
        best: dict[int, VoteCount] = {}
        present = set(self._store.present(candidate.id for candidate in candidates).tolist())
        for candidate in sorted(candidates, key=lambda candidate: -candidate.votes):
            if candidate.id in present:
                best.setdefault(candidate.id, candidate)
        return list(best.values())[:limit]

"""The hierarchical graph of a collection, and how it follows additions and removals."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from siamese_surf.explore.map.compact import Compactor, Rows
from siamese_surf.explore.map.connectivity import connect
from siamese_surf.explore.map.edges import DEGREE, NEARBY_ROWS, OPEN, insert_row, members, remove_row
from siamese_surf.explore.map.levels import FEWEST_TO_OPTIMISE, higher_level, lowest_level
from siamese_surf.search.neighbours import nearest_neighbours

THINNING = 4
SMALLEST_HIGHER_LEVEL = 24
# Once this share of the images has come or gone since the last build, the projection and edges are made afresh.
REBUILD_AFTER_SHARE = 0.5
SEED = 0


@dataclass(frozen=True)
class ImageGraph:
    """Never changed once made, so any number of threads can read it."""

    ids: np.ndarray  # (N,) ascending
    codes: np.ndarray  # (N, CODE_BYTES)
    levels: list[np.ndarray]  # each (N, DEGREE) rows; level 0 holds every image
    compactor: Compactor
    changes: int = 0

    @classmethod
    def build(cls, ids: np.ndarray, embeddings: Rows) -> "ImageGraph":
        """From (N,) ascending ids and their (N, D) embeddings, N >= 1."""
        compactor = Compactor.fit(embeddings)
        codes = compactor.encode(embeddings)
        levels = [lowest_level(codes, np.random.default_rng(SEED))]
        return cls(ids, codes, _with_all_levels(levels, codes), compactor)

    @cached_property
    def level_rows(self) -> list[np.ndarray]:
        return [members(edges) for edges in self.levels]

    def following(self, ids: np.ndarray, embeddings: Rows) -> "ImageGraph":
        """The graph of the collection as it is now. Only edges next to a change differ, unless much has changed."""
        if np.array_equal(ids, self.ids):
            return self
        stays, is_new = np.isin(self.ids, ids), ~np.isin(ids, self.ids)
        changes = self.changes + int((~stays).sum() + is_new.sum())
        if changes > REBUILD_AFTER_SHARE * len(ids) or stays.sum() < FEWEST_TO_OPTIMISE:
            return ImageGraph.build(ids, embeddings)

        new_row = np.append(np.searchsorted(ids, self.ids), OPEN).astype(np.int32)  # OPEN indexes the last entry
        codes = np.empty((len(ids), self.codes.shape[1]), np.uint8)
        codes[~is_new], codes[is_new] = self.codes[stays], self.compactor.encode(embeddings[is_new])
        levels: list[np.ndarray] = []
        for old, rows, size in zip(self.levels, self.level_rows, _level_sizes(len(ids)), strict=False):
            if stays[rows].sum() < FEWEST_TO_OPTIMISE:
                break
            old = old.copy()
            for row in rows[~stays[rows]]:
                remove_row(old, self.codes, row)
            edges = np.full((len(ids), DEGREE), OPEN, np.int32)
            edges[~is_new] = new_row[old[stays]]
            _insert(edges, codes, _promoted(levels[-1], edges, size) if levels else np.flatnonzero(is_new))
            connect(edges, codes)
            levels.append(edges)
        return ImageGraph(ids, codes, _with_all_levels(levels, codes), self.compactor, changes)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(
                file, ids=self.ids, codes=self.codes, levels=self.levels, changes=self.changes, **vars(self.compactor)
            )

    @classmethod
    def load(cls, path: Path) -> "ImageGraph":
        with np.load(path) as saved:
            compactor = Compactor(saved["mean"], saved["projection"])
            return cls(saved["ids"], saved["codes"], list(saved["levels"]), compactor, int(saved["changes"]))


def _level_sizes(count: int) -> list[int]:
    sizes = [count]
    while sizes[-1] // THINNING >= SMALLEST_HIGHER_LEVEL:
        sizes.append(sizes[-1] // THINNING)
    return sizes


def _with_all_levels(levels: list[np.ndarray], codes: np.ndarray) -> list[np.ndarray]:
    rng = np.random.default_rng(SEED)
    for size in _level_sizes(len(codes))[len(levels) :]:
        levels = [*levels, higher_level(levels[-1], codes, size, rng)]
    return levels


def _insert(edges: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> None:
    present = members(edges)
    pool = np.concatenate([present, rows])
    for row, similar in zip(rows, pool[nearest_neighbours(codes[pool], NEARBY_ROWS, len(present))], strict=True):
        insert_row(edges, codes, row, similar)


def _promoted(below: np.ndarray, edges: np.ndarray, size: int) -> np.ndarray:
    """The rows that bring a level up to its size: from where the level below has fewest stand-ins on it."""
    missing = size - len(members(edges))
    if missing <= 0:
        return np.empty(0, np.int64)
    is_above = edges[:, 0] != OPEN
    candidates = np.setdiff1d(members(below), members(edges))
    stand_ins = is_above[below[candidates]].sum(axis=1) + is_above[below[below[candidates]]].sum(axis=(1, 2))
    # Among equals, the newest first: they are the ones that no thinning has considered.
    return candidates[np.lexsort((-candidates, stand_ins))[:missing]]

"""An inverted file as a search sees it: the trained centres, and pieces that are scanned one after the other."""

from dataclasses import dataclass, field
from pathlib import Path

import faiss
import numpy as np

from siamese_surf.store.derived import DerivedFile, derived_files
from siamese_surf.store.inverted.coding import Coding
from siamese_surf.store.inverted.pieces import Piece, Span
from siamese_surf.store.store import Store


@dataclass(frozen=True)
class Training:
    """The collection that the centres were learned from."""

    last_id: int
    images: int
    version: int


@dataclass(frozen=True)
class InvertedFile:
    """Many threads may share one. It may hold images that have been removed since they were filed."""

    coding: Coding
    training: Training
    pieces: list[Piece]
    files: dict[Coding | Piece, DerivedFile] = field(repr=False)
    """Where each of the above is saved, if it is."""

    @property
    def span(self) -> Span:
        return Span.joined([Span(0, 0, 0), *(piece.span for piece in self.pieces)])

    @property
    def list_count(self) -> int:
        return self.coding.trained.nlist

    def search(self, queries: np.ndarray, count: int, probes: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances and labels (N, count) of the nearest within `probes` lists. A label of -1 stands for none."""
        queries, trained = np.ascontiguousarray(queries, np.float32), self.coding.trained
        if not self.pieces or not len(queries):
            return np.zeros((len(queries), count), np.float32), np.full((len(queries), count), -1)
        nearest_lists = self.coding.nearest_lists(queries, min(probes, self.list_count))
        found = [piece.search(queries, count, *nearest_lists) for piece in self.pieces]
        tables = map(np.stack, zip(*found, strict=True))
        return faiss.merge_knn_results(*tables, keep_max=trained.metric_type == faiss.METRIC_INNER_PRODUCT)


def load_saved(store: Store, kind: type[Coding], earlier: InvertedFile | None) -> InvertedFile | None:
    """As far as it is saved and whole. What `earlier` has open is not read again."""
    known = earlier.files if earlier else {}
    saved = derived_files(store, kind.FILE, known.values())
    if not saved or saved[0].meta["version"] != kind.VERSION:
        return None
    opened = {file.path: part for part, file in known.items() if file in saved}
    try:
        coding = opened.get(saved[0].path)
        if not isinstance(coding, Coding):
            coding, opened = kind(faiss.deserialize_index(np.fromfile(saved[0].path, np.uint8))), {}
        pieces = [
            piece
            if isinstance(piece := opened.get(file.path), Piece)
            else map_piece(coding, file.path, Span(**file.meta))
            for file in saved[1:]
        ]
    except FileNotFoundError:  # Another process has just merged some pieces.
        return load_saved(store, kind, earlier)
    except RuntimeError:  # Another version of faiss wrote it.
        return None
    return InvertedFile(coding, Training(**saved[0].meta), pieces, dict(zip([coding, *pieces], saved, strict=True)))


def map_piece(coding: Coding, path: Path, span: Span) -> Piece:
    return Piece(coding, np.memmap(path, np.uint8, "r"), span)

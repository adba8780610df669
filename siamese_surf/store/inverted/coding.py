"""How one kind of vector is kept in an inverted file, which sorts vectors into lists around learned centres."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import faiss
import numpy as np

from siamese_surf.store.store import Store


class Entries(NamedTuple):
    """N vectors, encoded."""

    lists: np.ndarray  # (N,) the list of each
    codes: np.ndarray  # (N, code_size) uint8
    labels: np.ndarray  # (N,) int64


class Coding(ABC):
    """`trained` is a faiss index without entries: the centres of the lists, and the codebook if there is one."""

    FILE: ClassVar[str]
    VERSION: ClassVar[int]
    """Raise it when the files change, so that they are made again."""
    ID_SHIFT: ClassVar[int] = 0
    """A label holds the image's id from this bit up."""

    def __init__(self, trained: faiss.IndexIVF) -> None:
        self.trained = trained

    @classmethod
    @abstractmethod
    def train(cls, store: Store, ids: np.ndarray) -> Self: ...

    @abstractmethod
    def encode(self, store: Store, ids: np.ndarray) -> Entries: ...

    @abstractmethod
    def scanner(self) -> faiss.IndexIVF:
        """A new index that shares the trained centres, to scan one piece."""

    def nearest_lists(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances to the centres, and their numbers: both (N, count), for float32 (N, D)."""
        return self.trained.quantizer.search(vectors, count)

    def pack(self, codes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One list as the scanner reads it. Padding has the label -1."""
        return codes, labels

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        return packed

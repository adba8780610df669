"""What one search has learned so far."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.frames import Frame
from siamese_surf.alignment.registration import CLOSE_SHARE
from siamese_surf.features.packing import unpack_features
from siamese_surf.images import ImageSource, Picture, decode_jpeg, load_image
from siamese_surf.inference.embedder import Embedder
from siamese_surf.search.keypoint_index import KeypointIndex
from siamese_surf.search.palette import palette
from siamese_surf.search.vector_index import VectorIndex
from siamese_surf.search.votes import VoteCount
from siamese_surf.store.description import describe, working_side
from siamese_surf.store.originals import read_again
from siamese_surf.store.store import Record, Store
from siamese_surf.verification.verify import Verification, examine, examine_frame


@dataclass(eq=False)
class Candidate:
    """An indexed image that is worth a closer look."""

    record: Record
    detector: str
    verification: Verification | None = None
    """The strongest so far."""
    likeness: float = 0.0
    """`Embedder.likeness` to the query's straightened frame."""
    palette: float = 0.0
    examined: set[DescribedImage | Frame] = field(default_factory=set)
    """The forms of the query whose keypoints were fitted to it, and the frames that were slid over it."""
    source: ImageSource | None = None
    """The image itself, if it is in no index."""

    @classmethod
    def unindexed(cls, source: ImageSource, detector: str) -> Self:
        """The image as an index would keep it."""
        picture = load_image(source, working_side)
        path = Path(source) if isinstance(source, str | os.PathLike) else Path()
        description = describe(picture, detector)
        return cls(
            Record(0, path, 0, picture.size, 0, description.keypoints, description.thumbnail), detector, source=source
        )

    @cached_property
    def picture(self) -> Picture:
        return Picture(decode_jpeg(self.record.thumbnail), self.record.size)

    @cached_property
    def colours(self) -> np.ndarray:
        return palette(decode_jpeg(self.record.thumbnail, quarter_size=True))

    @cached_property
    def image(self) -> DescribedImage:
        features = unpack_features(self.record.keypoints, self.record.size, self.detector)
        reader = partial(read_again, self.record) if self.source is None else partial(load_image, self.source)
        return DescribedImage(self.picture, features, reader)

    @property
    def verified(self) -> bool:
        return bool(self.verification and self.verification.verified)

    @property
    def shares_content(self) -> bool:
        return bool(self.verification and self.verification.shows_shared_content)

    @property
    def is_settled(self) -> bool:
        """Verified, or refuted under a map that leaves no room for a better one."""
        registration = self.verification and self.verification.registration
        return self.verified or bool(registration and registration.is_distinctive and registration.share > CLOSE_SHARE)

    def examine(self, query: DescribedImage) -> None:
        if query not in self.examined and not self.is_settled:
            self.examined.add(query)
            self._consider(examine(self.image, query))

    def place(self, query: DescribedImage, frame: Frame) -> None:
        if frame not in self.examined and not self.is_settled:
            self.examined.add(frame)
            self._consider(examine_frame(self.image, query, frame))

    def _consider(self, verification: Verification | None) -> None:
        if verification and (self.verification is None or verification.strength > self.verification.strength):
            self.verification = verification


@dataclass(eq=False)
class SearchState:
    store: Store
    keypoints: KeypointIndex
    vectors: VectorIndex
    embedder: Embedder
    query: DescribedImage
    top: int
    candidates: dict[int, Candidate] = field(default_factory=dict)
    voted: list[VoteCount] = field(default_factory=list)
    """The images that the query's keypoints voted for, the best first."""
    vector: np.ndarray | None = None
    """The embedding by which look-alikes are ranked."""
    nearest: dict[int, float] = field(default_factory=dict)
    """Its neighbours, with their similarities."""
    stand_in: int | None = None
    """The verified copy whose stored embedding is `vector`."""

    def centre_on(self, vector: np.ndarray, stand_in: int | None = None) -> None:
        self.vector, self.nearest, self.stand_in = vector, self.vectors.pool(vector, self.top), stand_in

    def similarity(self, image_id: int) -> float | None:
        return None if image_id == self.stand_in else self.nearest.get(image_id)

    def candidates_for(self, ids: Collection[int]) -> list[Candidate]:
        """In that order, without any image that has just been removed."""
        for record in self.store.records(image_id for image_id in ids if image_id not in self.candidates):
            self.candidates[record.id] = Candidate(record, self.store.detector)
        return [self.candidates[image_id] for image_id in ids if image_id in self.candidates]

    def candidate(self, image_id: int) -> Candidate | None:
        return next(iter(self.candidates_for([image_id])), None)

    @property
    def copies(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates.values() if candidate.verified]

"""What one search has learned so far."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from siamese_surf.alignment.evidence import Evidence, examine
from siamese_surf.alignment.view import View
from siamese_surf.images import ImageSource, Picture, decode_jpeg, load_image
from siamese_surf.index.description import describe, working_side
from siamese_surf.index.keypoint_index import KeypointIndex
from siamese_surf.index.packing import unpack_features
from siamese_surf.index.store import Record, Store
from siamese_surf.index.vector_index import VectorIndex
from siamese_surf.inference import Embedder


@dataclass(eq=False)
class Lead:
    """An indexed image that is worth a closer look."""

    record: Record
    detector: str
    evidence: Evidence | None = None
    """The strongest so far."""
    likeness: float = 0.0
    """The Siamese similarity to the query, after whatever correction was possible."""
    palette: float = 0.0
    examined: set[View] = field(default_factory=set)
    """The views of the query whose keypoints were fitted to it."""

    @classmethod
    def unindexed(cls, source: ImageSource, detector: str) -> Self:
        """The image as an index would keep it."""
        picture = load_image(source, working_side)
        path = Path(source) if isinstance(source, str | os.PathLike) else Path()
        description = describe(picture, detector)
        return cls(Record(0, path, 0, picture.size, 0, description.keypoints, description.thumbnail), detector)

    @cached_property
    def picture(self) -> Picture:
        return Picture(decode_jpeg(self.record.thumbnail), self.record.size)

    @cached_property
    def view(self) -> View:
        return View(self.picture, unpack_features(self.record.keypoints, self.record.size, self.detector))

    @property
    def verified(self) -> bool:
        return bool(self.evidence and self.evidence.verified)

    @property
    def shares_content(self) -> bool:
        return bool(self.evidence and self.evidence.shows_shared_content)

    def examine(self, query: View) -> None:
        if query not in self.examined:
            self.examined.add(query)
            self.consider(examine(self.view, query))

    def consider(self, evidence: Evidence | None) -> None:
        if evidence and (self.evidence is None or evidence.strength > self.evidence.strength):
            self.evidence = evidence


@dataclass(eq=False)
class Inquiry:
    store: Store
    keypoints: KeypointIndex
    vectors: VectorIndex
    embedder: Embedder
    query: View
    top: int
    leads: dict[int, Lead] = field(default_factory=dict)
    vector: np.ndarray | None = None
    """The embedding by which look-alikes are ranked."""
    nearest: dict[int, float] = field(default_factory=dict)
    """Its neighbours, with their similarities."""

    def centre_on(self, vector: np.ndarray) -> None:
        self.vector, self.nearest = vector, self.vectors.pool(vector, self.top)

    def leads_for(self, ids: Collection[int]) -> list[Lead]:
        """In that order, without any image that has just been removed."""
        for record in self.store.records(image_id for image_id in ids if image_id not in self.leads):
            self.leads[record.id] = Lead(record, self.store.detector)
        return [self.leads[image_id] for image_id in ids if image_id in self.leads]

    def lead(self, image_id: int) -> Lead | None:
        return next(iter(self.leads_for([image_id])), None)

    @property
    def copies(self) -> list[Lead]:
        return [lead for lead in self.leads.values() if lead.verified]

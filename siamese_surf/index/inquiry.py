"""What one search has learned so far."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from siamese_surf.alignment.evidence import Evidence
from siamese_surf.alignment.view import View
from siamese_surf.index.description import restore
from siamese_surf.index.keypoint_index import KeypointIndex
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

    @cached_property
    def view(self) -> View:
        return restore(self.record.keypoints, self.record.thumbnail, self.record.size, self.detector)

    @property
    def verified(self) -> bool:
        return bool(self.evidence and self.evidence.verified)

    @property
    def shares_content(self) -> bool:
        return bool(self.evidence and self.evidence.shows_shared_content)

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

    def lead(self, image_id: int) -> Lead | None:
        """None if the image has just been removed."""
        if image_id not in self.leads and (record := self.store.record(image_id)):
            self.leads[image_id] = Lead(record, self.store.detector)
        return self.leads.get(image_id)

    @property
    def copies(self) -> list[Lead]:
        return [lead for lead in self.leads.values() if lead.verified]

"""Two images judged as a search would judge them, without an index."""

import os
from pathlib import Path

from siamese_surf.alignment import Alignment
from siamese_surf.alignment.evidence import examine, examine_frame
from siamese_surf.alignment.frames import own_frame
from siamese_surf.images import ImageSource, load_image
from siamese_surf.index.description import describe, working_side
from siamese_surf.index.embedding_route import corrected_likeness
from siamese_surf.index.inquiry import Lead
from siamese_surf.index.query import other_views, query_view
from siamese_surf.index.ranking import as_match, evidence_score
from siamese_surf.index.results import Match
from siamese_surf.index.store import Record
from siamese_surf.inference import Embedder, exported_model
from siamese_surf.model.catalogue import ModelName
from siamese_surf.surf import default_detector


def match(found: ImageSource, query: ImageSource, model: ModelName = "photo") -> tuple[Match, Alignment | None]:
    """Whether and where `found` lies in `query`. The network runs only if that is not verified."""
    detector = default_detector()
    picture, view = load_image(found, working_side), query_view(query, detector)
    description = describe(picture, detector)
    path = Path(found) if isinstance(found, str | os.PathLike) else Path()
    lead = Lead(Record(0, path, 0, picture.size, 0, description.keypoints, description.thumbnail), detector)

    lead.consider(examine(lead.view, view))
    if not lead.verified:
        for other in other_views(view, detector):
            lead.consider(examine(lead.view, other))
        lead.consider(examine_frame(lead.view, view, own_frame(view)))
    likeness = 1.0 if lead.verified else corrected_likeness(lead, view, Embedder(exported_model(model)))
    score = evidence_score(lead.evidence, likeness)
    return as_match(lead.record, score, lead.evidence), Alignment.from_evidence(lead.evidence)

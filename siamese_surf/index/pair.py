"""Two images judged as a search would judge them, without an index."""

from dataclasses import replace

from siamese_surf.alignment import Alignment
from siamese_surf.alignment.evidence import EXACT_SHARE, examine_frame
from siamese_surf.alignment.frames import own_frame
from siamese_surf.alignment.view import View
from siamese_surf.images import ImageSource
from siamese_surf.index.embedding_route import corrected_likeness
from siamese_surf.index.inquiry import Lead
from siamese_surf.index.query import other_views, query_view
from siamese_surf.index.ranking import as_match, evidence_score
from siamese_surf.index.results import Match
from siamese_surf.inference import exported_model, shared_embedder
from siamese_surf.model.catalogue import DEFAULT_MODEL, ModelName
from siamese_surf.surf import default_detector


def match(found: ImageSource, query: ImageSource, model: ModelName = DEFAULT_MODEL) -> tuple[Match, Alignment | None]:
    """Whether and where `found` lies in `query`. The network runs only if that is not verified."""
    lead, view = _judge(found, query)
    if not lead.verified and lead.evidence and lead.evidence.share >= EXACT_SHARE:
        # The verdict expects the original first, and people name a pair in either order.
        swapped = _judge(query, found)[0].evidence
        if swapped and swapped.verified and (alignment := Alignment.from_evidence(swapped)):
            result, back = as_match(lead.record, evidence_score(swapped, 1.0), swapped), alignment.inverse()
            return replace(result, transform=back.transform), back
    likeness = 1.0 if lead.verified else corrected_likeness(lead, view, shared_embedder(exported_model(model)))
    score = evidence_score(lead.evidence, likeness)
    return as_match(lead.record, score, lead.evidence), Alignment.from_evidence(lead.evidence)


def _judge(found: ImageSource, query: ImageSource) -> tuple[Lead, View]:
    detector = default_detector()
    lead, view = Lead.unindexed(found, detector), query_view(query, detector)
    lead.examine(view)
    if not lead.verified:
        for other in other_views(view, detector):
            lead.examine(other)
        lead.consider(examine_frame(lead.view, view, own_frame(view)))
    return lead, view

"""One score from both routes.

From 0.75, this very picture is in the query. From 0.5, keypoints align a part of both, as in a second shot or a copy
that is mostly hidden. Below that, an image only looks alike.
"""

from dataclasses import replace

from siamese_surf.alignment.evidence import Evidence, examine
from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.transform import project
from siamese_surf.index.inquiry import Inquiry, Lead
from siamese_surf.index.results import Match
from siamese_surf.index.store import Record

VERIFIED = 0.75
ALIGNED = 0.5
CLOSE = 0.4
# Embedding, colours and pixels together, each from 0 to 1. Ordinary look-alikes stay below this.
MIN_CLOSENESS = 0.62
HALF_SUPPORT = 30.0


def demote_second_shots(inquiry: Inquiry) -> None:
    """Two images that are both copies of one part of the query must be copies of each other.

    A degraded query can hide what tells a second shot from the original; their clean thumbnails do not.
    """
    kept: list[Lead] = []
    for lead in sorted(inquiry.copies, key=lambda lead: -_fidelity(lead.evidence)):
        better = next((other for other in kept if _is_outdone(lead.evidence, other.evidence)), None)
        if lead.evidence and better and not (_verifies(better, lead) or _verifies(lead, better)):
            lead.evidence = replace(lead.evidence, confidence=0.0)
        else:
            kept.append(lead)


def rank(inquiry: Inquiry) -> list[Match]:
    vector = inquiry.vector
    alike = {} if vector is None else inquiry.vectors.look_alikes(vector, inquiry.nearest, inquiry.top)
    scores = {image_id: CLOSE * max(0.0, min(similarity, 1.0)) for image_id, similarity in alike.items()}
    closest = max(inquiry.leads.values(), key=closeness, default=None)
    for image_id, lead in inquiry.leads.items():
        if lead.shares_content:
            scores[image_id] = evidence_score(lead.evidence, lead.likeness)
        elif closeness(lead) >= MIN_CLOSENESS or (lead is closest and not inquiry.copies):
            scores[image_id] = CLOSE + (ALIGNED - CLOSE) * closeness(lead) * 0.999
    best = sorted(scores, key=lambda image_id: (-scores[image_id], image_id))[: inquiry.top]
    evidence = {image_id: lead.evidence for image_id, lead in inquiry.leads.items()}
    return [as_match(r, scores[r.id], evidence.get(r.id)) for r in inquiry.store.records(best)]


def closeness(lead: Lead) -> float:
    return (max(lead.likeness, 0) + lead.palette + (lead.evidence.share if lead.evidence else 0)) / 3


def evidence_score(evidence: Evidence | None, likeness: float) -> float:
    """For one pair, given its Siamese similarity."""
    likeness = max(0.0, min(likeness, 1.0))
    if not (evidence and evidence.shows_shared_content):
        return CLOSE * likeness
    support = evidence.fit.support / (evidence.fit.support + HALF_SUPPORT)
    if evidence.verified:
        return VERIFIED + (1 - VERIFIED) * (0.85 * evidence.explained + 0.15 * support)
    return ALIGNED + (VERIFIED - ALIGNED) * (
        0.45 * support + 0.25 * evidence.share + 0.2 * evidence.confidence + 0.1 * likeness
    )


def as_match(record: Record, score: float, evidence: Evidence | None) -> Match:
    shown = evidence if evidence and evidence.is_aligned else None
    return Match(
        id=record.id,
        path=record.path,
        page=record.page,
        size=record.size,
        score=score,
        verified=bool(shown and shown.verified),
        inliers=shown.fit.inliers if shown else 0,
        transform=shown.transform if shown else None,
    )


def _fidelity(evidence: Evidence | None) -> float:
    return evidence.share * (1 - evidence.agreement.best_error) ** 4 if evidence and evidence.agreement else 0.0


def _is_outdone(evidence: Evidence | None, other: Evidence | None) -> bool:
    """The other explains the same part of the query, and clearly better."""
    if not (evidence and evidence.overlay and other and other.overlay) or _fidelity(evidence) > 0.97 * _fidelity(other):
        return False
    shared = part_inside(evidence.overlay.overlap, evidence.matrix, project(other.matrix, other.overlay.overlap))
    return area(shared) > 0.8 * area(evidence.overlay.overlap)


def _verifies(found: Lead, query: Lead) -> bool:
    evidence = examine(found.view, query.view)
    return bool(evidence and evidence.verified)

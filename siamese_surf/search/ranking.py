"""One score from both routes.

From 0.75, this very picture is in the query. From 0.5, keypoints align a part of both, as in a second shot or a copy
that is mostly hidden. Below that, an image only looks alike.
"""

import math

from siamese_surf.search.look_alikes import look_alikes
from siamese_surf.search.state import Candidate, SearchState
from siamese_surf.store.store import Record
from siamese_surf.verification.results import Match
from siamese_surf.verification.verify import Verification

VERIFIED = 0.75
ALIGNED = 0.5
CLOSE = 0.4
# The mean of embedding, colours, coinciding edges and the pair network's confidence. Ordinary look-alikes stay below.
MIN_CLOSENESS = 0.465
HALF_SUPPORT = 30.0
# Resampling and compression alone move a copy's score by this much.
EQUALLY_GOOD = 0.01


def rank(state: SearchState) -> list[Match]:
    vector = state.vector
    alike = {} if vector is None else look_alikes(state.vectors, vector, state.nearest, state.top)
    scores = {image_id: CLOSE * max(0.0, min(similarity, 1.0)) for image_id, similarity in alike.items()}
    closest = max(state.candidates.values(), key=closeness, default=None)
    for image_id, candidate in state.candidates.items():
        if candidate.shares_content:
            scores[image_id] = verification_score(candidate.verification, candidate.likeness)
        elif closeness(candidate) >= MIN_CLOSENESS or (candidate is closest and not state.copies):
            scores[image_id] = CLOSE + (ALIGNED - CLOSE) * closeness(candidate) * 0.999
    scores |= _originals_first(state.copies, scores)
    best = sorted(scores, key=lambda image_id: (-scores[image_id], image_id))[: state.top]
    verifications = {image_id: candidate.verification for image_id, candidate in state.candidates.items()}
    return [
        as_match(record, scores[record.id], verifications.get(record.id), state.similarity(record.id))
        for record in state.store.records(best)
    ]


def closeness(candidate: Candidate) -> float:
    verification = candidate.verification
    pixels = verification.registration.share + verification.confidence if verification else 0
    return (max(candidate.likeness, 0) + candidate.palette + pixels) / 4


def verification_score(verification: Verification | None, likeness: float) -> float:
    """For one pair. Its Siamese similarity counts only if nothing aligns it."""
    if not (verification and verification.shows_shared_content):
        return CLOSE * max(0.0, min(likeness, 1.0))
    if verification.verified:
        return VERIFIED + (1 - VERIFIED) * verification.explained * verification.confidence**0.25
    registration = verification.registration
    support = registration.fit.support / (registration.fit.support + HALF_SUPPORT)
    return ALIGNED + (VERIFIED - ALIGNED) * (0.5 * support + 0.3 * registration.share + 0.2 * verification.confidence)


def as_match(record: Record, score: float, verification: Verification | None, similarity: float | None = None) -> Match:
    transform = verification.transform if verification else None
    shown = verification if transform else None
    return Match(
        id=record.id,
        path=record.path,
        page=record.page,
        size=record.size,
        score=score,
        verified=bool(shown and shown.verified),
        inliers=shown.registration.fit.inliers if shown else 0,
        transform=transform,
        similarity=similarity,
        changes=shown.inspection.changes if shown and shown.inspection else None,
    )


def _originals_first(copies: list[Candidate], scores: dict[int, float]) -> dict[int, float]:
    """Equally good copies share out their scores, the highest to the one that has the most to show."""
    waiting = sorted((copy.record for copy in copies), key=lambda record: -scores[record.id])
    reordered: dict[int, float] = {}
    while waiting:
        level = [record for record in waiting if scores[record.id] > scores[waiting[0].id] - EQUALLY_GOOD]
        by_detail = sorted(level, key=lambda record: (-math.prod(record.size), -record.file_size, record.id))
        reordered |= {record.id: scores[holder.id] for record, holder in zip(by_detail, level, strict=True)}
        waiting = waiting[len(level) :]
    return reordered

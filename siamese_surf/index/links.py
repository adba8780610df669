"""Check which pairs of indexed images are copies, more strictly than a search does."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from siamese_surf.alignment.evidence import Evidence, examine, examine_frame
from siamese_surf.alignment.frames import own_frame
from siamese_surf.alignment.overlay import QUADRILATERAL_FILL
from siamese_surf.alignment.polygons import as_quadrilateral, upright_fill
from siamese_surf.alignment.transform import project
from siamese_surf.alignment.view import View
from siamese_surf.index.inquiry import Lead
from siamese_surf.index.originals import read_again
from siamese_surf.index.proposals import Pair, Proposals, as_pair
from siamese_surf.index.query import decoded_side, query_view
from siamese_surf.index.ranking import evidence_score
from siamese_surf.index.seams import Join, join_at
from siamese_surf.index.store import Store
from siamese_surf.parallel import map_in_order
from siamese_surf.progress import track

MIN_CONFIDENCE = 0.97
NEARLY_ALL_SHARE = 0.85
EXACT_ERROR = 0.015
PARTIAL_SHARE = 0.67
LOOSE_ERROR = 0.07
DENYING_CONFIDENCE = 0.3
DENYING_SHARE = 0.6
MOVED_SHARE = 0.05
WHOLE_COVER = 0.8
# How much of the quadrilateral, or the upright box, around it an outline fills.
CUT_OUT_FILL = 0.9
UPRIGHT_FILL = 0.97


@dataclass(frozen=True, eq=False, slots=True)
class Link:
    """`part` lies in `whole`, or they are the same."""

    part: int
    whole: int
    altered: int
    """Whichever of the two seems farther from the original."""
    join: Join
    matrix: np.ndarray
    """(3, 3), from the part to the whole."""
    region: np.ndarray
    """(N, 2): the part's outline in the whole."""
    score: float
    share: float
    inliers: int

    @property
    def ends(self) -> Pair:
        return as_pair(self.part, self.whole)


@dataclass(frozen=True, slots=True)
class Denial:
    """Two shots of one scene: most of them aligns, and parts have moved."""

    ends: Pair


Finding = Link | Denial


def check_pairs(store: Store, pairs: Proposals) -> tuple[list[Finding], set[int]]:
    """What the pairs show, and the images that left a pair in doubt because their files could not be read."""
    partners: dict[int, list[int]] = defaultdict(list)
    for first, second in sorted(pairs):
        partners[first].append(second)
    unread: set[int] = set()

    def closer_view(lead: Lead) -> View:
        """What is stored of a much altered copy is too coarse."""
        picture = read_again(lead.record, decoded_side)
        if picture is None:
            unread.add(lead.record.id)
        return query_view(picture or lead.picture, lead.detector)

    def check_partners(image_id: int) -> list[Finding | None]:
        leads = [Lead(record, store.detector) for record in store.records([image_id, *partners[image_id]])]
        others = leads[1:] if leads and leads[0].record.id == image_id else []
        return [_check(leads[0], other, pairs[image_id, other.record.id], closer_view) for other in others]

    checked = track(map_in_order(check_partners, partners), "Checking", len(partners))
    return [finding for findings in checked for finding in findings if finding], unread


def _check(first: Lead, second: Lead, are_twins: bool, closer_view: Callable[[Lead], View]) -> Finding | None:
    """The picture that is not askew, or else the larger, is taken as the original."""
    query, found = sorted((first, second), key=lambda lead: (not is_askew(lead.view), math.prod(lead.record.size)))
    evidence = examine(found.view, query.view)
    if evidence and not _is_beyond_doubt(evidence) and _is_nearly_the_same(evidence):
        # Of two equally large pictures, the stamped one may have been taken for the original.
        swapped = examine(query.view, found.view)
        if swapped and _is_beyond_doubt(swapped):
            evidence, found, query = swapped, query, found
    if evidence and not _is_beyond_doubt(evidence):
        was_unlikely = evidence.confidence < DENYING_CONFIDENCE
        evidence = examine(found.view, closer_view(query))
        if was_unlikely and evidence and _shows_movement(evidence):
            return Denial(as_pair(first.record.id, second.record.id))
    if are_twins and not (evidence and evidence.shows_shared_content):
        evidence = examine_frame(found.view, query.view, own_frame(query.view))
    return _link(found, query, evidence) if evidence and _is_beyond_doubt(evidence) else None


def _link(found: Lead, query: Lead, evidence: Evidence) -> Link | None:
    overlay, matrix = evidence.overlay, evidence.matrix
    assert overlay  # Confidence comes from one.
    if overlay.found_cover > overlay.query_cover:
        part, whole, region = found, query, project(matrix, overlay.overlap)
    else:
        part, whole, region, matrix = query, found, overlay.overlap, np.linalg.inv(matrix)
    join = Join.WHOLE if min(overlay.found_cover, overlay.query_cover) > WHOLE_COVER else join_at(whole.view, region)
    if join is not Join.WHOLE and _is_cut_out(part.view) and not _is_cut_out(whole.view):
        return None  # An emblem in a photo makes neither a copy of the other.
    ids = part.record.id, whole.record.id, query.record.id
    return Link(*ids, join, matrix, region, evidence_score(evidence, 1), evidence.share, evidence.fit.inliers)


def _is_beyond_doubt(evidence: Evidence) -> bool:
    """Stricter than a search, because among all pairs chance has far more tries, and duplicates get deleted.

    Where only a part agrees, it must agree exactly: two photos of one statue or sign agree in part, and loosely.
    """
    is_loose = evidence.agreement and evidence.agreement.best_error > LOOSE_ERROR and evidence.share < PARTIAL_SHARE
    is_same_throughout = evidence.confidence == 1
    return is_same_throughout or (evidence.confidence >= MIN_CONFIDENCE and not is_loose)


def _shows_movement(evidence: Evidence) -> bool:
    has_moved = evidence.agreement is not None and evidence.agreement.muddled > MOVED_SHARE
    is_aligned = evidence.is_distinctive and evidence.share > DENYING_SHARE
    return is_aligned and has_moved and evidence.confidence < DENYING_CONFIDENCE


def _is_nearly_the_same(evidence: Evidence) -> bool:
    if not (evidence.overlay and evidence.agreement):
        return False
    is_whole = min(evidence.overlay.found_cover, evidence.overlay.query_cover) > WHOLE_COVER
    return is_whole and evidence.share >= NEARLY_ALL_SHARE and evidence.agreement.best_error < EXACT_ERROR


def _is_cut_out(view: View) -> bool:
    return as_quadrilateral(view.content.outline, CUT_OUT_FILL) is None


def is_askew(view: View) -> bool:
    """The picture lies turned or tilted within plain margins."""
    outline = view.content.outline
    return upright_fill(outline) < UPRIGHT_FILL and as_quadrilateral(outline, QUADRILATERAL_FILL) is not None

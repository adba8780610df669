"""Verified pairs of copies within an index, found without comparing all pairs."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import cv2
import faiss
import numpy as np

from siamese_surf.alignment.evidence import Evidence, examine, examine_frame
from siamese_surf.alignment.frames import own_frame
from siamese_surf.alignment.overlay import QUADRILATERAL_FILL
from siamese_surf.alignment.polygons import area, as_quadrilateral
from siamese_surf.alignment.transform import project
from siamese_surf.alignment.view import View
from siamese_surf.errors import ImageError
from siamese_surf.images import Page
from siamese_surf.index.inquiry import Lead
from siamese_surf.index.packing import unpack_features
from siamese_surf.index.query import query_view
from siamese_surf.index.ranking import evidence_score
from siamese_surf.index.searcher import Searcher
from siamese_surf.parallel import map_in_order
from siamese_surf.progress import track

VOTING_KEYPOINTS = 300
MAX_PARTNERS = 12
MIN_VOTES = 0.35
TWIN_NEIGHBOURS = 3
TWIN_SIMILARITY = 0.93
MIN_CONFIDENCE = 0.97
PARTIAL_SHARE = 0.67
LOOSE_ERROR = 0.07
WHOLE_COVER = 0.8
# How much of the quadrilateral, or the upright box, around it an outline fills.
CUT_OUT_FILL = 0.9
UPRIGHT_FILL = 0.97
RIM_POINTS = 24
RIM_PIXELS = 2.0
SEAM_RATIO = 1.6
BLANK_CHANGE = 2.0


class Join(Enum):
    """How one picture of a pair lies in the other."""

    WHOLE = auto()
    CROP = auto()
    """The larger picture runs on across the smaller one's outline."""
    INSET = auto()
    """It has a seam there: the smaller was pasted into it."""
    APART = auto()
    """It is blank there, which may be either."""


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


def find_links(searcher: Searcher) -> list[Link]:
    store, ids = searcher.store, searcher.vectors.ids.tolist()
    partners: dict[int, set[int]] = defaultdict(set)
    voted = track(map_in_order(lambda image_id: _voted_for(searcher, image_id), ids), "Matching", len(ids))
    for pairs in [*voted, twins := _twins(searcher)]:
        for first, second in pairs:
            partners[first].add(second)

    def links_of(image_id: int) -> list[Link]:
        leads = [Lead(record, store.detector) for record in store.records([image_id, *sorted(partners[image_id])])]
        others = leads[1:] if leads and leads[0].record.id == image_id else []
        return list(filter(None, (_link(leads[0], other, (image_id, other.record.id) in twins) for other in others)))

    checked = track(map_in_order(links_of, sorted(partners)), "Checking", len(partners))
    return [link for links in checked for link in links]


def _voted_for(searcher: Searcher, image_id: int) -> set[tuple[int, int]]:
    record = searcher.store.record(image_id)
    if record is None:
        return set()
    features = unpack_features(record.keypoints, record.size, searcher.store.detector)[:VOTING_KEYPOINTS]
    candidates = searcher.keypoints.candidates(features, MAX_PARTNERS + 1)
    return {_pair(image_id, other) for other, votes in candidates if other != image_id and votes >= MIN_VOTES}


def _twins(searcher: Searcher) -> set[tuple[int, int]]:
    """Pairs whose embeddings are nearly equal. Stripes and smooth images have no keypoints to vote with."""
    ids, vectors = searcher.vectors.ids, searcher.vectors.vectors
    if len(ids) < 2:
        return set()
    lists = faiss.index_factory(vectors.shape[1], f"IVF{int(math.sqrt(len(ids)))},SQfp16", faiss.METRIC_INNER_PRODUCT)
    lists.cp.niter, lists.cp.min_points_per_centroid, lists.cp.max_points_per_centroid, lists.nprobe = 4, 1, 32, 2
    lists.train(vectors)
    lists.add(vectors)
    similarities, neighbours = lists.search(vectors, TWIN_NEIGHBOURS + 1)
    rows, ranks = np.nonzero((similarities >= TWIN_SIMILARITY) & (neighbours != np.arange(len(ids))[:, None]))
    return set(map(_pair, ids[rows].tolist(), ids[neighbours[rows, ranks]].tolist()))


def _pair(first: int, second: int) -> tuple[int, int]:
    return min(first, second), max(first, second)


def _link(first: Lead, second: Lead, are_twins: bool) -> Link | None:
    """The picture that is not askew, or else the larger, is taken as the original."""
    query, found = sorted((first, second), key=lambda lead: (not is_askew(lead.view), math.prod(lead.record.size)))
    evidence = examine(found.view, query.view)
    if evidence and not _is_beyond_doubt(evidence):
        evidence = examine(found.view, _closer_view(query))
    if are_twins and not (evidence and evidence.shows_shared_content):
        evidence = examine_frame(found.view, query.view, own_frame(query.view))
    if not (evidence and evidence.overlay and _is_beyond_doubt(evidence)):
        return None
    overlay, matrix = evidence.overlay, evidence.matrix
    if overlay.found_cover > overlay.query_cover:
        part, whole, region = found, query, project(matrix, overlay.overlap)
    else:
        part, whole, region, matrix = query, found, overlay.overlap, np.linalg.inv(matrix)
    join = Join.WHOLE if min(overlay.found_cover, overlay.query_cover) > WHOLE_COVER else _join(whole.view, region)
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


def _closer_view(lead: Lead) -> View:
    """What is stored of a much altered copy is too coarse, so it is read again, unless its file is gone or changed."""
    record = lead.record
    with suppress(OSError, ImageError):
        if record.path.stat().st_size == record.file_size:
            view = query_view(Page(record.path, record.page), lead.detector)
            if view.picture.size == record.size:
                return view
    return query_view(lead.view.picture, lead.detector)


def _is_cut_out(view: View) -> bool:
    return as_quadrilateral(view.content.outline, CUT_OUT_FILL) is None


def is_askew(view: View) -> bool:
    """The picture lies turned or tilted within plain margins."""
    outline = view.content.outline
    fill = area(outline) / np.ptp(outline, axis=0).prod()
    return fill < UPRIGHT_FILL and as_quadrilateral(outline, QUADRILATERAL_FILL) is not None


def _join(whole: View, region: np.ndarray) -> Join:
    """Compare the change of colour across the region's outline with that just inside and just outside it."""
    content, centre = whole.content, region.mean(0)
    steps = np.linspace(0, 1, RIM_POINTS, endpoint=False)[:, None, None]
    sides = np.roll(region, -1, axis=0) - region
    rim = (region + steps * sides).reshape(-1, 2)
    lengths = np.tile(np.hypot(*sides.T), RIM_POINTS)
    normals = np.tile(sides[:, ::-1] * [1, -1], (RIM_POINTS, 1)) / np.maximum(lengths, 1e-9)[:, None]
    normals *= np.sign((normals * (rim - centre)).sum(1, keepdims=True)) * RIM_PIXELS / content.resolution
    colours = [content.colours_at(rim + depth * normals, content.resolution) for depth in (-3, -1, 1, 3)]
    # Where the outline is the larger picture's own, there is nothing beyond it.
    outline = content.outline.astype(np.float32)
    weights = lengths * [cv2.pointPolygonTest(outline, point, False) > 0 for point in (rim + 3 * normals).tolist()]
    if not weights.sum():
        return Join.CROP
    inside, across, outside = (np.average(np.abs(b - a).max(1), weights=weights) for a, b in pairwise(colours))
    if across > SEAM_RATIO * (inside + outside) / 2 + BLANK_CHANGE:
        return Join.INSET
    return Join.CROP if outside > BLANK_CHANGE else Join.APART

"""Groups of copies within an index, each described against its best copy."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.transform import Transform, project
from siamese_surf.index.description import restore
from siamese_surf.index.families import CHAINING_SHARE, LinksByImage, sort_links
from siamese_surf.index.links import Link, find_links, is_askew
from siamese_surf.index.results import Duplicate, DuplicateGroup, Match
from siamese_surf.index.searcher import Searcher
from siamese_surf.index.store import Record, Store

MIN_TURN_DEGREES = 1.0
SMALLER_SCALE = 0.97
CROPPED_COVER = 0.95
NEARLY = 0.92
OUTLINE_SLACK = 0.03
OUTLINE_SLACK_PIXELS = 14


@dataclass(frozen=True, eq=False)
class _Member:
    record: Record
    outline: np.ndarray
    """(N, 2), without plain margins."""
    is_askew: bool

    @property
    def sure_share(self) -> float:
        """Of the outline's area. Blur widens a picture within its margins, a small one most."""
        has_margins = area(self.outline) < math.prod(self.record.size) - 1
        slack = OUTLINE_SLACK + OUTLINE_SLACK_PIXELS / math.sqrt(area(self.outline)) if has_margins else 0
        return max(1 - slack, 0) ** 2


def find_duplicates(searcher: Searcher) -> list[DuplicateGroup]:
    """The largest group first."""
    neighbours, contained = sort_links(find_links(searcher))
    groups, placed = [], set[int]()
    for start in sorted({*neighbours, *contained}):
        if start not in placed:
            family = _reach(start, neighbours)
            placed.update(family)
            groups.append(_group(searcher.store, family, neighbours, contained))
    return sorted((group for group in groups if len(group.members) > 1), key=lambda g: (-len(g.members), g.paths))


def _reach(start: int, neighbours: LinksByImage) -> dict[int, tuple[np.ndarray, Link | None]]:
    """Every image of the family with the map to it from `start`, over the fewest and strongest links."""
    reached: dict[int, tuple[np.ndarray, Link | None]] = {}
    ties = count()
    queue: list[tuple[float, int, int, np.ndarray, Link | None]] = [(0.0, next(ties), start, np.eye(3), None)]
    while queue:
        cost, _, image_id, matrix, arrival = heapq.heappop(queue)
        if image_id in reached:
            continue
        reached[image_id] = matrix, arrival
        for link in neighbours.get(image_id, []):
            other, step = (
                (link.whole, link.matrix) if link.part == image_id else (link.part, np.linalg.inv(link.matrix))
            )
            heapq.heappush(queue, (cost + 2 - link.score, next(ties), other, step @ matrix, link))
    return reached


def _group(
    store: Store, family: dict[int, tuple[np.ndarray, Link | None]], neighbours: LinksByImage, contained: LinksByImage
) -> DuplicateGroup:
    members = _members(store, list(family))
    if not members:
        return DuplicateGroup([])
    best = _best_copy(members, {image_id: matrix for image_id, (matrix, _) in family.items()}, neighbours)
    reached = _reach(best.record.id, neighbours)
    containers = {
        link.whole: (link.matrix @ reached[part][0], link) for part in reached for link in contained.get(part, [])
    }
    members |= _members(store, list(containers))
    return DuplicateGroup(
        [
            _duplicate(best, members[image_id], matrix, link, image_id in containers)
            for image_id, (matrix, link) in (reached | containers).items()
            if image_id in members
        ]
    )


def _members(store: Store, ids: list[int]) -> dict[int, _Member]:
    members = {}
    for record in store.records(ids):
        view = restore(record.keypoints, record.thumbnail, record.size, store.detector)
        members[record.id] = _Member(record, view.content.outline, is_askew(view))
    return members


def _best_copy(members: dict[int, _Member], matrices: dict[int, np.ndarray], neighbours: LinksByImage) -> _Member:
    """Narrow down to those that have nothing laid over them, show the most, are not askew, and are the sharpest."""
    extents = {i: area(project(np.linalg.inv(matrices[i]), member.outline)) for i, member in members.items()}
    criteria: list[Callable[[int], float]] = [
        lambda i: any(link.share >= CHAINING_SHARE for link in neighbours.get(i, [])),
        lambda i: extents[i] * members[i].sure_share,
        lambda i: not members[i].is_askew,
        lambda i: area(members[i].outline) / extents[i],
        lambda i: area(members[i].outline) / math.prod(members[i].record.size),
    ]
    remaining = list(members)
    for criterion in criteria:
        least = NEARLY * max(map(criterion, remaining))
        remaining = [image_id for image_id in remaining if criterion(image_id) >= least] or remaining
    return max((members[i] for i in remaining), key=lambda m: (math.prod(m.record.size), m.record.file_size))


def _duplicate(best: _Member, member: _Member, matrix: np.ndarray, link: Link | None, is_container: bool) -> Duplicate:
    shown = part_inside(best.outline, matrix, member.outline)
    transform = Transform.from_matrix(matrix, (shown if len(shown) else best.outline).mean(0))
    relations = {
        "turned": abs(transform.rotation) >= MIN_TURN_DEGREES,
        "mirrored": transform.mirrored,
        "cropped": area(shown) < CROPPED_COVER * area(best.outline),
        "smaller": transform.scale < SMALLER_SCALE,
        "embedded": is_container,
    }
    record, score, inliers = member.record, link.score if link else 1.0, link.inliers if link else 0
    match = Match(record.id, record.path, record.page, record.size, score, True, inliers, transform)
    return Duplicate(match, tuple(name for name, holds in relations.items() if holds))

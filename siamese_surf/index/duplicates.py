"""Groups of copies within an index.

Whole copies and crops of one picture form a family, through any number of links. An image that merely contains the
picture, such as a collage, is listed with one family and links nothing further.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np

from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.transform import Transform, project
from siamese_surf.index.description import restore
from siamese_surf.index.links import Join, Link, find_links, is_askew
from siamese_surf.index.results import Duplicate, DuplicateGroup, Match
from siamese_surf.index.searcher import Searcher
from siamese_surf.index.store import Record, Store

# Two images that each contain another picture may share no more than their background.
MIN_SHARE_OF_CONTAINERS = 0.93
MIN_TURN_DEGREES = 1.0
SMALLER_SCALE = 0.97
CROPPED_COVER = 0.95
FULL_EXTENT = 0.9

Neighbours = dict[int, list[Link]]


@dataclass(frozen=True, eq=False)
class _Member:
    record: Record
    outline: np.ndarray
    """(N, 2), without plain margins."""
    is_askew: bool


def find_duplicates(searcher: Searcher) -> list[DuplicateGroup]:
    """The largest group first."""
    family_links, insets = _split(find_links(searcher))
    neighbours: Neighbours = defaultdict(list)
    for link in family_links:
        neighbours[link.part].append(link)
        neighbours[link.whole].append(link)
    contained: Neighbours = defaultdict(list)
    # An image stands in one group only: that of its own copies, or else of the largest picture in it.
    for link in {link.whole: link for link in sorted(insets, key=lambda link: area(link.region))}.values():
        if link.whole not in neighbours:
            contained[link.part].append(link)

    groups, placed = [], {link.whole for links in contained.values() for link in links}
    for start in sorted({*neighbours, *contained}):
        if start not in placed:
            family = _reach(start, neighbours)
            placed.update(family)
            groups.append(_group(searcher.store, family, neighbours, contained))
    return sorted((group for group in groups if len(group.members) > 1), key=lambda g: (-len(g.members), g.paths))


def _split(links: list[Link]) -> tuple[list[Link], list[Link]]:
    """Those that make families, and those to a container."""
    parts: Neighbours = defaultdict(list)
    for link in links:
        if link.join in (Join.INSET, Join.APART):
            parts[link.whole].append(link)
    containers = {whole for whole, inside in parts.items() if _is_container(inside)}
    # A part of a container is a picture in it, even if the seam does not show.
    insets = [link for link in links if link.whole in containers and link.join in (Join.INSET, Join.APART)]
    doubtful = {
        link for link in links if {link.part, link.whole} <= containers and link.share < MIN_SHARE_OF_CONTAINERS
    }
    left_out = doubtful.union(insets)
    return [link for link in links if link not in left_out], [link for link in insets if link not in doubtful]


def _is_container(parts: list[Link]) -> bool:
    """It has a seam, or holds separate pictures on a blank ground."""
    apart = (area(part_inside(a.region, np.eye(3), b.region)) < 0.1 * area(a.region) for a, b in combinations(parts, 2))
    return any(link.join is Join.INSET for link in parts) or any(apart)


def _reach(start: int, neighbours: Neighbours) -> dict[int, tuple[np.ndarray, Link | None]]:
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
    store: Store, family: dict[int, tuple[np.ndarray, Link | None]], neighbours: Neighbours, contained: Neighbours
) -> DuplicateGroup:
    members = _members(store, list(family))
    if not members:
        return DuplicateGroup([])
    best = _best_copy(members, {image_id: matrix for image_id, (matrix, _) in family.items()})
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


def _best_copy(members: dict[int, _Member], matrices: dict[int, np.ndarray]) -> _Member:
    """Of those that show the most of the picture: not askew, with the most pixels, in the largest file."""
    extents = {i: area(project(np.linalg.inv(matrices[i]), member.outline)) for i, member in members.items()}
    least = FULL_EXTENT * max(extents.values())

    def merit(member: _Member) -> tuple[bool, bool, int, int]:
        record = member.record
        return extents[record.id] >= least, not member.is_askew, math.prod(record.size), record.file_size

    return max(members.values(), key=merit)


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

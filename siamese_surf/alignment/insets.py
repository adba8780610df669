"""A rectangle within a query, such as a print on a wall or a tile on a table."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.frames import Frame, straighten
from siamese_surf.alignment.polygons import area
from siamese_surf.alignment.transform import corners, project, resizing, size_of
from siamese_surf.images import shrink
from siamese_surf.support.compiled import kernel
from siamese_surf.support.parallel import map_in_order

SIDE = 160
COARSE_DEGREES, FINE_DEGREES = 6, 2
# An edge stands out against the gradients this many pixels to either side, and against noise.
FLANK = 3
NOISE = 1.5
# Texture alone stands out by about 0.45, a clean edge by 0.9.
NEUTRAL_PROMINENCE = 0.52
LINES = 16
MIN_SIDE = 30
MAX_ASPECT = 2.0
MIN_SCORE = 20.0
MAX_SHARE = 0.8


def inset_frame(query: DescribedImage) -> Frame | None:
    """The rectangle, at any angle, whose outline follows edges best."""
    small = cv2.GaussianBlur(shrink(query.picture.pixels, SIDE).astype(np.float32), (3, 3), 0)
    dx, dy = cv2.Scharr(small, -1, 1, 0, scale=1 / 32), cv2.Scharr(small, -1, 0, 1, scale=1 / 32)
    gradient_products = np.dstack([(dx * dx).sum(2), (dx * dy).sum(2), (dy * dy).sum(2)])
    rectangles: dict[int, tuple[float, np.ndarray]] = {}

    def best_angle(angles: Sequence[int]) -> int:
        rectangles.update(zip(angles, map_in_order(partial(_at_angle, gradient_products), angles), strict=True))
        return max(rectangles, key=lambda angle: rectangles[angle][0])

    rough = best_angle(range(0, 90, COARSE_DEGREES))
    score, outline = rectangles[best_angle([rough - FINE_DEGREES, rough + FINE_DEGREES])]
    outline = project(resizing(size_of(small), query.picture.size), outline)
    is_inset = score > MIN_SCORE and area(outline) < MAX_SHARE * area(query.content.outline)
    return straighten(query.picture, outline) if is_inset else None


def _at_angle(gradient_products: np.ndarray, degrees: float) -> tuple[float, np.ndarray]:
    """The best rectangle's score and (4, 2) corners."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    axes = np.array([[cos, sin], [-sin, cos]])
    bounds = corners(size_of(gradient_products)) @ axes.T
    origin, size = bounds.min(0), np.ptp(bounds, axis=0).astype(int).tolist()
    turning = np.column_stack([axes, -origin])
    # OpenCV warps two planes several times as fast as one image of two channels.
    across, down = (gradient_products @ np.array([x * x, 2 * x * y, y * y], np.float32) for x, y in axes)
    along_rows = _running_prominence(cv2.warpAffine(down, turning, size))
    along_columns = _running_prominence(cv2.warpAffine(across, turning[::-1], size[::-1]))
    # Stripes crowd out the true sides among the lines of one direction, so each direction leads once.
    score, top, bottom, left, right = _best_rectangle(along_rows, along_columns)
    other = _best_rectangle(along_columns, along_rows)
    if other[0] > score:
        score, left, right, top, bottom = other
    return score, (np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) + origin) @ axes


@kernel
def _running_prominence(energies: np.ndarray) -> np.ndarray:
    """Cumulative sums along each row, of how far its edges stand out from the rows beside it."""
    edges = np.sqrt(np.maximum(energies, np.float32(0)))
    sums = np.zeros(edges.shape, np.float32)
    for row in range(len(edges)):
        before, here, after = edges[max(row - FLANK, 0)], edges[row], edges[min(row + FLANK, len(edges) - 1)]
        total = np.float32(0)
        for i in range(len(here)):
            total += here[i] / (here[i] + (before[i] + after[i]) / 2 + NOISE) - NEUTRAL_PROMINENCE
            sums[row, i] = total
    return sums


@kernel
def _best_rectangle(lines: np.ndarray, crossings: np.ndarray) -> tuple[float, int, int, int, int]:
    """Pair the strongest lines, and find the two crossings that close each pair in one pass."""
    strengths = np.zeros(len(lines))
    for line in range(len(lines)):
        lowest = 0.0
        for total in lines[line]:
            lowest = min(lowest, total)
            strengths[line] = max(strengths[line], total - lowest)
    strongest = np.argsort(-strengths)[:LINES]
    best = (0.0, 0, 0, 0, 0)
    for first in strongest:
        for second in strongest[strongest >= first + MIN_SIDE]:
            shortest = max(MIN_SIDE, int((second - first) / MAX_ASPECT))
            best_opening, start = -np.inf, 0
            for end in range(shortest, len(crossings)):
                at = end - shortest
                opening = crossings[at, second] - crossings[at, first] - lines[first, at] - lines[second, at]
                if opening > best_opening:
                    best_opening, start = opening, at
                closing = crossings[end, second] - crossings[end, first] + lines[first, end] + lines[second, end]
                if best_opening + closing > best[0] and end - start <= MAX_ASPECT * (second - first):
                    best = (best_opening + closing, first, second, start, end)
    return best

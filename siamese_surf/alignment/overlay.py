"""The query laid over the found image, and the map between them refined on their pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from siamese_surf.alignment.cells import AX, AY, A, B, Cells, edge_agreement, measure_cells
from siamese_surf.alignment.fitting import is_plausible
from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.pyramid import Pyramid
from siamese_surf.alignment.transform import local_zoom, project, shifting
from siamese_surf.support.compiled import kernel

MIN_OVERLAP_PIXELS = 20 * 20
MAX_OVERLAP_PIXELS = 180 * 180
COARSEST_PIXELS = 32 * 32
CELLS_ACROSS = 16
MIN_CELL_SIDE = 6
MAX_STEPS = 5
SETTLED_PIXELS = 0.15
HOPEFUL_CORRELATION = 0.8
HOPEFUL_SHARE = 0.08
NEGLIGIBLE_PERSPECTIVE_PIXELS = 0.4
NOISE_VARIANCE = 2.0
# A part that shows only ruled lines would slide along them. Damping holds it where its pixels say nothing.
LOCAL_DAMPING = 0.01


@dataclass(frozen=True, eq=False)
class Overlay:
    matrix: np.ndarray
    """(3, 3), from the found image to the query at full size."""
    overlap: np.ndarray
    """(N, 2): the outline of the part of the found image that the query shows."""
    share: float
    """Of the area that has texture in either image, the part in which their edges coincide."""
    error: float
    """1 less the correlation of the edges where they coincide best: what blur and noise cost."""
    found_cover: float
    """The share of the found image that lies in the overlap."""
    query_cover: float


def refine_overlay(found: Pyramid, query: Pyramid, matrix: np.ndarray, is_trusted: bool = False) -> Overlay | None:
    """Lucas-Kanade from coarse to fine. None if the images hardly overlap under the map.

    Unless the map `is_trusted`, it is also given up as soon as a level shows that the images differ.
    """
    overlap = overlap_outline(found, query, matrix)
    if overlap is None:
        return None
    overlap_area, zoom = area(overlap), local_zoom(matrix, overlap)
    finest = min(found.resolution, query.resolution * zoom, math.sqrt(MAX_OVERLAP_PIXELS / overlap_area))
    if overlap_area * finest**2 < MIN_OVERLAP_PIXELS:
        return None
    octaves = max(0, int(math.log(overlap_area * finest**2 / COARSEST_PIXELS, 4)))
    for octave in range(octaves, -1, -1):
        matrix, cells = _refine_at(found, query, matrix, overlap, finest / 2**octave)
        overlap = overlap_outline(found, query, matrix)
        if overlap is None or not len(cells.areas) or (not is_trusted and _is_hopeless(cells)):
            return None
    return Overlay(
        _without_needless_perspective(matrix, overlap, finest),
        overlap,
        *edge_agreement(cells),
        area(overlap) / area(found.outline),
        area(project(matrix, overlap)) / area(query.outline),
    )


def refine_locally(
    found: Pyramid, query: Pyramid, matrix: np.ndarray, part: np.ndarray, resolution: float
) -> np.ndarray:
    """The map for one convex (N, 2) part of the found image. On bent paper, each part has its own."""
    refined = matrix
    for level in (resolution / 2, resolution):
        refined = _refine_at(found, query, refined, part, level, LOCAL_DAMPING)[0]
        if not is_plausible(refined, part):
            return matrix
    return refined


def overlap_outline(found: Pyramid, query: Pyramid, matrix: np.ndarray) -> np.ndarray | None:
    """The convex (N, 2) part of the found image that lands on the query's content, if any."""
    outline = part_inside(found.outline, matrix, query.outline)
    return outline if area(outline) > 1 and is_plausible(matrix, outline) else None


def _is_hopeless(cells: Cells) -> bool:
    """Too few cells correlate for a finer level to save the map. A fine pattern shows nothing yet, and may go on."""
    moments = cells.covariances
    is_textured = moments[:, A, A] > 4 * NOISE_VARIANCE
    correlates = moments[:, A, B] > HOPEFUL_CORRELATION * np.sqrt(moments[:, A, A] * moments[:, B, B])
    return bool((correlates & is_textured).sum() < HOPEFUL_SHARE * is_textured.sum())


def _refine_at(
    found: Pyramid, query: Pyramid, matrix: np.ndarray, overlap: np.ndarray, resolution: float, damping: float = 0
) -> tuple[np.ndarray, Cells]:
    """The better map, and the cells under it."""
    level = found.level(resolution)
    query_level = query.level(level.from_full_size[0, 0] / local_zoom(matrix, overlap))
    outline = project(level.from_full_size, overlap)
    left, top = np.maximum(outline.min(0), 0).astype(int)
    right, bottom = outline.max(0).astype(int) + 2
    window = np.ascontiguousarray(level.pixels[top:bottom, left:right])
    to_window = shifting(-left, -top) @ level.from_full_size
    warp = query_level.from_full_size @ matrix @ np.linalg.inv(to_window)
    side = max(MIN_CELL_SIDE, round(math.sqrt(area(outline)) / CELLS_ACROSS))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for _ in range(MAX_STEPS):
        warped = cv2.warpPerspective(query_level.pixels, warp, window.shape[::-1], flags=flags, borderValue=math.nan)
        cells = measure_cells(window, warped, side)
        normal, gradient = _normal_equations(cells, max(window.shape))
        step = np.linalg.solve(normal + damping * normal.diagonal().max() * np.eye(len(normal)), gradient)
        warp = warp @ _undoing(step, max(window.shape))
        if np.abs(step).max() < SETTLED_PIXELS:
            break
    return np.linalg.inv(query_level.from_full_size) @ warp @ to_window, cells


@kernel
def _normal_equations(cells: Cells, extent: int) -> tuple[np.ndarray, np.ndarray]:
    """For the eight parameters of a small homography, in pixels.

    Every cell has its own gain and noise, so that a stamp, a glare or a covered part has little say.
    """
    normal, gradient = np.diag(np.array([1.0, 1, 1, 1, 1, 1, 4, 4])), np.zeros(8)
    along_x, along_y = np.zeros(8), np.zeros(8)
    for cell in range(len(cells.areas)):
        moments = cells.covariances[cell]
        variance_a, variance_b = moments[A, A] + NOISE_VARIANCE, moments[B, B] + NOISE_VARIANCE
        correlation = moments[A, B] / np.sqrt(variance_a * variance_b)
        if correlation <= 0:
            continue
        gain = np.sqrt(variance_b / variance_a)
        weight = cells.areas[cell] * correlation**4 / (variance_a * (1.02 - correlation))
        error_x, error_y = moments[AX, B] / gain - moments[AX, A], moments[AY, B] / gain - moments[AY, A]
        x, y = 2 * cells.centres[cell, 0] / extent - 1, 2 * cells.centres[cell, 1] / extent - 1
        along_x[0], along_x[1], along_x[2], along_x[6], along_x[7] = x, y, 1, -x * x, -x * y
        along_y[3], along_y[4], along_y[5], along_y[6], along_y[7] = x, y, 1, -x * y, -y * y
        for i in range(8):
            gradient[i] += weight * (along_x[i] * error_x + along_y[i] * error_y)
            with_x = weight * (along_x[i] * moments[AX, AX] + along_y[i] * moments[AX, AY])
            with_y = weight * (along_x[i] * moments[AX, AY] + along_y[i] * moments[AY, AY])
            for j in range(8):
                normal[i, j] += with_x * along_x[j] + with_y * along_y[j]
    return normal, gradient


def _undoing(step: np.ndarray, extent: int) -> np.ndarray:
    half = extent / 2
    to_unit = np.array([[1 / half, 0, -1], [0, 1 / half, -1], [0, 0, 1]])
    return np.linalg.solve((np.eye(3) + np.append(step, 0).reshape(3, 3) / half) @ to_unit, to_unit)


def _without_needless_perspective(matrix: np.ndarray, overlap: np.ndarray, resolution: float) -> np.ndarray:
    """Perspective that is only noise within a crop would throw the rest of the picture far off."""
    points = np.vstack([overlap, overlap.mean(0)])
    targets = project(matrix, points)
    rows = np.linalg.lstsq(np.column_stack([points, np.ones(len(points))]), targets)[0].T
    affine = np.vstack([rows, [0, 0, 1]])
    error = np.abs(project(affine, points) - targets).max() * resolution / local_zoom(matrix, overlap)
    return affine if error < NEGLIGIBLE_PERSPECTIVE_PIXELS else matrix

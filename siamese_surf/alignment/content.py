"""The part of a canvas that holds the picture, without the plain margins that turning or scanning leaves."""

import cv2
import numpy as np

from siamese_surf.alignment.polygons import area
from siamese_surf.alignment.transform import corners, project, resizing, size_of
from siamese_surf.images import Picture, shrink

SIDE = 160
COLOUR_TOLERANCE = 9
NOISE_TOLERANCES = 4
BLACK = 16
MIN_SHARE = 0.2
MIN_INNER_SHARE = 0.25
MAX_SHARE = 0.985
PLAIN_RIM_SHARE = 0.6
RIM_WIDTH = 3


def content_outline(picture: Picture) -> np.ndarray | None:
    """The convex (N, 2) outline of the content, at full size. None where there are no margins."""
    small = shrink(picture.pixels, SIDE)
    if min(small.shape[:2]) < 4 * RIM_WIDTH:
        return None
    outline = _inside_fill(small)
    # A picture that was warped on black and then laid on another colour has two margins.
    inner = _inside_black(small, corners(size_of(small)) if outline is None else outline)
    outline = outline if inner is None else inner
    if outline is None or area(outline) > MAX_SHARE * small.shape[0] * small.shape[1]:
        return None
    return project(resizing(size_of(small), picture.size), outline)


def _inside_fill(small: np.ndarray) -> np.ndarray | None:
    corner_colours = small[[0, 0, -1, -1], [0, -1, 0, -1]]
    fill = np.median(corner_colours, axis=0)
    if (np.abs(corner_colours - fill).max(1) <= 2 * COLOUR_TOLERANCE).sum() < 3:
        return None
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    plain = rim[np.abs(rim - fill).max(1) <= 2 * COLOUR_TOLERANCE]
    fill = np.median(plain, axis=0)
    tolerance = COLOUR_TOLERANCE + NOISE_TOLERANCES * np.median(np.abs(plain - fill))
    outline = _hull(cv2.inRange(small, fill - tolerance, fill + tolerance) == 0)
    # A small mark on a blank page is no picture with margins: the blank belongs to it.
    is_large = area(outline) > (MIN_SHARE / 2 if fill.max() < BLACK else MIN_SHARE) * small.shape[0] * small.shape[1]
    return outline if is_large else None


def _inside_black(small: np.ndarray, outline: np.ndarray) -> np.ndarray | None:
    polygon = np.rint(outline).astype(np.int32)
    inside = cv2.fillConvexPoly(np.zeros(small.shape[:2], np.uint8), polygon, 1)
    cv2.polylines(inside, [polygon], True, 0, 2 * RIM_WIDTH - 1)
    rim = (cv2.polylines(np.zeros_like(inside), [polygon], True, 1, 2 * RIM_WIDTH + 3) > 0) & (inside > 0)
    is_black = cv2.inRange(small, np.zeros(3), np.full(3, float(BLACK))) > 0
    if is_black[rim].sum() <= PLAIN_RIM_SHARE * rim.sum():
        return None
    inner = _hull((inside > 0) & ~is_black)
    return inner if area(inner) > MIN_INNER_SHARE * area(outline) else None


def _hull(mask: np.ndarray) -> np.ndarray:
    """Around the marked pixels, specks apart."""
    marks = mask.astype(np.uint8)
    marks &= cv2.boxFilter(marks, -1, (5, 5), normalize=False) >= 7
    contours, _ = cv2.findContours(marks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.empty((0, 2))
    return cv2.approxPolyDP(cv2.convexHull(np.concatenate(contours)), 0.6, True)[:, 0].astype(float)

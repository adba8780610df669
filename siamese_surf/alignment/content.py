"""The part of a canvas that holds the picture, without the plain margins that turning or scanning leaves."""

import cv2
import numpy as np

from siamese_surf.alignment.transform import Size, project, resizing, size_of
from siamese_surf.images import shrink

SIDE = 160
COLOUR_TOLERANCE = 10
BLACK = 14
MIN_SHARE = 0.2
MAX_SHARE = 0.985


def content_outline(pixels: np.ndarray, size: Size) -> np.ndarray | None:
    """The convex (N, 2) outline of the content, in pixels of the full `size`. None where there are no margins."""
    small = shrink(pixels, SIDE)
    corner_colours = small[[0, 0, -1, -1], [0, -1, 0, -1]].astype(np.int16)
    fill = np.median(corner_colours, axis=0)
    if (np.abs(corner_colours - fill).max(1) <= COLOUR_TOLERANCE).sum() < 3:
        return None
    is_content = cv2.inRange(small, fill - COLOUR_TOLERANCE, fill + COLOUR_TOLERANCE) == 0
    outline = _hull(is_content, speck=2)
    if outline is not None and fill.max() > BLACK:
        outline = _without_black_margin(small, is_content, outline)
    if outline is None or not MIN_SHARE < cv2.contourArea(outline) / is_content.size < MAX_SHARE:
        return None
    return project(resizing(size_of(small), size), outline)


def _without_black_margin(small: np.ndarray, is_content: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """A picture that was warped on black and then laid on another colour has two margins."""
    is_black = cv2.inRange(small, np.zeros(3), np.full(3, float(BLACK))) > 0
    rim = cv2.polylines(np.zeros(is_black.shape, np.uint8), [outline.astype(np.int32)], True, 1, 5) & is_content
    if not rim.any() or is_black[rim > 0].mean() < 0.35:
        return outline
    inner = _hull(is_content & ~is_black, speck=3)
    return outline if inner is None else inner


def _hull(mask: np.ndarray, speck: int) -> np.ndarray | None:
    marks = mask.astype(np.uint8)
    # Even kernels shift an opening, so erode and dilate about opposite anchors.
    square = np.ones((speck, speck), np.uint8)
    marks = cv2.dilate(cv2.erode(marks, square, anchor=(0, 0)), square, anchor=(speck - 1, speck - 1))
    contours, _ = cv2.findContours(marks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours))[:, 0].astype(np.float32) if contours else None

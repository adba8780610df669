"""Whether one picture's colours could be another's, wherever they lie."""

import cv2
import numpy as np

SIDE = 64
SAMPLES = 8
TOLERANCE = 14.0
GAINS = np.array([0.7, 0.77, 0.85, 0.92, 1, 1.09, 1.19, 1.3], np.float32)
# A change of brightness is possible, but no change is likelier.
CHANGE_DISCOUNT = 0.85
GREY_TOLERANCE = 2.0
PHOTOCOPY_LIKENESS = 0.7


def palette(pixels: np.ndarray) -> np.ndarray:
    """(SAMPLES ** 2, 3): colours spread evenly over the picture's range of brightness, darkest first."""
    colours = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA).reshape(-1, 3).astype(np.float32)
    stride = len(colours) // SAMPLES**2
    return colours[np.argsort(colours.sum(1))[stride // 2 :: stride]]


def palette_likeness(found_pixels: np.ndarray, query: np.ndarray) -> float:
    """From 0 to 1: how much of each palette has a near colour in the other."""
    found = palette(found_pixels)
    if np.ptp(query, axis=1).mean() < GREY_TOLERANCE < np.ptp(found, axis=1).mean():
        # A grey query may be a photocopy, which says nothing about colour.
        return PHOTOCOPY_LIKENESS
    lit = np.minimum(GAINS[:, None, None] * found, 255)
    squared = (lit**2).sum(2)[:, :, None] - 2 * lit @ query.T + (query**2).sum(1)
    near = [(1 / (1 + np.maximum(squared.min(axis), 0) / TOLERANCE**2)).mean(1) for axis in (1, 2)]
    return float(((near[0] + near[1]) / 2 * np.where(GAINS == 1, 1, CHANGE_DISCOUNT)).max())

"""Whether one picture's colours could be another's, wherever they lie."""

import cv2
import numpy as np

from siamese_surf.images.picture import WHITE
from siamese_surf.support.compiled import kernel

SIDE = 64
SAMPLES = 8
TOLERANCE = 14.0
GAINS = np.array([0.7, 0.77, 0.85, 0.92, 1, 1.09, 1.19, 1.3], np.float32)
# A change of brightness is possible, but no change is likelier.
CHANGE_DISCOUNT = 0.85
GREY_TOLERANCE = 2.0
PHOTOCOPY_LIKENESS = 0.7
FARTHEST = 3.0 * WHITE**2


def palette(pixels: np.ndarray) -> np.ndarray:
    """(SAMPLES ** 2, 3): colours spread evenly over the picture's range of brightness, darkest first."""
    colours = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA).reshape(-1, 3).astype(np.float32)
    stride = len(colours) // SAMPLES**2
    return colours[np.argsort(colours @ np.ones(3, np.float32))[stride // 2 :: stride]]


def palette_likeness(found: np.ndarray, query: np.ndarray) -> float:
    """From 0 to 1: how much of each palette has a near colour in the other."""
    if np.ptp(query, axis=1).mean() < GREY_TOLERANCE < np.ptp(found, axis=1).mean():
        # A grey query may be a photocopy, which says nothing about colour.
        return PHOTOCOPY_LIKENESS
    return float((_nearness(found, query, GAINS) * np.where(GAINS == 1, 1, CHANGE_DISCOUNT)).max())


@kernel
def _nearness(found: np.ndarray, query: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """For each gain on the found colours: how near a colour of either palette has one in the other, on average."""
    nearness = np.zeros(len(gains))
    red, green, blue = query[:, 0].copy(), query[:, 1].copy(), query[:, 2].copy()
    squares = np.empty(len(query), np.float32)
    for turn, gain in enumerate(gains):
        lit = np.minimum(gain * found, np.float32(WHITE))
        to_found, to_query = np.full(len(query), FARTHEST, np.float32), np.empty(len(found), np.float32)
        for i in range(len(found)):
            for j in range(len(query)):
                r, g, b = lit[i, 0] - red[j], lit[i, 1] - green[j], lit[i, 2] - blue[j]
                squares[j] = r * r + g * g + b * b
                to_found[j] = min(to_found[j], squares[j])
            to_query[i] = squares.min()
        for nearest in (to_found, to_query):
            for squared in nearest:
                nearness[turn] += 0.5 / len(nearest) / (1 + squared / TOLERANCE**2)
    return nearness

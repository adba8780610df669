"""Real photos, and copies of them under known maps."""

from functools import cache

import cv2
import numpy as np

from siamese_surf.images import load_image
from siamese_surf.images.samples import sample_photos


@cache
def photo(name, side=400):
    path = next(path for file, path in sample_photos().items() if file.startswith(name))
    return load_image(path, side).pixels


def frame(pixels):
    height, width = pixels.shape[:2]
    return np.float32([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])


def mapped(matrix, points):
    return cv2.perspectiveTransform(np.float64(points)[None], np.float64(matrix))[0]


def warped(pixels, degrees=0, scale=1, mirrored=False, fill=0):
    """The copy, on a canvas that holds all of it, and the 3x3 map to it."""
    matrix = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, scale), [0, 0, 1]])
    matrix = matrix @ np.diag([-1 if mirrored else 1, 1, 1])
    outline = mapped(matrix, frame(pixels))
    matrix[:2, 2] = -outline.min(0)
    source = cv2.GaussianBlur(pixels, (0, 0), 0.4 / scale) if scale < 0.9 else pixels
    size = (np.ptp(outline, axis=0) + 1.5).astype(int).tolist()
    return cv2.warpPerspective(source, matrix, size, borderValue=(fill,) * 3), matrix


def corner_error(matrix, truth, pixels):
    return np.linalg.norm(mapped(matrix, frame(pixels)) - mapped(truth, frame(pixels)), axis=1).max()


def stripes(seed, side=224):
    """Bands of random widths and colours, which have no keypoints."""
    rng = np.random.default_rng(seed)
    row = np.repeat(rng.integers(0, 256, (side, 3), np.uint8), rng.integers(6, 30, side), axis=0)[:side]
    return np.tile(row, (side, 1, 1))


def checks(colours, count, side=240):
    squares = np.indices((side, side)) * count // side
    return np.uint8(colours)[squares.sum(0) % 2]

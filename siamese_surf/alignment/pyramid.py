"""A grey image at any resolution, ready to be compared with another."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from siamese_surf.alignment.transform import Size, corners, project, resizing, size_of

LEVELS_PER_OCTAVE = 4
SMOOTHING = 0.8
SUBPIXEL_BITS = 4


class Level(NamedTuple):
    pixels: np.ndarray
    """(H, W) float32, NaN outside the content."""
    from_full_size: np.ndarray
    """(3, 3)."""


class Pyramid:
    """Levels are made when first asked for."""

    def __init__(self, grey: np.ndarray, size: Size, content: np.ndarray | None = None) -> None:
        self.size = size
        self.outline = corners(size) if content is None else content
        self.resolution = max(grey.shape) / max(size)
        """Pixels that we have for each pixel of the full size."""
        self._has_margins = content is not None
        self._octaves = {0: grey}
        self._levels: dict[int, Level] = {}

    def level(self, resolution: float) -> Level:
        step = max(0, round(LEVELS_PER_OCTAVE * math.log2(self.resolution / resolution)))
        if step not in self._levels:
            self._levels[step] = self._make_level(step)
        return self._levels[step]

    def _make_level(self, step: int) -> Level:
        grey = self._resized(self._octave(step // LEVELS_PER_OCTAVE), step)
        pixels = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), SMOOTHING)
        from_full_size = resizing(self.size, size_of(grey))
        if self._has_margins:
            polygon = np.rint(project(from_full_size, self.outline) * 2**SUBPIXEL_BITS).astype(np.int32)
            inside = cv2.fillConvexPoly(np.zeros_like(grey), polygon, 1, cv2.LINE_8, SUBPIXEL_BITS)
            pixels[cv2.erode(inside, np.ones((3, 3), np.uint8)) == 0] = np.nan
        return Level(pixels, from_full_size)

    def _octave(self, octave: int) -> np.ndarray:
        if octave not in self._octaves:
            self._octaves[octave] = self._resized(self._octave(octave - 1), octave * LEVELS_PER_OCTAVE)
        return self._octaves[octave]

    def _resized(self, grey: np.ndarray, step: int) -> np.ndarray:
        width, height = (max(1, round(side / 2 ** (step / LEVELS_PER_OCTAVE))) for side in size_of(self._octaves[0]))
        return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)

"""Bring any image to the square that a network takes. Training and inference both come through here."""

from dataclasses import dataclass

import cv2
import numpy as np

from siamese_surf.images.picture import WHITE

# Decoding at this multiple of the square leaves enough pixels along the short side of a wide image.
DECODE_FACTOR = 2.5


@dataclass(frozen=True)
class Preprocessing:
    """Photos are stretched to the square. With `ink`, a digit or sign keeps its shape, light on black."""

    side: int
    ink: bool = False

    @property
    def decode_side(self) -> int:
        """The longest side worth decoding."""
        return round(DECODE_FACTOR * self.side)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 (H, W, 3) or (H, W) -> uint8 (side, side, 3)."""
        if self.ink:
            grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            square = _centre_on_black(_light_on_black(grey), self.side)
        else:
            square = _stretch(pixels, self.side)
        return square if square.ndim == 3 else cv2.cvtColor(square, cv2.COLOR_GRAY2RGB)


def _stretch(pixels: np.ndarray, side: int) -> np.ndarray:
    # Area averaging suits only shrinking, and a long thin image shrinks one way and grows the other.
    height, width = pixels.shape[:2]
    shrunk = cv2.resize(pixels, (min(width, side), min(height, side)), interpolation=cv2.INTER_AREA)
    return cv2.resize(shrunk, (side, side), interpolation=cv2.INTER_CUBIC)


def _light_on_black(grey: np.ndarray) -> np.ndarray:
    """Take the border's median for the paper, whatever its shade, and the distance from it for ink."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    paper = int(np.sort(border)[len(border) // 2])
    if paper == 0:
        return grey
    levels = np.arange(WHITE + 1)
    ink = (paper - levels) / paper if paper > WHITE / 2 else (levels - paper) / (WHITE - paper)
    return cv2.LUT(grey, np.rint(WHITE * ink.clip(0, 1)).astype(np.uint8))


def _centre_on_black(grey: np.ndarray, side: int) -> np.ndarray:
    factor = side / max(grey.shape)
    if factor < 1:
        size = [max(1, round(factor * length)) for length in grey.shape[::-1]]
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    height, width = grey.shape
    top, left = (side - height) // 2, (side - width) // 2
    square = np.zeros((side, side), np.uint8)
    square[top : top + height, left : left + width] = grey
    return square

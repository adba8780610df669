"""Pixels as the classical methods take them."""

import cv2
import numpy as np


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def resized(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To exactly (width, height)."""
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC)

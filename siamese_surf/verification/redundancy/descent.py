"""Which of two JPEGs was saved from the other. The later one may well be the larger file."""

import io

import numpy as np
from PIL import Image

from siamese_surf.verification.redundancy.layers import Layer

BLOCK, WINDOW = 8, 256
# Saving the source again leaves about a twentieth of the difference, and saving the other a third or more.
MAX_UNEXPLAINED = 0.25
CLEARLY_BETTER = 2


def is_saved_from(copy: Layer, source: Layer) -> bool:
    """Compressing the source as the copy is compressed gives the copy, and not the other way round."""
    if not (copy.quantisation and source.quantisation and copy.size == source.size):
        return False
    left, top = (max(0, side - WINDOW) // 2 // BLOCK * BLOCK for side in copy.size)
    ours, theirs = (layer.grey[top : top + WINDOW, left : left + WINDOW].astype(int) for layer in (copy, source))
    forward = np.abs(_compressed(theirs, copy.quantisation) - ours).sum()
    if forward >= MAX_UNEXPLAINED * np.abs(ours - theirs).sum():
        return False
    return bool(CLEARLY_BETTER * forward < np.abs(_compressed(ours, source.quantisation) - theirs).sum())


def _compressed(grey: np.ndarray, quantisation: list[int]) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(grey.astype(np.uint8)).save(file, "JPEG", qtables=[quantisation])
    return np.asarray(Image.open(file))

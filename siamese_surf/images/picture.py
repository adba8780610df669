"""A decoded image, and the small operations on its pixels that every part needs."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from siamese_surf.errors import ImageError

Size = tuple[int, int]
"""Width and height."""
WHITE = 255


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels` is uint8 RGB (H, W, 3), perhaps reduced. `size` is that of the upright image before any reduction."""

    pixels: np.ndarray
    size: Size

    @cached_property
    def grey(self) -> np.ndarray:
        """uint8 (H, W)."""
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)


def fitted_size(size: Size, max_side: int | None) -> Size:
    """The size in proportion whose longest side is at most `max_side`."""
    if max_side is None or max(size) <= max_side:
        return size
    factor = max_side / max(size)
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def shrink(pixels: np.ndarray, max_side: int | None) -> np.ndarray:
    """Average (H, W) or (H, W, C) pixels down to at most `max_side`. Smaller ones are returned as they are."""
    size = pixels.shape[1], pixels.shape[0]
    fitted = fitted_size(size, max_side)
    return pixels if fitted == size else cv2.resize(pixels, fitted, interpolation=cv2.INTER_AREA)


def encode_jpeg(pixels: np.ndarray, quality: int) -> bytes:
    """Compress uint8 RGB (H, W, 3) or grey (H, W) pixels."""
    stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()


def decode_jpeg(encoded: bytes, quarter_size: bool = False) -> np.ndarray:
    """uint8 RGB (H, W, 3) from the output of `encode_jpeg`. Users' files go through `load_image`."""
    mode = cv2.IMREAD_REDUCED_COLOR_4 if quarter_size else cv2.IMREAD_COLOR
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), mode)
    if pixels is None:
        raise ImageError("a stored thumbnail is damaged")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)

"""From any depth, transparency or colour profile to the 8-bit RGB that a viewer shows."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from siamese_surf.images.picture import WHITE

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

SENSOR_DEPTHS = (8, 10, 12, 14, 16)
LIGHT_ARTWORK_LEVEL = 200
"""Visible content lighter than this on average would vanish on white, so it is laid on black."""

Levels = tuple[float, float]
"""The sample values of black and of white."""


def levels_of(samples: np.ndarray) -> Levels:
    """Scanners put 10 to 14 bits in 16, so white is the top of the least depth that holds all the values."""
    if samples.dtype.kind == "f":
        samples = samples[np.isfinite(samples)]
    low, high = float(samples.min(initial=0)), float(samples.max(initial=0))
    whites = [2**bits - 1 for bits in SENSOR_DEPTHS]
    if samples.dtype.kind in "fb":
        whites.insert(0, 1)
    if low < 0 or high > whites[-1]:
        return low, high
    return 0, next(white for white in whites if high <= white)


def to_8_bits(samples: np.ndarray, levels: Levels) -> np.ndarray:
    black, white = levels
    scaled = (samples.astype(np.float32) - black) * (WHITE / (white - black))
    return np.nan_to_num(scaled, copy=False).clip(0, WHITE).round().astype(np.uint8)


def flatten(premultiplied: np.ndarray) -> np.ndarray:
    """Lay uint8 (H, W, 4) pixels, already multiplied by their alpha, on white or black. Returns (H, W, 3)."""
    colour = cv2.cvtColor(premultiplied, cv2.COLOR_RGBA2RGB)
    red, green, blue, alpha = cv2.mean(premultiplied)
    if (red + green + blue) / 3 * WHITE > LIGHT_ARTWORK_LEVEL * alpha:
        return colour
    return cv2.add(colour, cv2.cvtColor(WHITE - premultiplied[..., 3], cv2.COLOR_GRAY2RGB))


def to_srgb(pixels: np.ndarray, mode: str, profile: bytes | None) -> np.ndarray:
    """uint8 (H, W, 3) from pixels in Pillow's mode L, RGB, RGBa or CMYK, through their ICC profile if they have one."""
    if mode == "L":
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if mode == "RGBa":
        pixels, mode = flatten(pixels), "RGB"
    transform = _profile_transform(profile, mode) if isinstance(profile, bytes) else None
    if transform is None and mode == "RGB":
        return pixels
    image = Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
    return np.array(transform.apply(image) if transform else image.convert("RGB"))


@lru_cache(maxsize=16)
def _profile_transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None for sRGB itself, and for a profile that is broken or made for another mode, which viewers ignore too."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        # Without its one-pixel cache, a transform can be shared by threads.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None

"""How a picture becomes a query: saved again, edited, or photographed."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from siamese_surf.alignment.transform import corners, resizing, shifting, size_of
from siamese_surf.data.pairs.canvas import (
    Photos,
    any_colour,
    blend,
    blob,
    displaced,
    filled,
    log_uniform,
    pick,
    random_box,
    smooth_field,
    softened,
)
from siamese_surf.images import alterations
from siamese_surf.images.picture import WHITE

MAX_SIDE = 900
LEVELS = np.arange(WHITE + 1)[:, None] / WHITE


@dataclass(eq=False)
class Capture:
    pixels: np.ndarray
    matrix: np.ndarray
    """(3, 3), from the picture to the query."""
    blur: float = 0.0
    """In pixels of the query."""
    noise: float = 0.0
    contrast: float = 1.0
    recoloured: bool = False


def resaved(pixels: np.ndarray, photos: Photos, rng: Generator) -> Capture:
    """The same file, or one that was only scaled and compressed."""
    if rng.random() < 0.4:
        return Capture(pixels, np.eye(3))
    scaled = alterations.rescale(pixels, pick(rng, [1.0, log_uniform(rng, 0.4, 1.3)]))
    return Capture(alterations.compress(scaled, int(rng.integers(50, 96))), resizing(size_of(pixels), size_of(scaled)))


def edited(pixels: np.ndarray, photos: Photos, rng: Generator) -> Capture:
    zoom = pick(rng, [1.0, log_uniform(rng, 0.5, 1.5), log_uniform(rng, 80, 160) / max(pixels.shape)], [3, 4, 1.3])
    shown = pick(rng, [1.0, rng.uniform(0.15, 0.9)], [3, 2])
    ground = pick(rng, [(0, 0, 0), (WHITE,) * 3, None], [2, 2, 1])
    capture = _placed(pixels, shown, zoom, 0.25 * (rng.random() < 0.4), ground, photos, rng)
    if rng.random() < 0.25:
        capture.pixels, capture.recoloured, capture.contrast = _recoloured(capture.pixels, rng), True, 0.7
    if rng.random() < 0.4:
        gain = log_uniform(rng, 0.55, 1.6)
        offset = pick(rng, [0, 100 * (1 - gain)])
        capture.pixels = cv2.addWeighted(capture.pixels, gain, capture.pixels, 0, offset)
        capture.contrast *= min(gain, 1 / gain)
    if rng.random() < 0.05:
        capture.pixels = alterations.impulse_noise(capture.pixels, log_uniform(rng, 0.02, 0.25), rng)
        capture.pixels, capture.blur = pick(rng, [capture.pixels, cv2.medianBlur(capture.pixels, 3)]), 1.0
    blur, noise = rng.uniform(0.4, 1.4) * (rng.random() < 0.25), log_uniform(rng, 3, 28) * (rng.random() < 0.4)
    return _recorded(capture, blur, noise, pick(rng, [92, int(rng.integers(12, 80))]), rng)


def photographed(pixels: np.ndarray, photos: Photos, rng: Generator) -> Capture:
    """Bent, askew on a table, in uneven and coloured light, and out of focus."""
    size = size_of(pixels)
    bending = smooth_field(size, int(rng.integers(2, 6)), rng, 2) * max(size) * 0.004 * rng.random() ** 1.5
    shown, ground = pick(rng, [1.0, rng.uniform(0.6, 1)], [4, 1]), pick(rng, [any_colour(rng), None])
    capture = _placed(displaced(pixels, bending), shown, log_uniform(rng, 0.6, 1.3), 0.2, ground, photos, rng)
    size = size_of(capture.pixels)
    shade = (rng.uniform(0, 0.35) + rng.uniform(0, 0.2) * smooth_field(size, 3, rng)).clip(0, 0.75)
    if rng.random() < 0.3:
        shadow = blob(size, np.multiply(size, rng.random(2)), min(size) * rng.uniform(0.2, 0.5), rng)
        shade += (1 - shade) * softened(shadow, log_uniform(rng, 2, 30)) * np.float32(rng.uniform(0.15, 0.6))
    lit = blend(capture.pixels, np.zeros_like(capture.pixels), shade)
    strength = rng.random() ** 0.7
    saturation = 1 + strength * rng.uniform(-0.6, 0.4)
    lit = cv2.transform(lit, saturation * np.eye(3) + (1 - saturation) / 3 + strength * rng.normal(0, 0.04, (3, 3)))
    veil, gains = (
        strength * rng.uniform(0, 0.25),
        (log_uniform(rng, 0.55, 1.6) * 1.15 ** rng.normal(size=3)) ** strength,
    )
    tones = veil + (1 - veil) * gains * LEVELS ** (log_uniform(rng, 0.55, 1.9) ** strength)
    capture.pixels = cv2.LUT(lit, (WHITE * tones.clip(0, 1)).astype(np.uint8)[None])
    capture.contrast = float((1 - shade.mean()) * np.ptp(tones.clip(0, 1), axis=0).mean())
    if rng.random() < 0.15:
        shake = pick(rng, [(1, 3), (3, 1), (1, 5), (5, 1), (1, 7), (7, 1)])
        capture.pixels, capture.blur = cv2.blur(capture.pixels, shake), max(shake) / 4
    if rng.random() < 0.3:
        capture.pixels = cv2.addWeighted(capture.pixels, 2, alterations.blur(capture.pixels, 1.5), -1, 0)
    return _recorded(capture, log_uniform(rng, 0.4, 2), log_uniform(rng, 1, 9), int(rng.integers(45, 92)), rng)


def _placed(
    pixels: np.ndarray,
    shown: float,
    zoom: float,
    tilt: float,
    ground: tuple[float, ...] | None,
    photos: Photos,
    rng: Generator,
) -> Capture:
    """Cropped, scaled, tilted and turned, on a plain ground or, with none given, on another picture."""
    rows, columns = place = random_box(size_of(pixels), shown, rng) if shown < 1 else np.s_[0:, 0:]
    part = pixels[place]
    scaled = alterations.rescale(part, min(zoom, 0.85 * MAX_SIDE / max(part.shape)))
    frame = corners(size_of(scaled))
    degrees = pick(rng, [0, rng.uniform(-8, 8), rng.uniform(0, 360)], [1, 1, 2])
    seen = (frame - np.sign(frame) * rng.uniform(0, tilt, (4, 2)) * size_of(scaled)) * [log_uniform(rng, 0.9, 1.1), 1]
    seen = seen @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    margin = np.ptp(seen, axis=0) * rng.uniform(0.03, 0.25) * (ground is None)
    seen += margin - seen.min(0) - 0.5
    size = tuple(np.maximum(seen.max(0) + margin + 0.5, 8).round().astype(int).tolist())
    warp = cv2.getPerspectiveTransform(frame.astype(np.float32), seen.astype(np.float32))
    canvas = cv2.resize(photos(rng), size) if ground is None else filled(size, ground)
    cv2.warpPerspective(scaled, warp, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    cropping = shifting(-columns.start, -rows.start)
    return Capture(canvas, warp @ resizing(size_of(part), size_of(scaled)) @ cropping)


def _recoloured(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Grey, toned, or with other hues."""
    if rng.random() < 0.55:
        return cv2.transform(
            pixels, np.outer(pick(rng, [np.ones(3), rng.uniform(0.7, 1.1, 3)], [4, 1]), [0.3, 0.59, 0.11])
        )
    tables = np.hstack(
        [(LEVELS + rng.random()) % 1, LEVELS * rng.uniform(0.4, 1.6), LEVELS ** log_uniform(rng, 0.6, 1.6)]
    )
    changed = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL), (WHITE * tables.clip(0, 1)).astype(np.uint8)[None])
    return cv2.cvtColor(changed, cv2.COLOR_HSV2RGB_FULL)


def _recorded(capture: Capture, blur: float, noise: float, quality: int, rng: Generator) -> Capture:
    pixels = alterations.blur(capture.pixels, blur) if blur else capture.pixels
    if noise:
        start = rng.integers(len(_noise()) - pixels.size)
        grain = _noise()[start : start + pixels.size].reshape(pixels.shape)
        pixels = cv2.addWeighted(pixels, 1, grain, noise, 0, dtype=cv2.CV_8U)
    capture.pixels = alterations.compress(pixels, quality)
    # Strong compression hides about as much as a blur of a pixel.
    capture.blur, capture.noise = float(np.linalg.norm([capture.blur, blur, 12 / quality])), noise
    return capture


@cache
def _noise() -> np.ndarray:
    """Drawing fresh noise for each query would take longer than the rest of it."""
    return np.random.default_rng(0).standard_normal(16 * MAX_SIDE**2, np.float32)

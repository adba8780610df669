"""Repeating patterns and textures, and others that differ only in what makes a piece of cloth unique."""

import numpy as np
from numpy.random import Generator, default_rng

from siamese_surf.data.pairs.canvas import (
    Canvas,
    Photos,
    Scene,
    any_colour,
    displaced,
    fitted,
    ink_for,
    log_uniform,
    pick,
    random_box,
    smooth_field,
)
from siamese_surf.images.picture import WHITE, Size


def pattern(photos: Photos, differs: bool, rng: Generator) -> Scene:
    size = int(rng.uniform(200, 340)), int(rng.uniform(200, 340))
    kind = pick(rng, ["stripes", "bands", "checks", "dots", "zigzag", "motif", "grain"], [3, 1, 4, 1.5, 1, 2, 2])
    is_photographed, design, dyes = rng.random() < 0.5, rng.integers(2**32), rng.integers(2**32)

    def piece(design: np.integer | int, dyes: np.integer | int, is_photographed: bool) -> Canvas:
        pixels = _design(kind, size, photos, default_rng(design), default_rng(dyes))
        return Canvas.of(_as_cloth(pixels, rng) if is_photographed else pixels)

    original = other = piece(design, dyes, is_photographed)
    is_plain = not is_photographed and kind not in ("motif", "grain", "bands")
    if differs:
        # Another piece of one cloth has folds and grain of its own. Another drawing needs other colours or shapes.
        is_cloth = is_photographed or (is_plain and rng.random() < 0.3)
        redyed = (is_plain or is_photographed) and rng.random() < 0.6 and kind not in ("motif", "grain")
        redrawn = not redyed and (not is_cloth or rng.random() < 0.2)
        other = piece(rng.integers(2**32) if redrawn else design, rng.integers(2**32) if redyed else dyes, is_cloth)
    return Scene(original, other, is_plain, always_differs=differs)


def _design(kind: str, size: Size, photos: Photos, rng: Generator, dyes: Generator) -> np.ndarray:
    period, ground = log_uniform(rng, 8, 80), any_colour(dyes)
    if kind == "motif":
        source, side = photos(rng), round(period) + 20
        motif = fitted(source[random_box(source.shape[1::-1], rng.uniform(0.03, 0.6), rng)], (side, side))
        return np.tile(motif, (size[1] // side + 1, size[0] // side + 1, 1))[: size[1], : size[0]]
    ink = pick(dyes, [ink_for(ground, dyes), tuple(np.add(ground, dyes.uniform(60, 190, 3)) % WHITE)])
    rows, columns = np.indices(size[::-1], np.float32) / period
    turn = pick(rng, [0, np.pi / 2, np.pi / 4, rng.uniform(0, np.pi)], [4, 2, 1, 2])
    u, v = (columns * np.cos(angle) + rows * np.sin(angle) + rng.random() for angle in (turn, turn + np.pi / 2))
    duty = rng.uniform(0.1, 0.5)
    if kind == "bands":
        colours = dyes.uniform(0, WHITE, (rng.integers(3, 40), 3)).astype(np.uint8)
        return colours[rng.integers(len(colours), size=256)[(u * 2).astype(int) % 256]]
    if kind == "grain":
        knots = int(log_uniform(rng, 5, 60))
        field = smooth_field(size, knots, rng) + rng.uniform(0.2, 0.8) * smooth_field(size, 2 * knots, rng)
        opacity = pick(rng, [0.5 + field / 4, 0.5 + 3 * field, 3 * np.abs(field), 0.5 + np.sin(6 * u + 2 * field) / 2])
    else:
        across, along = np.abs(u % 1 - 0.5), np.abs(v % 1 - 0.5)
        # How far inside its shape each pixel lies, in periods.
        depths = {
            "stripes": [duty / 2 - across],
            "checks": [(across - 0.25) * np.sign(along - 0.25), duty / 4 - np.minimum(across, along)],
            "dots": [0.1 + 0.7 * duty - np.hypot(across, along)],
            "zigzag": [duty / 2 - np.abs((u + along) % 1 - 0.5)],
        }
        opacity = 0.5 + period * pick(rng, depths[kind])
    return (ground + opacity.clip(0, 1)[..., None] * np.subtract(ink, ground)).astype(np.uint8)


def _as_cloth(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Draped, unevenly lit, and with a grain."""
    size = pixels.shape[1::-1]
    draped = displaced(pixels, smooth_field(size, int(rng.integers(2, 9)), rng, 2) * log_uniform(rng, 0.3, 8))
    light = 0.9 + smooth_field(size, int(rng.integers(2, 8)), rng) * rng.uniform(0.02, 0.2)
    grain = smooth_field(size, int(rng.integers(20, 60)), rng) * log_uniform(rng, 2, 20)
    return (draped * light[..., None] + grain[..., None]).clip(0, WHITE).astype(np.uint8)

"""Photos and posters, and the pictures that get mistaken for them: second shots, and others with the same trimmings."""

import cv2
import numpy as np
from numpy.random import Generator

from siamese_surf.data.pairs import overlays
from siamese_surf.data.pairs.canvas import (
    Canvas,
    Photos,
    Scene,
    any_colour,
    blend,
    blob,
    displaced,
    filled,
    fitted,
    log_uniform,
    pick,
    random_box,
    smooth_field,
    softened,
)
from siamese_surf.data.pairs.lettering import Style, words, write
from siamese_surf.images.picture import WHITE, Size


def photo(photos: Photos, differs: bool, rng: Generator) -> Scene:
    length = log_uniform(rng, 220, 520)
    size = round(length), round(length * log_uniform(rng, 0.5, 1))
    size = size[::-1] if rng.random() < 0.35 else size
    look = rng.integers(2**32)
    original = _picture(size, photos, look, rng)
    other = original
    if differs:
        kind = pick(rng, ["moved", "restaged", "captioned", "mounted", "unrelated"], [7, 7, 1.2, 5, 3])
        other = original.copy()
        if kind == "moved":
            other.pixels = _second_shot(original.pixels, rng)
        elif kind == "restaged":
            original.pixels, other.pixels = _restaged(original.pixels, photos, rng)
        elif kind == "captioned":
            _caption_differently(original, other, rng)
        elif kind == "mounted":
            original, other = _mounted(size, photos, rng)
        else:
            other = _picture(size, photos, look, rng)
    if rng.random() < (0.9 if differs and kind in ("mounted", "unrelated") else 0.1):
        layer = _trimming(size, photos, rng)
        for canvas in {original, other}:
            canvas.pixels = blend(canvas.pixels, *layer)
    return Scene(original, other)


def _picture(size: Size, photos: Photos, look: np.integer | int, rng: Generator) -> Canvas:
    """`look` seeds the treatment, which two unrelated pictures may share."""
    pixels, treatment = fitted(photos(rng), size), np.random.default_rng(look)
    if rng.random() < 0.15:  # Training photos are small, and several together have a large one's wealth of detail.
        pixels = np.vstack([np.hstack([fitted(photos(rng), size) for _ in range(2)]) for _ in range(2)])
        pixels = fitted(pixels[random_box(pixels.shape[1::-1], rng.uniform(0.4, 1), rng)], size)
    kind = pick(
        treatment, ["as is", "poster", "on a ground", "cut out", "outlines", "flat art"], [12, 5, 1.5, 1, 0.5, 2.5]
    )
    ground = filled(size, pick(treatment, [(WHITE,) * 3, any_colour(treatment)], [3, 1]))
    if kind == "on a ground":
        place = random_box(size, treatment.uniform(0.3, 0.8), treatment)
        ground[place] = fitted(pixels, ground[place].shape[1::-1])
        pixels = ground
    elif kind == "cut out":
        pixels = blend(ground, pixels, blob(size, np.divide(size, 2), 0.38 * min(size), rng))
    elif kind == "outlines":
        edges = cv2.morphologyEx(softened(pixels[..., 1], 1), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        pixels = blend(ground, ~ground, (edges / np.float32(6) - 1).clip(0, 1))
    elif kind == "flat art":
        pixels = _flat_art(size, rng)
    canvas = Canvas.of(pixels)
    if kind == "poster":
        shade = (0.5 + smooth_field(size, 2, rng)).clip(0, 1) * np.float32(rng.random())
        canvas.pixels = blend(pixels, filled(size, any_colour(rng)), shade)
        for _ in range(rng.integers(1, 7)):
            style = Style.random(max(6, size[0] * log_uniform(rng, 0.02, 0.16)), any_colour(rng), rng)
            text = words(max(1, round(size[0] / (4 * style.size) * rng.uniform(0.3, 1))), rng)
            write(canvas, text, style, size[0] / 2, 0.95 * size[1] * rng.beta(0.6, 0.6), 0.5)
    return canvas


def _flat_art(size: Size, rng: Generator) -> np.ndarray:
    """Strong colours with hard edges, which compression treats worse than any photo."""
    pixels, reach = filled(size, any_colour(rng)), max(size) * log_uniform(rng, 0.025, 0.12)
    for _ in range(rng.integers(20, 160)):
        outline = np.multiply(size, rng.random(2)) + rng.normal(0, reach, (rng.integers(3, 7), 2))
        cv2.fillConvexPoly(pixels, cv2.convexHull(outline.astype(np.int32)), any_colour(rng), cv2.LINE_AA)
    return pixels


def _mounted(size: Size, photos: Photos, rng: Generator) -> list[Canvas]:
    """Two pictures in the same place on one plain ground, as in a catalogue."""
    extent = (np.multiply(size, rng.uniform(0.45, 0.85)) * rng.uniform(0.9, 1.1, 2)).astype(int)
    left, top = ((size - extent) * rng.beta(6, 6, 2)).astype(int)
    ground = pick(rng, [(WHITE,) * 3, any_colour(rng)], [3, 1])
    pages = [Canvas.blank(size, ground) for _ in range(2)]
    for page in pages:
        page.pixels[top : top + extent[1], left : left + extent[0]] = fitted(photos(rng), tuple(extent.tolist()))
    return pages


def _second_shot(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Subjects have moved, or near things have shifted against far ones."""
    size = pixels.shape[1::-1]
    flow = np.zeros((*pixels.shape[:2], 2), np.float32)
    for _ in range(rng.integers(1, 4)):
        radius = min(size) * log_uniform(rng, 0.09, 0.5)
        subject = softened(
            blob(size, np.multiply(size, rng.uniform(0.2, 0.8, 2)), radius, rng), radius * rng.random() ** 3 / 2
        )
        heading = rng.uniform(0, 2 * np.pi)
        motion = [np.cos(heading), np.sin(heading)] + rng.uniform(0, 0.7) * smooth_field(size, 6, rng, 2)
        flow += subject[..., None] * motion * max(size) * log_uniform(rng, 0.016, 0.12)
    return displaced(pixels, flow)


def _restaged(stage: np.ndarray, photos: Photos, rng: Generator) -> list[np.ndarray]:
    """Two shots of one background, in which the same subjects have turned, walked on, entered or left."""
    size, shots = stage.shape[1::-1], [stage, stage]
    for _ in range(rng.integers(1, 4)):
        cloned = np.roll(stage[:, :: pick(rng, [1, -1])], rng.integers(15, 120, 2), (0, 1))
        looks = pick(rng, [fitted(photos(rng), size), cloned])
        if rng.random() < 0.3:  # People and animals have the colours of a hand that holds the picture.
            looks = cv2.addWeighted(looks, 0.4, filled(size, tuple(overlays.SKIN * rng.uniform(70, 250))), 0.6, 0)
        centre, radius = np.multiply(size, rng.uniform(0.1, 0.9, 2)), min(size) * log_uniform(rng, 0.08, 0.45)
        limbs = [
            blob(size, centre + rng.normal(0, 0.6 * radius, 2), radius * rng.uniform(0.3, 0.8), rng) for _ in range(3)
        ]
        figure = softened(np.maximum.reduce(limbs), pick(rng, [0, 1, rng.uniform(1, 10)]))
        shots[0] = blend(shots[0], looks, figure)
        if rng.random() < 0.75:
            stride = log_uniform(rng, 0.1, 1)
            motion = cv2.getRotationMatrix2D(
                centre.tolist(), rng.normal(0, 25) * stride, 1.25 ** (rng.normal() * stride)
            )
            motion[:, 2] += rng.normal(0, 0.15, 2) * stride * max(size)
            moved = cv2.warpAffine(looks, motion, size, borderMode=cv2.BORDER_REFLECT)
            shots[1] = blend(shots[1], moved, cv2.warpAffine(figure, motion, size))
    return shots[:: pick(rng, [1, -1])]


def _caption_differently(first: Canvas, second: Canvas, rng: Generator) -> None:
    width, height = first.size
    for y in rng.permutation([0.03, 0.82])[: rng.integers(1, 3)]:
        style = Style.random(height * rng.uniform(0.05, 0.13), pick(rng, [(WHITE,) * 3, any_colour(rng)]), rng)
        for canvas in first, second:
            write(canvas, words(int(rng.integers(2, 4)), rng), style, width / 2, y * height, 0.5)


def _trimming(size: Size, photos: Photos, rng: Generator) -> overlays.Layer:
    """What a whole series of pictures may share."""
    if rng.random() < 0.25:
        return overlays.inset(size, photos, rng, rng.uniform(0.04, 0.25))
    return pick(rng, [overlays.logo, overlays.border, overlays.caption, overlays.watermark], [1, 3, 2, 2])(
        size, photos, rng
    )

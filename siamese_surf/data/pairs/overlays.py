"""Things that lie over a picture. Each gives uint8 (H, W, 3) colours and a float32 (H, W) opacity."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from siamese_surf.data.pairs.canvas import (
    Canvas,
    Photos,
    any_colour,
    blend,
    blob,
    filled,
    fitted,
    ink_for,
    log_uniform,
    pick,
    random_box,
    smooth_field,
    softened,
)
from siamese_surf.data.pairs.lettering import Style, words, write
from siamese_surf.images.picture import WHITE, Size

Layer = tuple[np.ndarray, np.ndarray]
Overlay = Callable[[Size, Photos, Generator], Layer]

BLACK_INK, WHITE_INK = (0, 0, 0), (WHITE, WHITE, WHITE)
SKIN = np.array([1, 0.76, 0.63])


def inset(size: Size, photos: Photos, rng: Generator, share: float | None = None) -> Layer:
    """Another picture, in an upright rectangle."""
    colours, opacity = filled(size, BLACK_INK), _clear(size)
    place = random_box(size, share or pick(rng, [rng.uniform(0.03, 0.35), rng.uniform(0.35, 0.52)]), rng)
    colours[place], opacity[place] = fitted(photos(rng), opacity[place].shape[::-1]), 1
    return colours, opacity


def logo(size: Size, photos: Photos, rng: Generator) -> Layer:
    """An opaque badge or sticker, mostly with a word on it."""
    ground, opacity = pick(rng, [any_colour(rng), tuple(rng.uniform(0, 190, 3))], [1, 2]), _clear(size)
    rows, columns = place = random_box(size, log_uniform(rng, 0.02, 0.25), rng)
    extent, centre = opacity[place].shape[::-1], ((columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2)
    if rng.random() < 0.8:
        opacity[place] = 1
    else:
        cv2.ellipse(opacity, (centre, extent, 0), (1,), cv2.FILLED)
    badge = Canvas.blank(size, ground)
    if rng.random() < 0.85:
        style = Style.random(max(6, min(extent) * rng.uniform(0.25, 0.5)), ink_for(ground, rng), rng)
        text = pick(rng, [words(1, rng), words(1, rng).upper()[: max(1, round(1.4 * extent[0] / style.size))]])
        write(badge, text, style, centre[0], centre[1] - 0.6 * style.size, 0.5)
    if rng.random() < 0.25:
        cv2.ellipse(badge.pixels, (centre, (0.9 * extent[0], 0.85 * extent[1]), 0), ink_for(ground, rng), 2)
    return badge.pixels, opacity


def rubber_stamp(size: Size, photos: Photos, rng: Generator) -> Layer:
    """Coloured letters in a frame, askew, through which the picture shows."""
    marks, style = Canvas.blank(size, BLACK_INK), Style.random(min(size) * rng.uniform(0.06, 0.18), WHITE_INK, rng)
    x, y = np.multiply(size, rng.uniform(0.25, 0.75, 2))
    write(marks, words(1, rng).upper(), style, x, y - 0.6 * style.size, 0.5)
    frame = cv2.boxPoints(((x, y), (5.5 * style.size, rng.uniform(1.6, 3) * style.size), 0))
    cv2.polylines(marks.pixels, [frame.astype(np.int32)], True, WHITE_INK, max(1, round(style.size / 10)))
    ink = np.array(pick(rng, [(200, 30, 40), (40, 50, 170), (110, 40, 150), (20, 130, 60)])) + rng.uniform(-20, 40, 3)
    return filled(size, tuple(ink)), _turned(marks, (x, y), rng.uniform(-45, 45)) * np.float32(rng.uniform(0.6, 1))


def caption(size: Size, photos: Photos, rng: Generator) -> Layer:
    """Lines at the top or the bottom, on a band or with an outline."""
    width, height = size
    band, on_band = round(height * rng.uniform(0.08, 0.28)), rng.random() < 0.5
    top, ground, rows = pick(rng, [0, height - band], [1, 3]), any_colour(rng), int(rng.integers(1, 4))
    style = Style.random(max(7, 0.75 * band / rows), ink_for(ground, rng) if on_band else WHITE_INK, rng)
    canvas = Canvas.blank(size, ground if on_band else BLACK_INK)
    for row in range(rows):
        text = words(max(1, round(width / (3.5 * style.size) * rng.uniform(0.4, 1))), rng)
        write(canvas, text, style, width / 2, top + row * band / rows, 0.5)
    if on_band:
        opacity = _clear(size)
        opacity[top : top + band] = pick(rng, [1, rng.uniform(0.6, 1)])
        return canvas.pixels, opacity
    opacity = cv2.dilate(canvas.pixels[..., 0], np.ones((pick(rng, [1, 3, 5]),) * 2, np.uint8)) / np.float32(WHITE)
    return cv2.multiply(canvas.pixels, filled(size, pick(rng, [WHITE_INK, any_colour(rng)])), scale=1 / WHITE), opacity


def watermark(size: Size, photos: Photos, rng: Generator) -> Layer:
    marks, style = Canvas.blank(size, BLACK_INK), Style.random(min(size) * rng.uniform(0.07, 0.2), WHITE_INK, rng)
    text = words(int(rng.integers(1, 7)), rng)
    for y in np.arange(size[1] * rng.uniform(0, 0.5), size[1], style.size * rng.uniform(2, 7)):
        write(marks, text, style, size[0] / 2, y, 0.5)
    opacity = _turned(marks, (size[0] / 2, size[1] / 2), pick(rng, [0, rng.uniform(-45, 45)]))
    return filled(size, pick(rng, [WHITE_INK, any_colour(rng)])), opacity * np.float32(rng.uniform(0.2, 0.7))


def border(size: Size, photos: Photos, rng: Generator) -> Layer:
    margin, opacity = max(2, round(min(size) * rng.uniform(0.02, 0.13))), 1 - _clear(size)
    opacity[margin:-margin, margin:-margin] = 0
    return pick(rng, [fitted(photos(rng), size), filled(size, any_colour(rng))], [2, 1]), opacity


def hand(size: Size, photos: Photos, rng: Generator) -> Layer:
    """Fingers that reach in from an edge."""
    opacity, heading = _clear(size), rng.uniform(0, 2 * np.pi)
    outward = np.array([np.cos(heading), np.sin(heading)])
    root, thickness = (
        np.multiply(size, 0.5 + 0.55 * outward / np.abs(outward).max()),
        min(size) * rng.uniform(0.08, 0.22),
    )
    for finger in range(pick(rng, [1, 2, 4], [3, 1, 1])):
        start = root + 1.05 * finger * thickness * outward[::-1] * [1, -1]
        tip = start + (rng.uniform(-0.5, 0.5, 2) - outward) * min(size) * rng.uniform(0.2, 0.7)
        cv2.line(opacity, start.astype(int).tolist(), tip.astype(int).tolist(), (1,), max(1, round(thickness)))
    shading = 0.45 + 0.55 * softened(opacity, thickness / 4) + rng.uniform(0.03, 0.14) * smooth_field(size, 16, rng)
    skin = filled(size, tuple(SKIN * rng.uniform(90, 250) * rng.uniform(0.9, 1.1, 3)))
    return blend(np.zeros_like(skin), skin, shading.clip(0, 1)), softened(opacity, rng.uniform(0, 2))


def scribble(size: Size, photos: Photos | None, rng: Generator) -> Layer:
    """A pen's stroke or, if thick and long, a cable."""
    reach = log_uniform(rng, 0.04, 0.6)
    knots = (rng.random(2) + reach * rng.standard_normal((int(rng.integers(3, 9)), 1, 2))) * size
    path = cv2.resize(knots, (1, 80), interpolation=cv2.INTER_CUBIC).astype(np.int32)
    thickness = max(1, round(min(size) * reach * rng.uniform(0.01, 0.07)))
    marks = cv2.polylines(np.zeros(size[::-1], np.uint8), [path], False, (WHITE,), thickness, cv2.LINE_AA)
    return filled(size, pick(rng, [(20, 20, 25), (30, 40, 150), any_colour(rng)])), marks / np.float32(WHITE)


def glare(size: Size, photos: Photos, rng: Generator) -> Layer:
    """A lamp's reflection with its halo, streaks on crinkled foil, or the room mirrored in a glossy cover."""
    spot = blob(size, np.multiply(size, rng.uniform(0.05, 0.95, 2)), min(size) * log_uniform(rng, 0.06, 0.4), rng)
    if rng.random() < 0.5:  # A strip light.
        extent = max(size) * rng.uniform(0.5, 2), min(size) * rng.uniform(0.05, 0.3)
        band = np.multiply(size, rng.uniform(0.1, 0.9, 2)).tolist(), extent, rng.uniform(0, 180)
        spot = cv2.ellipse(_clear(size), band, (1,), cv2.FILLED)
    halo, tint = (
        softened(spot, min(size) * rng.uniform(0.03, 0.15)),
        tuple(WHITE - rng.uniform(0, 40, 3) * rng.random()),
    )
    kind = rng.integers(3)
    if kind == 0:
        opacity = softened(spot, log_uniform(rng, 1, 12)) * rng.uniform(0.3, 1.2) + halo * rng.uniform(0.3, 1.5)
    elif kind == 1:
        ripples = smooth_field(size, int(rng.integers(4, 16)), rng) + 0.2 * smooth_field(size, 50, rng)
        opacity = (1 - np.abs(ripples) / rng.uniform(0.1, 0.7)).clip(0) * halo * rng.uniform(1, 4) + 0.3 * halo
    else:
        room = softened(fitted(photos(rng), size)[..., 1] / np.float32(WHITE), rng.uniform(0, 4))
        opacity = room**2 * (halo + rng.uniform(0, 0.6)) * rng.uniform(0.2, 0.7)
    opacity *= 1 + rng.uniform(0, 0.3) * smooth_field(size, int(rng.integers(6, 40)), rng)
    return filled(size, tint), opacity.clip(0, 1).astype(np.float32)


def _clear(size: Size) -> np.ndarray:
    return np.zeros(size[::-1], np.float32)


def _turned(marks: Canvas, centre: tuple[float, float], degrees: float) -> np.ndarray:
    return cv2.warpAffine(marks.pixels[..., 0], cv2.getRotationMatrix2D(centre, degrees, 1), marks.size) / np.float32(
        WHITE
    )

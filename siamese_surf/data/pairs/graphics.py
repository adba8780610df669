"""Charts, icons, line art, star fields and smooth images, each with another from the same series."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from siamese_surf.data.pairs.canvas import (
    Canvas,
    Colour,
    Photos,
    Scene,
    any_colour,
    ink_for,
    log_uniform,
    pick,
    smooth_field,
)
from siamese_surf.data.pairs.lettering import Style, words, write
from siamese_surf.images.picture import WHITE

FONT_SIZE_PER_STROKE = 18

Series = Callable[[Generator, Generator], Canvas]
"""Draws one member, from the generator that the series shares and the member's own."""


def graphic(photos: Photos, differs: bool, rng: Generator) -> Scene:
    draw = pick(rng, [_chart, _icon, _line_art, _stars, _smooth, _featureless], [12, 2.5, 2.5, 0.7, 1.2, 0.8])
    shared = rng.integers(2**32)
    original = draw(default_rng(shared), rng)
    other = draw(default_rng(shared), rng) if differs else original
    return Scene(original, other, is_plain=draw is _smooth, always_differs=draw is _featureless)


def _chart(shared: Generator, own: Generator) -> Canvas:
    paper = pick(shared, [(WHITE,) * 3, any_colour(shared)], [4, 1])
    width, height = size = int(shared.uniform(400, 880)), int(shared.uniform(300, 560))
    canvas, label = Canvas.blank(size, paper), Style.random(shared.uniform(9, 16), ink_for(paper, shared), shared)
    left, top, right, bottom = (np.array([0.13, 0.12, 0.92, 0.87]) * [*size, *size]).astype(int).tolist()
    grid = tuple(np.add(paper, np.subtract(label.ink, paper) * pick(shared, [0, 0.15, 0.35])))
    for share in np.linspace(0, 1, shared.integers(4, 10)):
        x, y = round(left + share * (right - left)), round(top + share * (bottom - top))
        cv2.line(canvas.pixels, (x, top), (x, bottom), grid)
        cv2.line(canvas.pixels, (left, y), (right, y), grid)
        write(canvas, str(shared.integers(100)), label, left - 6, y - 0.6 * label.size, 1)
        write(canvas, str(shared.integers(100)), label, x, bottom + 5, 0.5)
    cv2.rectangle(canvas.pixels, (left, top), (right, bottom), label.ink)
    write(canvas, words(3, shared), label, width / 2, 0.04 * height, 0.5)
    kind = pick(shared, [_bars, _curve, _dots], [2, 5, 1.5])
    kind, series = pick(own, [kind, _bars, _curve], [8, 1, 1]), pick(shared, [1, 2, 3], [4, 1, 1])
    for seed in shared.integers(2**32, size=series + (own.random() < 0.08)):
        style = default_rng(seed)
        colour = tuple(np.add(ink_for(paper, style), 3 * style.uniform(0, WHITE, 3)) / 4)
        count = int(style.integers(4, 14)) * (1 if kind is _bars else int(style.integers(2, 12)))
        values = _values(count, kind is _curve, style, own)
        along = left + (right - left) * (np.arange(count) + 0.5) / count
        kind(canvas, np.column_stack([along, bottom - values * (bottom - top)]).astype(np.int32), bottom, colour, style)
    return canvas


def _values(count: int, is_running: bool, shared: Generator, own: Generator) -> np.ndarray:
    """From 0 to 1: the series' common course, and this member's departures from it."""
    common = shared.normal(0, pick(shared, [0, 0.3]), count) if is_running else shared.uniform(-0.4, 0.45, count)
    news = own.normal(0, own.uniform(0.06, 0.5), count) * (own.random(count) < own.uniform(0.5, 1.3))
    return (0.5 + (np.cumsum(common + news) / count**0.5 if is_running else common + news)).clip(0.02, 0.98)


def _bars(canvas: Canvas, points: np.ndarray, floor: int, colour: Colour, rng: Generator) -> None:
    reach = round((points[1, 0] - points[0, 0]) * rng.uniform(0.15, 0.45))
    for x, y in points.tolist():
        cv2.rectangle(canvas.pixels, (x - reach, y), (x + reach, floor), colour, cv2.FILLED)


def _curve(canvas: Canvas, points: np.ndarray, floor: int, colour: Colour, rng: Generator) -> None:
    _stroke(canvas, points, colour, pick(rng, [1, 2, 3], [4, 4, 1]))


def _dots(canvas: Canvas, points: np.ndarray, floor: int, colour: Colour, rng: Generator) -> None:
    radius = int(rng.integers(2, 6))
    for point in points:
        _stroke(canvas, np.stack([point, point]), colour, 2 * radius)


def _stroke(canvas: Canvas, path: np.ndarray, colour: Colour, thickness: int) -> None:
    """A thin line needs as close a look as print whose letters have such strokes."""
    cv2.polylines(canvas.pixels, [path], False, colour, thickness, cv2.LINE_AA)
    size = min(FONT_SIZE_PER_STROKE * thickness, WHITE)
    cv2.polylines(canvas.font_sizes, [path], False, (size,), FONT_SIZE_PER_STROKE + thickness)


def _icon(shared: Generator, own: Generator) -> Canvas:
    side, ground = round(log_uniform(shared, 48, 300)), any_colour(shared)
    canvas = Canvas.blank((side, side), pick(shared, [(WHITE,) * 3, any_colour(shared)]))
    rounding = round(side * shared.uniform(0.05, 0.4))
    near, far = round(0.05 * side) + rounding, round(0.95 * side) - rounding
    for thickness in (2 * rounding, cv2.FILLED):
        cv2.rectangle(canvas.pixels, (near, near), (far, far), ground, thickness, cv2.LINE_AA)
    style = Style.random(side * shared.uniform(0.35, 0.75), ink_for(ground, shared), shared)
    write(canvas, words(1, own)[: shared.integers(1, 3)], style, side / 2, side / 2 - 0.6 * style.size, 0.5)
    return canvas


def _line_art(shared: Generator, own: Generator) -> Canvas:
    side, paper = int(shared.uniform(200, 550)), pick(shared, [(WHITE,) * 3, any_colour(shared)])
    canvas, ink, thickness = Canvas.blank((side, side), paper), ink_for(paper, shared), int(shared.integers(1, 6))
    for rng in [shared] * shared.integers(3, 12) + [own] * own.integers(1, 4):
        knots = (rng.uniform(0.2, 0.8, 2) + rng.normal(0, 0.1, (4, 1, 2))) * side
        path = cv2.resize(knots, (1, pick(rng, [4, 40])), interpolation=cv2.INTER_CUBIC).astype(np.int32)
        _stroke(canvas, path, ink, thickness)
    return canvas


def _stars(shared: Generator, own: Generator) -> Canvas:
    sky, count = np.zeros((400, 560), np.float32), shared.integers(40, 500)
    sky[own.integers(400, size=count), own.integers(560, size=count)] = own.exponential(900, count)
    stars = cv2.GaussianBlur(sky, (0, 0), shared.uniform(0.7, 1.6))[..., None]
    return Canvas.of((stars + shared.uniform(0, 25, 3)).clip(0, WHITE).astype(np.uint8))


def _smooth(shared: Generator, own: Generator) -> Canvas:
    field = smooth_field((300, 240), int(shared.integers(3, 7)), own, 3) * shared.uniform(15, 50)
    return Canvas.of((field + shared.uniform(70, 180, 3)).clip(0, WHITE).astype(np.uint8))


def _featureless(shared: Generator, own: Generator) -> Canvas:
    """A blank or a plain gradient shows nothing that could be verified."""
    ramp = np.linspace(0, 1, 260)[:, None, None] * shared.uniform(-120, 120, 3) * shared.integers(2)
    return Canvas.of(np.tile((any_colour(shared) + ramp).clip(0, WHITE).astype(np.uint8), (1, 220, 1)))

"""The kept image as another would show it, if that one were a faithful copy."""

import cv2
import numpy as np

from siamese_surf.alignment.transform import corners, project, shifting
from siamese_surf.images.picture import WHITE, Size
from siamese_surf.verification.redundancy.layers import SAME_SCALE, Layer, Window, axis_zooms, render

MAP_ERROR = 0.3
RIM_PIXELS = 2.5
MARGIN_SAMPLES_ACROSS = 200
GROUND_SAMPLES = 1000
PALETTE_STEP = 8
PALETTE_ERRORS = (6, 64)
"""Rounding to a palette passes for noise up to the first. Past the second, the colour is another."""


def reaches_beyond(size: Size, matrix: np.ndarray, other: Size) -> bool:
    """Whether the map takes an image of this size past the edges of the other. Resizing may shift it by a pixel."""
    zooms = axis_zooms(matrix)
    slack = 0.5 + (max(1.0, zooms.max()) if np.abs(zooms - 1).max() > SAME_SCALE - 1 else MAP_ERROR)
    outline = project(matrix, corners(size))
    return bool(((outline < -slack) | (outline > np.array(other) - 1 + slack)).any())


class Drawing:
    """Allows for what a copy may differ in: a plain margin, a ground under transparency, and a palette."""

    def __init__(self, kept: Layer, other: Layer, matrix: np.ndarray) -> None:
        self.other = other
        self._kept, self._matrix = kept.reduced_for(matrix)
        self.is_resampled = not np.allclose(matrix, np.rint(matrix), atol=1e-6) or axis_zooms(matrix).max() > 1.5
        self._outline = project(matrix, corners(kept.size))
        self._rim = RIM_PIXELS * max(1.0, axis_zooms(matrix).max())
        self._margin = self._margin_colour() if reaches_beyond(other.size, np.linalg.inv(matrix), kept.size) else None
        self._roundings = [
            None if layer.palette is None else _rounding_errors(layer.palette) for layer in (other, kept)
        ]
        if self._kept.alpha is not None and other.alpha is None:
            self._kept = Layer(self._on_its_ground(self._kept.alpha))

    def tile(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Of the drawing and of the other: uint8 (H, W, 3), or (H, W, 4) where the other has transparency."""
        left, top, width, height = window
        part = np.s_[top : top + height, left : left + width]
        drawn, shown = render(self._kept.pixels, self._matrix, window), self.other.pixels[part]
        for errors, colours in zip(self._roundings, (drawn, shown), strict=True):
            if errors is not None:
                slack = errors[tuple(np.moveaxis(colours // PALETTE_STEP, 2, 0))][..., None]
                drawn = (drawn + (shown.astype(np.int16) - drawn).clip(-slack, slack)).astype(np.uint8)
        if self.other.alpha is not None:
            alpha = np.full((1, 1), WHITE, np.uint8) if self._kept.alpha is None else self._kept.alpha
            drawn = np.dstack([drawn, render(alpha, self._matrix, window)])
            shown = np.dstack([shown, self.other.alpha[part]])
        if self._margin is not None:
            polygon = self._polygon(shifting(-left, -top))
            inside = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), polygon, 1)
            drawn = cv2.copyTo(drawn, inside, np.tile(np.tile(self._margin, (1, width, 1)), (height, 1, 1)))
            # Where picture and margin blend, nothing can be told.
            cv2.copyTo(shown, cv2.polylines(0 * inside, [polygon], True, 1, round(2 * self._rim)), drawn)
        return drawn, shown

    def _polygon(self, matrix: np.ndarray) -> np.ndarray:
        return np.rint(project(matrix, self._outline)).astype(np.int32)

    def _margin_colour(self) -> np.ndarray:
        step = max(1, min(self.other.size) // MARGIN_SAMPLES_ACROSS)
        planes = [plane[::step, ::step] for plane in (self.other.pixels, self.other.alpha) if plane is not None]
        samples, polygon = np.dstack(planes), self._polygon(np.diag([1 / step, 1 / step, 1]))
        outside = cv2.fillConvexPoly(np.ones(samples.shape[:2], np.uint8), polygon, 0) > 0
        return np.median(samples[outside] if outside.any() else samples[0], axis=0).astype(np.uint8)

    def _on_its_ground(self, alpha: np.ndarray) -> np.ndarray:
        """The kept pixels on the plain colour that the other shows where they are most transparent."""
        pixels, least = self._kept.pixels, int(alpha.min())
        rows, columns = np.nonzero(alpha == least)
        rows, columns = (axis[:: 1 + len(axis) // GROUND_SAMPLES] for axis in (rows, columns))
        places = project(self._matrix, np.column_stack([columns, rows])).round()
        x, y = places.clip(0, np.array(self.other.size) - 1).astype(int).T
        step = np.median(self.other.pixels[y, x] - pixels[rows, columns].astype(np.float32), axis=0)
        ground = (step / max(1, WHITE - least)).clip(-1, 1)
        return (pixels + (WHITE - alpha)[..., None] * ground).clip(0, WHITE).round().astype(np.uint8)


def _rounding_errors(palette: np.ndarray) -> np.ndarray:
    """int16, by red, green and blue in steps: how far a colour moves when it is rounded to the palette."""
    levels = np.arange(PALETTE_STEP / 2, 256, PALETTE_STEP, dtype=np.float32)
    red, green, blue = (levels[:, None] - palette.T[:, None].astype(np.float32)) ** 2
    distances = np.sqrt([(one + green[:, None] + blue).min(-1) for one in red])
    return (distances.clip(*PALETTE_ERRORS) - PALETTE_ERRORS[0]).astype(np.int16)

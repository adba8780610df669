"""Pairs of images that share a logo, watermark, caption or border, and copies that merely gained one."""

from collections.abc import Callable

import cv2
import numpy as np

from siamese_surf.images import alterations

SIZE = (400, 300)
Decoration = Callable[[np.ndarray], np.ndarray]


def decoration(kind: str, artwork: np.ndarray, rng: np.random.Generator) -> Decoration:
    """A function that puts the same decoration on any image."""
    width, height = SIZE
    layer, opacity = cv2.resize(artwork, SIZE), np.zeros((height, width), np.float32)
    if kind == "logo":
        side = rng.uniform(0.2, 0.4)
        logo = cv2.resize(artwork, None, fx=side * width / artwork.shape[1], fy=side * height / artwork.shape[0])
        # Towards a corner: a logo that hid the subject would leave nothing to tell two images apart by.
        top, left = (np.subtract(layer.shape[:2], logo.shape[:2]) * rng.beta(0.25, 0.25, 2)).astype(int)
        place = np.s_[top : top + logo.shape[0], left : left + logo.shape[1]]
        layer[place], opacity[place] = logo, 1
    elif kind == "border":
        margin = round(rng.uniform(0.04, 0.12) * height)
        opacity[:] = 1
        opacity[margin:-margin, margin:-margin] = 0
    elif kind == "caption":
        band = round(rng.uniform(0.12, 0.28) * height)
        layer[-band:], opacity[-band:] = 255, 1
        for baseline in range(height - band + 20, height, 22):
            cv2.putText(layer, _words(rng), (4, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 2)
    else:
        letters = np.zeros((height, width), np.uint8)
        for baseline in range(40, height, rng.integers(50, 130)):
            cv2.putText(letters, _words(rng), (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 255, 2)
        layer[:], opacity = 255, letters / np.float32(255 / rng.uniform(0.3, 0.7))
    return lambda pixels: cv2.blendLinear(
        cv2.resize(pixels, SIZE, interpolation=cv2.INTER_AREA), layer, 1 - opacity, opacity
    )


KINDS = ("logo", "border", "caption", "watermark")


def on_white(pixels: np.ndarray, share: float) -> np.ndarray:
    """Small in the middle of a blank page, like a product photo: little but a decoration has any texture."""
    width, height = SIZE
    x, y = round(width * (1 - share) / 2), round(height * (1 - share) / 2)
    small = cv2.resize(pixels, (width - 2 * x, height - 2 * y), interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(small, y, y, x, x, cv2.BORDER_CONSTANT, value=(255, 255, 255))


def recolour(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another hue, saturation and tone curve."""
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL))
    hue += np.uint8(rng.integers(40, 216))
    saturation = cv2.convertScaleAbs(saturation, alpha=rng.uniform(0.5, 1.4))
    value = (255 * (value / 255) ** rng.uniform(0.6, 1.5)).astype(np.uint8)
    return cv2.cvtColor(cv2.merge([hue, saturation, value]), cv2.COLOR_HSV2RGB_FULL)


def line_art(pixels: np.ndarray) -> np.ndarray:
    """The edges of a photo, black on white."""
    grey = cv2.cvtColor(cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), cv2.COLOR_RGB2GRAY)
    lines = cv2.dilate(cv2.Canny(cv2.GaussianBlur(grey, (0, 0), 3), 15, 40), np.ones((2, 2), np.uint8))
    return cv2.cvtColor(255 - lines, cv2.COLOR_GRAY2RGB)


def rephotograph(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As a phone sees a print: through a lens that bends lines, in uneven light, with glare and out of focus."""
    height, width = pixels.shape[:2]
    camera = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1.0]])
    bent = cv2.undistort(pixels, camera, np.array([rng.uniform(-0.08, 0.04), 0, 0, 0]))
    light, glare = (cv2.resize(rng.random((3, 4)), (width, height), interpolation=cv2.INTER_CUBIC) for _ in range(2))
    lit = 255 * (bent / 255) ** rng.uniform(0.7, 1.4) * (0.6 + 0.4 * light[..., None]) * rng.uniform(0.85, 1.1, 3)
    seen = np.clip(lit + rng.uniform(0, 150) * glare[..., None] ** 4 + rng.normal(0, 4, lit.shape), 0, 255)
    return cv2.GaussianBlur(seen.astype(np.uint8), (0, 0), rng.uniform(0.4, 1.8))


def second_shot(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same scene a moment later: parts of it have moved, and so has the camera."""
    height, width = pixels.shape[:2]
    scene = pixels
    for _ in range(rng.integers(1, 4)):
        centre = rng.uniform(0.3, 0.7, 2) * (width, height)
        axes = rng.uniform(0.2, 0.5, 2) * (width, height)
        part = cv2.ellipse(np.zeros((height, width), np.float32), (centre, axes, rng.uniform(0, 180)), 1, -1)
        part = cv2.GaussianBlur(part, (0, 0), 2)
        motion = cv2.getRotationMatrix2D(centre, rng.uniform(-10, 10), rng.uniform(0.92, 1.08))
        heading = rng.uniform(0, 2 * np.pi)
        motion[:, 2] += rng.uniform(0.012, 0.08) * width * np.array([np.cos(heading), np.sin(heading)])
        moved = cv2.warpAffine(pixels, motion, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        scene = cv2.blendLinear(scene, moved, 1 - part, part)
    return alterations.gaussian_noise(alterations.crop(scene, rng.uniform(0.85, 1), rng), 2, rng)


def casually_altered(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    pixels = alterations.rescale(pixels, rng.uniform(0.6, 1.2))
    return alterations.turn(pixels, rng.uniform(0, 360)) if rng.random() < 0.5 else pixels


def _words(rng: np.random.Generator) -> str:
    return "".join(rng.choice(list("ABCDEFGHKMNPRSTWabdeghkmnorsy    "), 40))

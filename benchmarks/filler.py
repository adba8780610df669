"""Distinct images with the local structure of photographs, to fill a large index.

Each is a collage of four panels. A panel is cut from its own source image at a random place, angle and scale, then
bent, so that no affine map leads back to the source or to another collage.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path

import cv2
import numpy as np

from siamese_surf.images import find_images, load_image

WIDTH, HEIGHT = 320, 240
SOURCE_SIDE = 256
BEND_KNOTS = 5
BEND_PIXELS = 7
JPEG_QUALITY = 85
IMAGES_PER_FOLDER = 1000


def filler_folders(sources: Sequence[Path], out: Path, count: int) -> list[Path]:
    """Folders of 1,000 collages each, the same on every run. Those that exist are kept."""
    folders = [out / f"{number:03d}" for number in range(count // IMAGES_PER_FOLDER)]
    missing = [folder for folder in folders if not folder.exists()]
    pictures = [load_image(path, SOURCE_SIDE).pixels for path in find_images(sources)] if missing else []
    for folder in missing:
        rng = np.random.default_rng(int(folder.name))
        unfinished = folder.with_name(f".{folder.name}")
        unfinished.mkdir(parents=True, exist_ok=True)
        for number in range(IMAGES_PER_FOLDER):
            pixels = cv2.cvtColor(_collage(pictures, rng), cv2.COLOR_RGB2BGR)
            path = unfinished / f"filler-{folder.name}-{number:03d}.jpg"
            cv2.imwrite(str(path), pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        unfinished.rename(folder)
    return folders


def _collage(pictures: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    collage = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    rows, columns = ((0, int(side * rng.uniform(0.3, 0.7)), side) for side in (HEIGHT, WIDTH))
    for (top, bottom), (left, right) in product(pairwise(rows), pairwise(columns)):
        collage[top:bottom, left:right] = _panel(pictures[rng.integers(len(pictures))], right - left, bottom - top, rng)
    return collage


def _panel(source: np.ndarray, width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    steps = np.linspace(-0.5, 0.5, BEND_KNOTS)
    knots = np.stack([*np.broadcast_arrays(steps * width, steps[:, None] * height)], axis=-1)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.7, 1.2))[:, :2]
    centre = rng.uniform(0.3, 0.7, 2) * source.shape[1::-1]
    bent = knots @ turn.T + centre + rng.normal(0, BEND_PIXELS, knots.shape)
    field = cv2.resize(bent.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return cv2.remap(source, field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

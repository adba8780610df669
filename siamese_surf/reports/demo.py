"""The demo's photos and queries."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from siamese_surf.errors import SiameseSurfError
from siamese_surf.images import Page, encode_jpeg, load_image
from siamese_surf.images.alterations import compress, crop, mirror, rescale, stamp, tilt, turn
from siamese_surf.images.picture import WHITE
from siamese_surf.images.samples import sample_photos

MARKER = ".siamese-surf-demo"
LEFT_OUT = "flower.jpg"
"""Searched for but not indexed, to show the answer when there is no copy."""
QUERY_QUALITY = 85

QUERIES: dict[str, tuple[str, Callable[[np.ndarray, Generator], np.ndarray]]] = {
    "turned": ("chelsea.png", lambda pixels, rng: turn(pixels, 130, WHITE)),
    "cropped-and-turned": ("china.jpg", lambda pixels, rng: turn(crop(pixels, 0.3, rng), -35)),
    "stamped-and-mirrored": ("coffee.png", lambda pixels, rng: stamp(mirror(pixels), 0.12, rng)),
    "tilted-and-compressed": ("astronaut.png", lambda pixels, rng: compress(turn(tilt(pixels, 0.2, rng), 70), 25)),
    "pattern-detail": ("gravel.png", lambda pixels, rng: turn(rescale(crop(pixels, 0.3, rng), 1.4), 20, WHITE)),
    "not-indexed": (LEFT_OUT, lambda pixels, rng: turn(pixels, 25, WHITE)),
}


def write_demo_images(folder: Path) -> tuple[Path, list[Page]]:
    """Returns the folder of photos to index, and the queries."""
    if not (folder / MARKER).exists() and folder.exists() and any(folder.iterdir()):
        raise SiameseSurfError(f"{folder} holds other files; give the demo a new or empty folder with --out")
    photos, queries = folder / "photos", folder / "queries"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    photos.mkdir(exist_ok=True)
    queries.mkdir(exist_ok=True)
    samples = sample_photos()
    for name in samples.keys() - {LEFT_OUT}:
        shutil.copyfile(samples[name], photos / name)
    pages = []
    for name, (original, alter) in QUERIES.items():
        if original in samples:
            pages.append(Page(queries / f"{name}.jpg", 0))
            altered = alter(load_image(samples[original]).pixels, np.random.default_rng(0))
            pages[-1].path.write_bytes(encode_jpeg(altered, QUERY_QUALITY))
    return photos, pages

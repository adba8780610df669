"""The images of a protocol. Their pixels are made on demand, so that a large set is never in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from siamese_surf.data.fingerprints import fingerprint
from siamese_surf.data.sources import ImageSet
from siamese_surf.errors import ImageError
from siamese_surf.images import load_image
from siamese_surf.images.alterations import ALTERATIONS
from siamese_surf.parallel import map_in_order
from siamese_surf.progress import track, warn

WORKING_SIDE = 400
CHECKING_SIDE = 16


@dataclass(frozen=True)
class Sample:
    """One image. No two have the same `name`; the `label` is "" where there are no classes."""

    name: str
    label: str
    pixels: Callable[[], np.ndarray] = field(repr=False)
    identity: str
    """Which picture this is or shows: the same for identical files, and for an original and its altered copies."""
    path: Path | None = None
    alteration: str = ""
    angle: float = 0.0
    scale: float = 1.0


def file_samples(images: ImageSet, side: int = WORKING_SIDE) -> list[Sample]:
    """Those of the files that can be read. The others are skipped and named."""

    def examine(entry: tuple[Path, str]) -> Sample | None:
        path, label = entry
        try:
            load_image(path, CHECKING_SIDE)
        except ImageError as error:
            warn(f"Skipped {error}")
            return None
        return Sample(str(path), label, partial(_read_pixels, path, side), fingerprint(path), path)

    examined = map_in_order(examine, zip(images.paths, images.labels, strict=True))
    return [sample for sample in track(examined, "Checking files", len(images)) if sample]


def altered_copy(original: Sample, alteration: str, seed: Sequence[int]) -> Sample:
    def alter(pixels: np.ndarray) -> np.ndarray:
        return ALTERATIONS[alteration](pixels, np.random.default_rng(seed)).pixels

    # One pixel is enough to learn the angle and the scale.
    probe = ALTERATIONS[alteration](np.zeros((1, 1), np.uint8), np.random.default_rng(seed))
    name = f"{original.name} ({alteration}, seed {'.'.join(map(str, seed))})"
    return Sample(
        name,
        original.label,
        lambda: alter(original.pixels()),
        original.identity,
        None,
        alteration,
        probe.angle,
        probe.scale,
    )


def at_most(count: int | None, samples: Sequence[Sample]) -> list[Sample]:
    """A fixed random choice, in the order given."""
    return [samples[position] for position in np.sort(np.random.default_rng(0).permutation(len(samples))[:count])]


def _read_pixels(path: Path, side: int) -> np.ndarray:
    return load_image(path, side).pixels

"""The verdict on an aligned pair, from the pair network's maps at all scales."""

from dataclasses import dataclass

import cv2
import numpy as np

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.overlay import Overlay
from siamese_surf.inference.pair_format import (
    AGREES,
    COVERED,
    ILLEGIBLE_PRINT,
    REPLACED,
)
from siamese_surf.verification.levels import LEVEL_ZOOM, LIKELY, Level, finer_level, first_level, magnified_doubts
from siamese_surf.verification.results import Box
from siamese_surf.verification.tiles import Tile

VERIFIED_CONFIDENCE = 0.75
REFUTING_CELL = 0.9
# A doubt has been raised once before, so it takes less.
REFUTING_DOUBT = 0.85
MAX_ILLEGIBLE_SHARE = 0.03


@dataclass(frozen=True)
class Inspection:
    confidence: float
    """That the two are one picture."""
    agreeing: float
    """The share of the overlap in which they agree."""
    changes: list[Box]


def inspect(found: DescribedImage, query: DescribedImage, tile: Tile, overlay: Overlay) -> Inspection:
    """`tile` shows the whole overlap."""
    level, confidence = first_level(tile)
    agreeing, changes = min(level.share(level.cells[AGREES], overlay), 1), _changes(level, found)
    levels: list[Level] = []
    while confidence >= VERIFIED_CONFIDENCE and (finer := finer_level(found, query, overlay, level)):
        levels.append(level := finer)
        changes += _changes(level, found)
        if level.strongest > REFUTING_CELL:
            confidence = 1 - level.strongest
    for doubt in magnified_doubts(found, query, overlay, levels) if confidence >= VERIFIED_CONFIDENCE else ():
        if doubt.strongest * (1 - level.noise) > REFUTING_DOUBT:
            confidence, changes = min(confidence, 1 - doubt.strongest), changes + _changes(doubt, found)
    # Print that the image has, and that a small query or a missing file kept from being read, proves nothing.
    illegible = level.share(level.unread(ILLEGIBLE_PRINT), overlay)
    if illegible > MAX_ILLEGIBLE_SHARE and LEVEL_ZOOM * level.resolution < 1:
        confidence *= VERIFIED_CONFIDENCE * (1 - min(illegible, 1))
    return Inspection(confidence, agreeing, changes)


def _changes(level: Level, found: DescribedImage) -> list[Box]:
    """A box around each patch of cells that are covered or replaced."""
    differs = level.cells[COVERED] + level.cells[REPLACED] > LIKELY
    patches = cv2.connectedComponentsWithStats(differs.view(np.uint8))[2][1:, :4]
    step = level.window.extent / differs.shape[::-1]
    ends = np.stack([patches[:, :2], patches[:, :2] + patches[:, 2:]], axis=1) * step + level.window.corner + 0.5
    return [tuple(box) for box in np.rint(ends.clip(0, found.picture.size)).astype(int).reshape(-1, 4).tolist()]

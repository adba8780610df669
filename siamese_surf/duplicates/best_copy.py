"""Which of two copies to keep, and why."""

import numpy as np

from siamese_surf.duplicates.files import IndexedImage
from siamese_surf.verification.redundancy.claim import Comparison
from siamese_surf.verification.redundancy.detail import Detail
from siamese_surf.verification.redundancy.layers import SAME_SCALE, axis_zooms
from siamese_surf.verification.redundancy.originals import Header

Merits = dict[str, float]
"""By the words for it, the weightiest first."""
Rival = tuple[IndexedImage, Header | None]


def lead(first: Rival, second: Rival, comparison: Comparison) -> str | None:
    """Why the first is the better file to keep, or None if the second is."""
    ours, theirs = _merits(*first, second[0], comparison), _merits(*second, first[0], comparison.swapped())
    for merit in ours:
        if ours[merit] != theirs[merit]:
            return merit if ours[merit] > theirs[merit] else None
    return "is as good, and comes first by date and name" if first[0].rank < second[0].rank else None


def _merits(image: IndexedImage, header: Header | None, rival: IndexedImage, comparison: Comparison) -> Merits:
    side, other = comparison.first, comparison.second
    is_turned = (np.diag(comparison.matrix) < 0.5 * np.abs(comparison.matrix[:2, :2]).max())[:2].any()
    is_smaller = axis_zooms(comparison.matrix).max() > SAME_SCALE
    return {
        "has more detail": side.detail >= Detail.CLEANER,
        "shows more of the picture": side.holds_other and side.is_fuller,
        "has more bits a pixel": bool(header and header.is_deep),
        "has transparency": side.holds_other and not other.holds_other and bool(header and header.is_transparent),
        "has the camera's metadata": bool(header and header.camera),
        "is the source of an enlargement": side.detail is Detail.SOURCE and is_smaller,
        # A sibling that was compressed just as their common source was looks like the source too.
        "is the source of a later saving": side.detail is Detail.SOURCE and image.modified < rival.modified,
        "has no added margin": not side.is_fuller,
        # Of identical pixels, or of two ways up, nothing in the pixels tells which came first.
        "is older": -image.modified if comparison.identical_pixels or is_turned else 0,
        "takes less space": -image.file_size if comparison.identical_pixels else 0,
        "is in a lossless format": bool(header and header.is_lossless),
        "is less compressed": image.file_size,
    }

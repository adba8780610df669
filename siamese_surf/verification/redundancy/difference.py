"""Where one image shows something that the kept one does not, once resizing and compression are allowed for.

The difference is taken in bands, from fine to coarse, in brightness, colour and opacity. Compression leaves errors
wherever there is contrast, and an edit leaves them in one place. So a block has changed if it differs far more than
the other blocks of its contrast do, or more than compression ever makes it. A cast is a change too faint for any block.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from siamese_surf.images.picture import Size
from siamese_surf.support.compiled import kernel
from siamese_surf.support.parallel import map_in_order
from siamese_surf.verification.redundancy.drawing import Drawing
from siamese_surf.verification.redundancy.layers import Layer
from siamese_surf.verification.results import Box

BLOCK = 4
OCTAVES = 3
TILE, TILE_MARGIN = 1024, BLOCK << OCTAVES
BRIGHTNESS, COLOUR, OPACITY = (0,), (1, 2), (3,)
TO_CHANNELS = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]], np.float32)
CONTRAST_BINS = np.array([2, 5, 10, 20, 40, 80, 140])
USUAL_QUANTILE = 0.8
CAST_FLOOR, CAST_FOR_NOISE = 0.8, 0.3
COLOUR_BLEED = 2
FEW_BLOCKS = 0.03
CALM_CONTRAST = 60
SAMPLES_PER_TILE = 1000
JOINED_BLOCKS = 5
NEIGHBOURS = np.ones((3, 3), np.uint8)


class Band(NamedTuple):
    """A block may differ by `floor + unusual * usual + ringing * contrast`, and by `cap + slope * contrast` at most."""

    octave: int
    channels: tuple[int, ...]
    floor: float
    ringing: float
    """Beside black or white, the ringing of an edge is clipped, and no longer averages out."""
    cap: float
    slope: float
    spill: float = 0.2
    """Compression that blunts edges also wipes out faint specks, so this share of its errors is usual anywhere."""
    unusual: float = 3


BANDS = (
    Band(1, BRIGHTNESS, 6, 0.01, 15, 0.16),
    Band(2, BRIGHTNESS, 3.3, 0.016, 7, 0.08),
    Band(3, BRIGHTNESS, 2.2, 0.02, 4, 0.05),
    Band(2, COLOUR, 4, 0.08, 10, 0.25),
    Band(3, COLOUR, 2.5, 0.05, 6, 0.12),
    Band(1, OPACITY, 6, 0.02, 10, 0.16),
)
GRAIN = Band(1, BRIGHTNESS, 2.5, 0.04, 255, 0, spill=0.6)
"""Where pixel lies on pixel, their mean difference shows what is too fine for any band, such as smoothed skin."""
STROKES = Band(1, BRIGHTNESS, 3, 0.03, 255, 0, spill=1, unusual=1.1)
"""Where it does not, the finest band is at full size: in small print, one stroke turns a 0 into an 8."""


class Blurs(NamedTuple):
    """Gaussian blurs, one after the other, whose weighted effects stand in for an unknown way of resizing."""

    widths: tuple[int, ...]
    damping: float
    max_gain: float
    row_step: int


BLURS = Blurs((3, 5), 0.01, 1.5, 1)
FULL_SIZE_BLURS = Blurs((3, 3, 5, 7), 0.001, 9, 5)
"""An enlarged copy has lost all detail above a sharp limit, which takes more blurs to imitate."""


@dataclass(frozen=True)
class Difference:
    excess: float
    """The largest difference, as a multiple of what is allowed in its place."""
    changes: list[Box]


def measure_difference(kept: Layer, other: Layer, matrix: np.ndarray) -> Difference:
    """The map goes from the kept image to the other, in whose pixels the changes are."""
    blocks, samples = _measure(Drawing(kept, other, matrix))
    excesses = {band: _excess(band, *values) for band, values in blocks.items()}
    cast = _cast(samples) / (CAST_FLOOR + CAST_FOR_NOISE * _noise(samples))
    changes = _boxes(excesses, other.size) if cast <= 1 else [(0, 0, *other.size)]
    return Difference(max(cast, *(float(excess.max()) for excess in excesses.values())), changes)


def _measure(drawing: Drawing) -> tuple[dict[Band, np.ndarray], np.ndarray]:
    """Tile by tile, so that memory does not grow with the image."""
    width, height = drawing.other.size

    def measure_row(top: int) -> list[tuple[dict[Band, np.ndarray], np.ndarray]]:
        return [_measure_tile(drawing, left, top) for left in range(0, width, TILE)]

    rows = list(map_in_order(measure_row, range(0, height, TILE)) if height > TILE else map(measure_row, [0]))
    blocks = {band: np.block([[tile[0][band] for tile in row] for row in rows]) for band in rows[0][0][0]}
    return blocks, np.concatenate([tile[1] for row in rows for tile in row])


def _measure_tile(drawing: Drawing, left: int, top: int) -> tuple[dict[Band, np.ndarray], np.ndarray]:
    """For each band, (3, rows, columns): each block's largest difference, and the lesser and greater contrast near it.

    And (N, 10) samples: a colour, its coarse difference, its fine difference, and the contrast there.
    """
    width, height = drawing.other.size
    x, y = max(0, left - TILE_MARGIN), max(0, top - TILE_MARGIN)
    window = x, y, min(width, left + TILE + TILE_MARGIN) - x, min(height, top + TILE + TILE_MARGIN) - y
    tiles = drawing.tile(window)
    drawn, shown = (_channels(cv2.pyrDown(pixels)) for pixels in tiles)
    errors = [[_unexplained(ours, theirs) for ours, theirs in zip(drawn, shown, strict=True)]]
    while len(errors) < OCTAVES:
        errors.append([cv2.pyrDown(plane) for plane in errors[-1][:3]])
    contrasts = np.array([[_contrast(plane) for plane in planes] for planes in (drawn, shown)])
    # Compression blurs the edges of colours, and where they then clip, it changes their brightness.
    contrasts[:, 0] = np.maximum(contrasts[:, 0], COLOUR_BLEED * contrasts[:, COLOUR].max(1))
    blocks = {}
    for band in *BANDS, STROKES if drawing.is_resampled else GRAIN:
        if band.channels[0] < len(drawn):
            if band is STROKES:
                error, *both = _strokes(*tiles)
            else:
                planes = (_highest(np.abs(errors[band.octave - 1][one]), BLOCK) for one in band.channels)
                error = _grain(*tiles) if band is GRAIN else np.max(list(planes), axis=0)
                both = [_highest(one, 1 << band.octave - 1) for one in contrasts[:, band.channels].max(1)]
            side = BLOCK << band.octave
            rows, columns = (slice(start // side, (start + TILE) // side) for start in (top - y, left - x))
            blocks[band] = np.stack([error, np.minimum(*both), np.maximum(*both)])[:, rows, columns]
    step, reach = 1 + int((errors[-1][0].size / SAMPLES_PER_TILE) ** 0.5), 1 << OCTAVES - 1
    colours = [plane[:: step * reach, :: step * reach] for plane in (*drawn[:3], *errors[0][:3])]
    samples = [
        *colours[:3],
        *(plane[::step, ::step] for plane in errors[-1]),
        *colours[3:],
        contrasts[0, 0, ::step, ::step],
    ]
    return blocks, np.stack(samples, axis=-1).reshape(-1, len(samples))


def _channels(pixels: np.ndarray) -> list[np.ndarray]:
    """float32 (H, W) planes: brightness, two of colour, and any opacity."""
    mixing = np.eye(pixels.shape[2], dtype=np.float32)
    mixing[:3, :3] = TO_CHANNELS
    return list(cv2.split(cv2.transform(pixels.astype(np.float32), mixing)))


def _unexplained(drawn: np.ndarray, shown: np.ndarray, blurs: Blurs = BLURS) -> np.ndarray:
    """The difference, less what blurring or sharpening all of the drawing explains, as each way of resizing does."""
    error = shown - drawn
    stages = accumulate(blurs.widths, lambda plane, width: cv2.GaussianBlur(plane, (width, width), 0), initial=drawn)
    terms = [softer - sharper for sharper, softer in pairwise(stages)]
    fitted, *samples = (plane[:: blurs.row_step].ravel() for plane in (error, *terms))
    products = np.array([[first @ second for second in samples] for first in samples], float)
    damping = blurs.damping * fitted.size * np.eye(len(terms))
    gains = np.linalg.solve(products + damping, [sample @ fitted for sample in samples])
    for term, gain in zip(terms, gains.clip(-blurs.max_gain, blurs.max_gain), strict=True):
        cv2.scaleAdd(term, -gain, error, error)
    return error


def _grain(drawn: np.ndarray, shown: np.ndarray) -> np.ndarray:
    errors, side = (
        cv2.absdiff(cv2.cvtColor(drawn, cv2.COLOR_RGB2GRAY), cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY)),
        2 * BLOCK,
    )
    return cv2.blur(errors, (side, side), anchor=(0, 0))[::side, ::side].astype(np.float32)


def _strokes(drawn: np.ndarray, shown: np.ndarray) -> list[np.ndarray]:
    """Each block's largest difference along a short stroke, and the two contrasts there."""
    greys = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) for pixels in (drawn, shown)]
    energy = cv2.blur(cv2.blur(_unexplained(greys[0], greys[1], FULL_SIZE_BLURS), (2, 2)) ** 2, (3, 3))
    return [np.sqrt(_highest(energy, 2 * BLOCK).clip(0)), *(_contrast(grey, 2 * BLOCK) for grey in greys)]


def _contrast(plane: np.ndarray, side: int = BLOCK) -> np.ndarray:
    """For each block, the range of the values in it and its neighbours."""
    return cv2.dilate(_highest(plane, side), NEIGHBOURS) + cv2.dilate(_highest(-plane, side), NEIGHBOURS)


@kernel
def _highest(plane: np.ndarray, side: int) -> np.ndarray:
    """Of each square of this side."""
    height, width = plane.shape
    highest = np.empty((-(-height // side), -(-width // side)), np.float32)
    for row in range(len(highest)):
        line = plane[row * side].copy()
        for y in range(row * side + 1, min(height, (row + 1) * side)):
            for x in range(width):
                line[x] = line[x] if line[x] > plane[y, x] else plane[y, x]
        for column in range(highest.shape[1]):
            best = line[column * side]
            for x in range(column * side + 1, min(width, (column + 1) * side)):
                best = best if best > line[np.uint64(x)] else line[np.uint64(x)]
            highest[row, column] = best
    return highest


def _excess(band: Band, errors: np.ndarray, shared: np.ndarray, greater: np.ndarray) -> np.ndarray:
    bins = np.searchsorted(CONTRAST_BINS, shared)
    shares = np.bincount(bins.ravel()) / bins.size
    usual, ceiling = np.zeros(len(shares), np.float32), np.inf
    for level in np.flatnonzero(shares)[::-1]:
        usual[level] = _quantile(errors[bins == level], USUAL_QUANTILE)
        # A few blocks may all be one edit, so they get no more than the many of a higher contrast do.
        if shares[level] > FEW_BLOCKS:
            ceiling = usual[level]
        usual[level] = min(usual[level], ceiling)
    usual = np.maximum(np.maximum.accumulate(usual), band.spill * _quantile(errors, 1 - FEW_BLOCKS))
    expected = band.floor + band.unusual * usual[bins] + band.ringing * greater
    return errors / np.minimum(expected, band.cap + band.slope * greater)


def _quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * (values.size - 1))
    return np.partition(values, rank, axis=None)[rank]


def _cast(samples: np.ndarray) -> float:
    """The size of the part of the difference that follows from the colour alone."""
    colours = np.column_stack([samples[:, :3], np.ones(len(samples))])
    weights = 1 / (1 + (samples[:, 9:] / CALM_CONTRAST) ** 2)
    explained = weights * colours @ np.linalg.lstsq(weights * colours, weights * samples[:, 3:6])[0]
    return float(np.sqrt((explained**2).sum() / (weights**2).sum()))


def _noise(samples: np.ndarray) -> float:
    return float(np.quantile(np.linalg.norm(samples[:, 6:9] - samples[:, 3:6], axis=1), 0.99))


def _boxes(excesses: dict[Band, np.ndarray], size: Size) -> list[Box]:
    """Around each cluster of changed blocks."""
    changed = np.zeros(excesses[BANDS[0]].shape, np.uint8)
    for band, excess in excesses.items():
        side = 1 << band.octave - 1
        changed |= excess.repeat(side, 0).repeat(side, 1)[: len(changed), : len(changed.T)] > 1
    if not changed.any():
        return []
    joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((JOINED_BLOCKS, JOINED_BLOCKS), np.uint8))
    places = 2 * BLOCK * cv2.connectedComponentsWithStats(joined)[2][1:, :4]
    return [(x, y, min(size[0], x + width), min(size[1], y + height)) for x, y, width, height in places.tolist()]

"""Which of two copies has more real detail, whatever their numbers of pixels.

Both are drawn at twice the scale of the coarser, and their spectra are compared. Frequencies are in cycles for each
pixel of the coarser, so that it holds nothing above a half.
"""

import enum

import cv2
import numpy as np

from siamese_surf.alignment.transform import resizing
from siamese_surf.verification.redundancy.descent import is_saved_from
from siamese_surf.verification.redundancy.layers import SAME_SCALE, Layer, axis_zooms, render
from siamese_surf.verification.redundancy.registration import textured_windows

SIDE = 32
MAX_WINDOWS = 12
FINE, FINEST, BEYOND = (0.25, 0.42), (0.35, 0.5), (0.6, 0.8)
CLEARLY_SHARPER = 1.7
"""In amplitude. The noise of strong compression stays below it."""
SHARPER_GAIN = 1.3
REDUCTION_GAIN = 0.88
"""Every way of reducing an image keeps less than this of the finest detail that it has room for."""
OWN_DETAIL = 0.12
"""What an enlargement has beyond its source, against its fine detail, is noise and stays below this."""
CLEARLY_BLOCKIER = 0.12
COMPRESSION_BLOCK = 8

_TAPER = np.outer(np.hanning(2 * SIDE), np.hanning(2 * SIDE)).astype(np.float32)
_FREQUENCIES = 2 * np.hypot(*np.meshgrid(np.fft.rfftfreq(2 * SIDE), np.fft.fftfreq(2 * SIDE)))
_DOUBLING = resizing((1, 1), (2, 2))


class Detail(enum.IntEnum):
    """Of the first image against the second."""

    LESS = -3
    BLOCKIER = -2
    """The same, more strongly compressed or in fewer colours."""
    DERIVED = -1
    """The same, enlarged or saved once more."""
    SAME = 0
    SOURCE = 1
    CLEANER = 2
    MORE = 3


def compare_detail(first: Layer, second: Layer, matrix: np.ndarray) -> Detail | None:
    """None if one is finer across and the other is finer down."""
    zooms = axis_zooms(matrix)
    if zooms.min() * SAME_SCALE < 1:
        turned = None if zooms.max() > SAME_SCALE else compare_detail(second, first, np.linalg.inv(matrix))
        return None if turned is None else Detail(-turned)
    is_coarser = zooms.max() > SAME_SCALE
    origins = textured_windows(first.grey, SIDE, matrix, second.size)
    if not len(origins):
        return Detail.LESS if is_coarser else Detail.SAME
    origins = origins[:: -(-len(origins) // MAX_WINDOWS)]
    reduced, to_doubled = second.reduced_for(_DOUBLING @ np.linalg.inv(matrix))
    doubled, theirs = _windows(first, _DOUBLING, origins), _windows(reduced, to_doubled, origins)
    own, other = _spectra(doubled), _spectra(theirs)
    sharpness = np.sqrt(_power(own, FINEST) / _power(other, FINEST))
    plain = np.array([first.grey[y : y + SIDE, x : x + SIDE] for x, y in origins], np.float32)
    if is_coarser:
        is_no_reduction = sharpness > SHARPER_GAIN or _gain(other, own, FINEST) > REDUCTION_GAIN
        return (
            Detail.SOURCE
            if is_no_reduction and _beyond(other, plain) < OWN_DETAIL**2 * _power(own, FINE)
            else Detail.LESS
        )
    if sharpness > CLEARLY_SHARPER or _gain(other, own, FINE) > SHARPER_GAIN:
        return Detail.MORE
    if 1 / sharpness > CLEARLY_SHARPER or _gain(own, other, FINE) > SHARPER_GAIN:
        return Detail.LESS
    if (first.palette is None) != (second.palette is None):
        return Detail.CLEANER if first.palette is None else Detail.BLOCKIER
    blockier = _blockiness(doubled) - _blockiness(theirs)
    if abs(blockier) >= CLEARLY_BLOCKIER:
        return Detail.BLOCKIER if blockier > 0 else Detail.CLEANER
    return Detail(is_saved_from(second, first) - is_saved_from(first, second))


def _windows(layer: Layer, matrix: np.ndarray, origins: np.ndarray) -> np.ndarray:
    windows = [(2 * x, 2 * y, 2 * SIDE, 2 * SIDE) for x, y in origins]
    return np.array([render(layer.grey, matrix, window, cv2.INTER_LANCZOS4) for window in windows], np.float32)


def _spectra(windows: np.ndarray) -> np.ndarray:
    return np.fft.rfft2((windows - windows.mean((1, 2), keepdims=True)) * _TAPER)


def _in_band(spectra: np.ndarray, band: tuple[float, float]) -> np.ndarray:
    return spectra[:, (band[0] <= _FREQUENCIES) & (band[1] > _FREQUENCIES)]


def _power(spectra: np.ndarray, band: tuple[float, float]) -> float:
    return float((np.abs(_in_band(spectra, band)) ** 2).mean()) + SIDE**2 / 12  # Rounding to 8 bits leaves this much.


def _gain(source: np.ndarray, result: np.ndarray, band: tuple[float, float]) -> float:
    """How strongly the detail of the one appears in the other. Noise adds nothing to it."""
    return float((_in_band(source, band).conj() * _in_band(result, band)).real.mean()) / _power(source, band)


def _beyond(finer: np.ndarray, coarser_windows: np.ndarray) -> float:
    """The finer's power beyond the coarser, less the echoes of the coarser's pixels that any enlarging leaves."""
    echoes, beyond = _in_band(_spectra(coarser_windows.repeat(2, 1).repeat(2, 2)), BEYOND), _in_band(finer, BEYOND)
    gains = (echoes.conj() * beyond).real.sum(0) / ((np.abs(echoes) ** 2).sum(0) + 1)
    return float((np.abs(beyond - gains * echoes) ** 2).mean())


def _blockiness(windows: np.ndarray) -> float:
    """How much steeper the steps are on one grid of blocks than between its lines."""
    pixels = (windows[:, ::2, ::2] + windows[:, 1::2, 1::2]) / 2
    steps = [np.log1p(np.abs(np.diff(one, axis=2))).mean((0, 1)) for one in (pixels, pixels.swapaxes(1, 2))]
    profiles = np.array(steps)[:, : SIDE - COMPRESSION_BLOCK].reshape(2, -1, COMPRESSION_BLOCK).mean(1)
    return float((profiles.max(1) - np.median(profiles, axis=1)).mean())

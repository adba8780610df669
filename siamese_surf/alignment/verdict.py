"""Is it this very picture, or a second shot, a shared logo or a similar pattern?

A small network of one hidden layer weighs the measures of agreement; `python -m benchmarks.calibration` fits it.
Rules decide the cases that lie outside what it was fitted on.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from siamese_surf.alignment.agreement import Agreement
from siamese_surf.alignment.fitting import Fit
from siamese_surf.alignment.overlay import Overlay

WEIGHTS_FILE = Path(__file__).with_name("verdict.json")
VERIFIED_CONFIDENCE = 0.8
MIN_VARIETY = 6.0
MIN_SHARE = 0.15


def copy_confidence(fit: Fit, overlay: Overlay, agreement: Agreement) -> float:
    """From 0 to 1; at least VERIFIED_CONFIDENCE for a verified copy."""
    if _is_same_throughout(overlay, agreement):
        return 1 - agreement.usual_error / 4
    if not is_distinctive(fit, agreement):
        return 0.0
    return float(network(verdict_inputs(fit, overlay, agreement), _weights()))


def network(inputs: np.ndarray, weights: dict[str, np.ndarray]) -> np.ndarray:
    """(..., inputs) -> (...) confidences."""
    hidden = np.tanh(inputs @ weights["hidden"] + weights["hidden_bias"])
    return 1 / (1 + np.exp(-(hidden @ weights["output"] + weights["output_bias"])))


def is_distinctive(fit: Fit, agreement: Agreement) -> bool:
    """A part of one plain stripe or check is a part of every other, however well the pixels agree."""
    return fit.variety >= MIN_VARIETY and agreement.share >= MIN_SHARE


def verdict_inputs(fit: Fit, overlay: Overlay, agreement: Agreement) -> np.ndarray:
    """Measures that span orders of magnitude go in as logarithms, each above the floor at which it stops mattering."""
    measures, covers = agreement, (min(overlay.found_cover, 1), min(overlay.query_cover, 1))
    linear = [
        *(measures.share, measures.centre, min(measures.spread, 1.2), np.clip(measures.noise, -1, 2)),
        *(measures.cover_likeness, measures.cover_area, min(measures.cover_offset, 0.6)),
    ]
    logarithmic = [
        *(measures.area + 0.03, measures.best_error + 0.004, measures.usual_error + 0.006, measures.worst_error + 0.02),
        *(measures.muddled + 0.005, measures.foreign + 0.02, measures.lost + 0.003, measures.uncovered_error + 0.005),
        *(1.02 - measures.crosswise, measures.shift + 0.02, measures.colour_error + 3, measures.pixels),
        *(min(fit.variety, 80), covers[0] + 0.1, covers[1] + 0.1, 1.02 - max(covers)),
    ]
    return np.concatenate([linear, np.log(logarithmic)])


def _is_same_throughout(overlay: Overlay, agreement: Agreement) -> bool:
    """All of both images, in edges and in colour. That needs no keypoints; blank images have no edges to agree."""
    return (
        min(overlay.found_cover, overlay.query_cover) > 0.9
        and agreement.share > 0.98
        and agreement.usual_error < 0.03
        and agreement.muddled + agreement.foreign < 0.01
        and agreement.colour_error < 6
    )


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: np.array(values) for name, values in json.loads(WEIGHTS_FILE.read_bytes()).items()}

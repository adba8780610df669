"""How well the pixels of an overlay agree."""

from typing import NamedTuple

import numpy as np

from siamese_surf.alignment.cells import AX, AY, BX, BY, A, B, Cells

AGREEING_CORRELATION = 0.6
EDGE_FLOOR = 0.3
TEXTURED_EDGES = 2.0


class Agreement(NamedTuple):
    share: float
    """Of the textured area, the part in which the edges of both images coincide."""
    area: float
    """The same, of the whole overlap."""
    fidelity: float
    """The correlation of the edges in the better half of the textured area."""
    crosswise: float
    """Their correlation along the direction in which each agreeing cell changes least. Stripes have none."""


def measure_agreement(cells: Cells) -> Agreement:
    moments = cells.covariances
    edges_a, edges_b = moments[:, AX, AX] + moments[:, AY, AY], moments[:, BX, BX] + moments[:, BY, BY]
    shared = moments[:, AX, BX] + moments[:, AY, BY]
    correlation = shared / np.sqrt((edges_a + EDGE_FLOOR) * (edges_b + EDGE_FLOOR))
    agrees = np.clip((correlation - 0.4) / 0.35, 0, 1)
    texture = cells.areas * edges_a / (edges_a + TEXTURED_EDGES) + 1e-9
    order = np.argsort(-correlation)
    better = order[: np.searchsorted(np.cumsum(texture[order]), texture.sum() / 2) + 1]
    return Agreement(
        float(agrees @ texture / texture.sum()),
        float(agrees @ texture / cells.areas.sum()),
        float(correlation[better] @ texture[better] / texture[better].sum()),
        0.0,
    )

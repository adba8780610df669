"""On a repeating pattern, keypoints find the turn and the scale, but any of the repeats."""

import math
from dataclasses import replace

import cv2
import numpy as np

from siamese_surf.alignment.fitting import Fit, is_plausible
from siamese_surf.alignment.pyramid import Pyramid
from siamese_surf.alignment.transform import local_zoom, project, shifting, size_of

SEARCHED_PIXELS = 128 * 128


def moved_inside(found: Pyramid, query: Pyramid, fit: Fit, matrix: np.ndarray) -> Fit | None:
    """The fit, slid to where all of the query correlates best with the found image. None if there is no room for it.

    `matrix` is the fit's map after refinement.
    """
    if not is_plausible(np.linalg.inv(matrix), query.outline):
        return None
    level = found.level(min(found.resolution, math.sqrt(SEARCHED_PIXELS / np.ptp(found.outline, axis=0).prod())))
    to_query = matrix @ np.linalg.inv(level.from_full_size)
    outline = project(np.linalg.inv(to_query), query.outline)
    corner, extent = outline.min(0), np.ptp(outline, axis=0).astype(int)
    if extent.min() < 1 or (extent > size_of(level.pixels)).any():
        return None
    shown = query.level(1 / local_zoom(to_query, outline))
    warp, flags = shown.from_full_size @ to_query @ shifting(*corner), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    template = cv2.warpPerspective(shown.pixels, warp, extent.tolist(), flags=flags, borderValue=math.nan)
    is_known = np.isfinite(template).view(np.uint8)
    scores = cv2.matchTemplate(
        np.nan_to_num(level.pixels), np.nan_to_num(template), cv2.TM_CCOEFF_NORMED, mask=is_known
    )
    shift = (cv2.minMaxLoc(np.nan_to_num(scores, posinf=0))[3] - corner) / level.from_full_size.diagonal()[:2]
    return replace(fit, matrix=matrix @ shifting(*-shift), found_points=fit.found_points + shift)

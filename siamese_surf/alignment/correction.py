"""The correction in front of the Siamese network: warp one image of a pair onto the other."""

import cv2
import numpy as np

from siamese_surf.alignment.aligning import align_views
from siamese_surf.alignment.transform import resizing, size_of
from siamese_surf.alignment.view import View, extract_features
from siamese_surf.images import Picture, load_image, shrink

__all__ = ["View", "correct", "prepare", "warp_onto"]

SIDE = 400
KEYPOINTS = 400


def prepare(pixels: np.ndarray) -> View:
    """From (H, W, 3) or (H, W) uint8. Tiny images, such as digits, are enlarged to give keypoints."""
    picture = load_image(pixels)
    return View(picture, extract_features(picture.grey, picture.size, SIDE, KEYPOINTS, None))


def correct(found: View, query: View) -> np.ndarray | None:
    """The query's (H, W, 3) pixels in the found image's frame. None with no trustworthy fit."""
    alignment = align_views(found, query)
    return warp_onto(found.picture, query.picture, alignment.transform.matrix) if alignment else None


def warp_onto(found: Picture, query: Picture, matrix: np.ndarray) -> np.ndarray:
    """Undo the (3, 3) map from `found` to `query`. What the query does not show is black."""
    to_query = matrix @ resizing(size_of(found.pixels), found.size)
    zoom = np.sqrt(abs(np.linalg.det(to_query / to_query[2, 2])))
    # Warping alone would alias a much larger query.
    pixels = shrink(query.pixels, max(1, round(max(query.size) / zoom * 1.5)))
    warp = resizing(query.size, size_of(pixels)) @ to_query
    return cv2.warpPerspective(pixels, warp, size_of(found.pixels), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

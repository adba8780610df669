"""The part that two aligned images have in common."""

import cv2
import numpy as np

from siamese_surf.alignment.transform import Size, Transform, corners


def shared_region(transform: Transform, found_size: Size, query_size: Size) -> tuple[np.ndarray, np.ndarray]:
    """The same (N, 2) polygon in the found image's pixels and in the query's. N is 0 if they do not overlap."""
    outline = cv2.convexHull(transform.outline(found_size).astype(np.float32))
    _, polygon = cv2.intersectConvexConvex(outline, corners(query_size).astype(np.float32))
    in_query = np.empty((0, 2)) if polygon is None else polygon.reshape(-1, 2)
    return transform.inverse().apply(in_query), in_query

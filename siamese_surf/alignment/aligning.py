"""Align two images, or say that nothing aligns them."""

from dataclasses import dataclass

import numpy as np

from siamese_surf.alignment.agreement import measure_agreement
from siamese_surf.alignment.fitting import Fit, fit_features
from siamese_surf.alignment.overlay import refine_overlay
from siamese_surf.alignment.transform import Transform
from siamese_surf.alignment.view import View, extract_features
from siamese_surf.images import ImageSource, Picture, load_image

SIDE = 640
KEYPOINTS = 1200
MIN_AGREEMENT = 0.4
MIN_INLIERS = 4
CONVINCING_SUPPORT = 20


@dataclass(frozen=True, eq=False)
class Alignment:
    transform: Transform
    inliers: int
    found_points: np.ndarray
    """(inliers, 2) matched keypoints, in pixels of the full size."""
    query_points: np.ndarray


def align(found: ImageSource | Picture, query: ImageSource | Picture) -> Alignment | None:
    """Where `found` lies in `query`, mirrored or not. None if no map can be trusted."""
    pictures = load_image(found, SIDE), load_image(query, SIDE)
    return align_views(*(View(p, extract_features(p.grey, p.size, SIDE, KEYPOINTS, None)) for p in pictures))


def fit_views(found: View, query: View) -> list[Fit]:
    """The best map to the query and the best to its mirror image, the better first."""
    direct, mirrored = fit_features(found.features, query.features), fit_features(found.features, query.mirrored_features)
    fits = [fit for fit in (direct, mirrored and mirrored.unmirrored()) if fit]
    return sorted(fits, key=lambda fit: -fit.support)


def align_views(found: View, query: View) -> Alignment | None:
    for fit in fit_views(found, query):
        if fit.inliers < MIN_INLIERS:
            continue
        overlay = refine_overlay(found.whole, query.content, fit.matrix)
        if overlay and measure_agreement(overlay.cells).share > MIN_AGREEMENT:
            matrix = overlay.matrix
        elif fit.support > CONVINCING_SUPPORT:
            matrix = fit.matrix
        else:
            continue
        transform = Transform.from_matrix(matrix, fit.found_points.mean(0))
        return Alignment(transform, fit.inliers, fit.found_points, fit.query_points)
    return None

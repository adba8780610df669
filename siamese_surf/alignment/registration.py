"""A map between two images, proposed by keypoints or by a sliding frame, and refined on the pixels."""

from dataclasses import dataclass

import numpy as np

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.fitting import Fit, fit_features
from siamese_surf.alignment.frames import Frame, place_frame
from siamese_surf.alignment.overlay import Overlay, refine_overlay
from siamese_surf.alignment.repeats import moved_inside
from siamese_surf.alignment.transform import Transform

# Chance gives a support of up to about 7.
MIN_SUPPORT = 4.5
CONVINCING_SUPPORT = 12.0
CONVINCING_SHARE = 0.5
CLOSE_SHARE = 0.75
EXACT_SHARE = 0.9
WHOLE_COVER = 0.9
RUNNER_UP_SUPPORT = 0.6
# A perfectly symmetric picture is not to be called mirrored.
MIRROR_PENALTY = 0.02


@dataclass(frozen=True, eq=False)
class Registration:
    fit: Fit
    overlay: Overlay | None = None
    """None where the pixels hardly overlap or clearly differ."""

    @property
    def share(self) -> float:
        return self.overlay.share if self.overlay else 0.0

    @property
    def is_distinctive(self) -> bool:
        """Varied keypoints agree beyond chance. The more of the pixels agree too, the fewer keypoints that takes."""
        needed = CONVINCING_SUPPORT - (CONVINCING_SUPPORT - MIN_SUPPORT) * min(1, self.share / CONVINCING_SHARE)
        return self.fit.is_varied and self.fit.support >= needed

    @property
    def is_trusted(self) -> bool:
        """The map is no chance, even if its keypoints look alike, as on a page of text."""
        return self.is_distinctive or self.fit.support >= CONVINCING_SUPPORT

    @property
    def is_aligned(self) -> bool:
        """The map lays one image onto the other. On a plain pattern, other maps would too."""
        return self.is_distinctive or self.share >= (CLOSE_SHARE if self.fit.inliers else EXACT_SHARE)

    @property
    def matrix(self) -> np.ndarray:
        """Refined on the pixels, where they agree well enough to be believed over the keypoints."""
        return self.overlay.matrix if self.overlay and self.share >= CONVINCING_SHARE else self.fit.matrix

    @property
    def transform(self) -> Transform:
        points = self.overlay.overlap if self.overlay else self.fit.found_points
        return Transform.from_matrix(self.matrix, points.mean(0))


def fit_images(found: DescribedImage, query: DescribedImage) -> list[Fit]:
    """The maps to the query and to its mirror image that are worth refining, the better first."""
    direct = fit_features(found.features, query.features)
    mirrored = fit_features(found.features, query.mirrored_features)
    fits = sorted(filter(None, [direct, mirrored and mirrored.unmirrored()]), key=lambda fit: -fit.support)
    return [fit for fit in fits if fit.support >= max(MIN_SUPPORT, RUNNER_UP_SUPPORT * fits[0].support)]


def register(found: DescribedImage, query: DescribedImage) -> Registration | None:
    """The best that keypoints can show. A nearly symmetric picture is tried both ways round."""
    refined = [_refined(found, query, fit) for fit in fit_images(found, query)]
    best = max(
        refined, key=lambda one: (one.is_distinctive, one.share - MIRROR_PENALTY * one.transform.mirrored), default=None
    )
    return best and _in_the_right_repeat(found, query, best)


def register_frame(found: DescribedImage, query: DescribedImage, frame: Frame) -> Registration:
    """The best that sliding a frame of the query over the found image can show."""
    return _refined(found, query, Fit.without_keypoints(place_frame(found.picture, frame)))


def _in_the_right_repeat(found: DescribedImage, query: DescribedImage, registration: Registration) -> Registration:
    """Where the pixels agree but a part of each image is left over, another repeat may hold all of the query."""
    overlay = registration.overlay
    if not overlay or overlay.share < CLOSE_SHARE or max(overlay.found_cover, overlay.query_cover) > WHOLE_COVER:
        return registration
    fit = moved_inside(found.content, query.content, registration.fit, overlay.matrix)
    moved = _refined(found, query, fit) if fit else registration
    return moved if moved.share > EXACT_SHARE * overlay.share else registration


def _refined(found: DescribedImage, query: DescribedImage, fit: Fit) -> Registration:
    return Registration(fit, refine_overlay(found.content, query.content, fit.matrix, Registration(fit).is_trusted))

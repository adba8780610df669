"""Whether this very picture is in the query, or only fits it. Every claim of either kind is made here."""

from dataclasses import dataclass, replace

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.frames import Frame
from siamese_surf.alignment.overlay import refine_overlay
from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.pyramid import Pyramid
from siamese_surf.alignment.registration import WHOLE_COVER, Registration, register, register_frame
from siamese_surf.alignment.transform import Transform, local_zoom
from siamese_surf.inference.pair_format import SIDE
from siamese_surf.verification.inspection import VERIFIED_CONFIDENCE, Inspection, inspect
from siamese_surf.verification.levels import MIN_ZOOM
from siamese_surf.verification.tiles import whole_tile

# Below this share of coinciding edges, a chance fit is not worth the network's time.
MIN_SHARE = 0.3
# Between these, a thumbnail leaves the question open, and the file is read.
DOUBTFUL = (0.03, 0.97)
# A thumbnail that would have to be enlarged this much to fill a tile is not even tried.
MAX_ENLARGEMENT = 2.5


@dataclass(frozen=True, eq=False)
class Verification:
    registration: Registration
    inspection: Inspection | None = None
    """None if the pixels were not compared."""

    @property
    def confidence(self) -> float:
        return self.inspection.confidence if self.inspection else 0.0

    @property
    def verified(self) -> bool:
        return self.confidence >= VERIFIED_CONFIDENCE

    @property
    def shows_shared_content(self) -> bool:
        """The images have the picture, or a distinctive part, in common: they are more than alike."""
        return self.verified or self.registration.is_distinctive

    @property
    def transform(self) -> Transform | None:
        """None unless the map can be trusted to lay one image onto the other."""
        overlay = self.registration.overlay
        if self.verified and overlay:
            return Transform.from_matrix(overlay.matrix, overlay.overlap.mean(0))
        return self.registration.transform if self.registration.is_aligned else None

    @property
    def explained(self) -> float:
        """From 0 to 1: how much of the query the found image accounts for, and how exactly."""
        overlay = self.registration.overlay
        if not (overlay and self.inspection):
            return 0.0
        covers = min(overlay.query_cover, 1) ** 0.5 * (0.9 + 0.1 * min(overlay.found_cover, 1))
        return self.inspection.agreeing * covers * (1 - min(max(overlay.error, 0), 1) / 2)

    @property
    def strength(self) -> tuple[bool, bool, float]:
        """Orders the verifications of one pair of images."""
        return self.verified, self.registration.is_distinctive, self.registration.share


def examine(found: DescribedImage, query: DescribedImage) -> Verification | None:
    """Under the best map that keypoints give. None if they give none."""
    registration = register(found, query)
    return verify(found, query, registration) if registration else None


def examine_frame(found: DescribedImage, query: DescribedImage, frame: Frame) -> Verification:
    """Under the best map that sliding a frame of the query over the found image gives."""
    return verify(found, query, register_frame(found, query, frame))


def verify(found: DescribedImage, query: DescribedImage, registration: Registration) -> Verification:
    """On the pixels at hand. Where those are too few to fill a tile and leave a doubt, again on the files' own."""
    outline = part_inside(found.content.outline, registration.fit.matrix, query.content.outline)
    if not area(outline):
        return Verification(registration)
    wanted, zoom = min(1, SIDE / area(outline) ** 0.5), local_zoom(registration.fit.matrix, outline)
    at_hand = min(found.content.resolution, query.content.resolution * zoom)
    first = Verification(registration)
    if at_hand * MAX_ENLARGEMENT > wanted or not registration.is_distinctive:
        first = _inspected(found, query, (found.content, query.content), registration)
        is_open = DOUBTFUL[0] < first.confidence < DOUBTFUL[1]
        if not (is_open and at_hand * MIN_ZOOM < wanted):
            return first
    finer = found.content_at(wanted), query.content_at(wanted / zoom)
    overlay = refine_overlay(*finer, registration.matrix, registration.is_trusted)
    return _inspected(found, query, finer, replace(registration, overlay=overlay)) if overlay else first


def _inspected(
    found: DescribedImage, query: DescribedImage, pair: tuple[Pyramid, Pyramid], registration: Registration
) -> Verification:
    overlay = registration.overlay
    if overlay is None:
        return Verification(registration)
    # Smooth images have no edges to coincide.
    is_whole = min(overlay.found_cover, overlay.query_cover) > WHOLE_COVER
    is_promising = registration.is_distinctive or overlay.share >= MIN_SHARE or is_whole
    return Verification(
        registration,
        inspect(found, query, whole_tile(*pair, overlay, registration.fit), overlay) if is_promising else None,
    )

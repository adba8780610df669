"""Alignment without keypoints, for stripes, checks and smooth images: straighten the query's frame, and slide it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy import float32, uint64

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.polygons import as_quadrilateral
from siamese_surf.alignment.transform import corners, resizing, shifting, size_of
from siamese_surf.images import Picture, shrink
from siamese_surf.support.compiled import kernel

STRAIGHTENED_SIDE = 224
MIN_QUADRILATERAL_FILL = 0.85
FILLED_SHARE = 0.95
TEMPLATE_SIDE = 24
# The found image is searched at these sides, so the query may be its whole or down to a sixth of its area.
SEARCH_SIDES = (24, 26, 28, 29, 30, 32, 34, 36, 38, 40, 43, 46, 49, 52, 56)
POSES = 8
FLAT_VARIANCE = 4.0
# Among equally good places in a repeating pattern, the largest is the likeliest.
WHOLE_BONUS = 0.03
# Stripes fit equally well in several poses, and then the least turned is the likeliest.
POSE_PENALTY = 0.0005


@dataclass(frozen=True, eq=False)
class Frame:
    """A quadrilateral of the query, straightened. Which of its sides is up is unknown."""

    pixels: np.ndarray
    to_query: np.ndarray
    """(3, 3), to the query at full size."""

    def turns(self, count: int) -> list[np.ndarray]:
        """The pixels as they are, and then by quarter turns."""
        return [np.ascontiguousarray(np.rot90(self.pixels, quarters)) for quarters in range(count)]

    @cached_property
    def templates(self) -> np.ndarray:
        """(POSES, side, side) grey, of mean 0 and length 1: four quarter turns, each also mirrored."""
        square = _grey_square(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), TEMPLATE_SIDE)
        square -= square.mean()
        square /= np.sqrt((square**2).sum() + FLAT_VARIANCE * square.size)
        return np.stack([_posed(square, pose) for pose in range(POSES)])


def own_frame(query: DescribedImage) -> Frame:
    return straighten(query.picture, own_corners(query))


def own_corners(image: DescribedImage) -> np.ndarray:
    """(4, 2): of the picture within plain margins, or else of all of it."""
    quadrilateral = as_quadrilateral(image.content.outline, MIN_QUADRILATERAL_FILL)
    return corners(image.picture.size) if quadrilateral is None else quadrilateral


def stands_free(image: DescribedImage) -> bool:
    """Its `own_corners` have margins all round. Those that turning leaves are only in the corners."""
    return bool((np.ptp(own_corners(image), axis=0) < FILLED_SHARE * np.array(image.picture.size)).all())


def straighten(picture: Picture, quadrilateral: np.ndarray) -> Frame:
    """Turned by as little as possible."""
    offsets = quadrilateral - quadrilateral.mean(0)
    clockwise = quadrilateral[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(clockwise, -1, axis=0) - clockwise
    top = np.argmax((sides - np.roll(sides, 2, axis=0))[:, 0] / np.hypot(*(sides - np.roll(sides, 2, axis=0)).T))
    lengths = np.hypot(*np.roll(sides, -top, axis=0).T).reshape(2, 2).mean(0)
    zoom = STRAIGHTENED_SIDE / lengths.max()
    width, height = (max(1, round(length * zoom)) for length in lengths)
    to_query = cv2.getPerspectiveTransform(
        corners((width, height)).astype(np.float32), np.roll(clockwise, -top, axis=0).astype(np.float32)
    )
    source = shrink(picture.pixels, max(1, round(1.3 * zoom * max(picture.size))))
    warp = resizing(picture.size, size_of(source)) @ to_query
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return Frame(
        cv2.warpPerspective(source, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE), to_query
    )


def place_frame(found: Picture, frame: Frame) -> np.ndarray:
    """The (3, 3) map from `found` to the query under which the frame correlates best with a part of `found`."""
    small = _grey_square(found.grey, 2 * SEARCH_SIDES[-1])
    places = [(*_best_place(_grey_square(small, side), frame.templates), side) for side in SEARCH_SIDES]
    _, pose, x, y, side = max(places, key=lambda place: place[0] + WHOLE_BONUS * (place[-1] == TEMPLATE_SIDE))
    to_template = shifting(-x, -y) @ resizing(found.size, (side, side))
    to_frame = resizing((TEMPLATE_SIDE, TEMPLATE_SIDE), size_of(frame.pixels)) @ _unposing(pose)
    return frame.to_query @ to_frame @ to_template


def _grey_square(grey: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(grey.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)


def _posed(square: np.ndarray, pose: int) -> np.ndarray:
    return np.rot90(square[:, ::-1] if pose >= 4 else square, pose)


def _unposing(pose: int) -> np.ndarray:
    """From a posed template's pixels to the plain one's, read off three of them."""
    rows, columns = (_posed(axis, pose) for axis in np.indices((TEMPLATE_SIDE, TEMPLATE_SIDE)))
    origin, right, down = (np.array([columns[at], rows[at], 1.0]) for at in ((0, 0), (0, 1), (1, 0)))
    return np.column_stack([right - origin, down - origin, origin])


@kernel
def _best_place(image: np.ndarray, templates: np.ndarray) -> tuple[float, int, int, int]:
    """Normalised correlation, pose, x and y. For images this small, OpenCV's matchTemplate is all overhead."""
    pixels = TEMPLATE_SIDE * TEMPLATE_SIDE
    window, flat = np.empty(pixels, float32), templates.reshape(POSES, pixels)
    best, best_pose, best_x, best_y = -1.0, 0, 0, 0
    for y in range(len(image) - TEMPLATE_SIDE + 1):
        for x in range(len(image) - TEMPLATE_SIDE + 1):
            for row in range(TEMPLATE_SIDE):
                for column in range(TEMPLATE_SIDE):
                    window[row * TEMPLATE_SIDE + column] = image[uint64(y + row), uint64(x + column)]
            total = energy = float32(0)
            for i in range(pixels):
                total += window[i]
                energy += window[i] * window[i]
            length = np.sqrt(max(float(energy - total * total / pixels), 0.0) + FLAT_VARIANCE * pixels)
            for pose in range(POSES):
                product = float32(0)
                for i in range(pixels):
                    product += window[i] * flat[pose, i]
                product *= 1 - POSE_PENALTY * pose
                if product > best * length:
                    best, best_pose, best_x, best_y = product / length, pose, x, y
    return best, best_pose, best_x, best_y

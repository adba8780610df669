"""One page or frame of a file with its transparency, and how it looks from the pixels of another."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import cv2
import numpy as np

from siamese_surf.alignment.transform import corners, project, resizing, shifting, size_of
from siamese_surf.images.picture import Size

Window = tuple[int, int, int, int]
"""Left, top, width and height."""

SAME_SCALE = 1.02
KERNEL_REACH = 5


@dataclass(frozen=True, eq=False)
class Layer:
    pixels: np.ndarray
    """uint8 RGB (H, W, 3), as a viewer shows it."""
    alpha: np.ndarray | None = None
    """uint8 (H, W), unless all is opaque."""
    palette: np.ndarray | None = None
    """uint8 (N, 3), if the colours were rounded to these."""
    quantisation: list[int] | None = None
    """The 64 steps in which a JPEG holds its brightness."""
    _reduced: dict[Size, "Layer"] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    def is_identical(self, other: "Layer") -> bool:
        if self.size != other.size or (self.alpha is None) != (other.alpha is None):
            return False
        planes = ((self.pixels[:1], other.pixels[:1]), (self.pixels, other.pixels), (self.alpha, other.alpha))
        return all(
            ours is None or theirs is None or not cv2.norm(ours, theirs, cv2.NORM_INF) for ours, theirs in planes
        )

    def reduced_for(self, matrix: np.ndarray) -> tuple["Layer", np.ndarray]:
        """Averaged down to the scale at which the (3, 3) map shows it, and what is left of the map."""
        zooms = axis_zooms(matrix)
        if zooms.min() * SAME_SCALE > 1:
            return self, matrix
        width, height = np.rint(np.minimum(zooms, 1) * self.size).clip(1).astype(int).tolist()
        if (reduced := self._reduced.get((width, height))) is None:
            resize = partial(cv2.resize, dsize=(width, height), interpolation=cv2.INTER_AREA)
            reduced = Layer(resize(self.pixels), None if self.alpha is None else resize(self.alpha), self.palette)
            self._reduced.clear()  # Each step of one comparison asks for the same size.
            self._reduced[width, height] = reduced
        return reduced, matrix @ resizing((width, height), self.size)


def axis_zooms(matrix: np.ndarray) -> np.ndarray:
    """(2,): by how much an affine map enlarges the width and the height."""
    return np.hypot(*matrix[:2, :2])


def render(pixels: np.ndarray, matrix: np.ndarray, window: Window, interpolation: int = cv2.INTER_CUBIC) -> np.ndarray:
    """What the affine map brings into a window. Only that part is read, since OpenCV warps no very long image."""
    back = np.linalg.inv(matrix) @ shifting(*window[:2])
    outline, last = project(back, corners(window[2:])), np.array(size_of(pixels)) - 1
    left, top = (outline.min(0) - KERNEL_REACH).clip(0, last).astype(int)
    right, bottom = (outline.max(0) + KERNEL_REACH).clip(0, last).astype(int) + 1
    back = shifting(-left, -top) @ back
    if np.abs(back - np.rint(back)).max() < 1e-6:
        interpolation = cv2.INTER_NEAREST
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels[top:bottom, left:right], back[:2], window[2:], None, flags, cv2.BORDER_REPLICATE)

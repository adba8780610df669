"""Maps between the pixels of two images. The centre of the first pixel is (0, 0), and y points down."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from siamese_surf.images.picture import Size


@dataclass(frozen=True, eq=False)
class Transform:
    """From the found image's pixels to the query's, both at full size."""

    matrix: np.ndarray
    """(3, 3). The last row is (0, 0, 1) unless the query shows the picture in perspective."""
    rotation: float
    """Degrees counter-clockwise, from -180 to 180, after any mirroring from left to right."""
    scale: float
    mirrored: bool

    @classmethod
    def from_matrix(cls, matrix: np.ndarray, at: np.ndarray) -> Self:
        """Under perspective, rotation and scale vary over the picture: they are taken `at` a point of it."""
        (a, b), (c, d) = local_linear_map(matrix, at).tolist()
        determinant = a * d - b * c
        if determinant < 0:
            a, c = -a, -c
        rotation = math.degrees(math.atan2(b - c, a + d))
        return cls(matrix / matrix[2, 2], rotation, math.sqrt(abs(determinant)), determinant < 0)

    def apply(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) -> (N, 2)."""
        return project(self.matrix, points)

    def outline(self, size: Size) -> np.ndarray:
        """(4, 2): where the corners of a found image of this size lie in the query."""
        return self.apply(corners(size))

    def inverse(self) -> Self:
        rotation = self.rotation if self.mirrored else -self.rotation
        matrix = np.linalg.inv(self.matrix)
        return type(self)(matrix / matrix[2, 2], rotation, 1 / self.scale, self.mirrored)

    def as_dict(self) -> dict[str, Any]:
        return {
            "matrix": self.matrix.tolist(),
            "rotation": round(self.rotation, 2) + 0.0,
            "scale": float(f"{self.scale:.5g}"),
            "mirrored": self.mirrored,
        }


def project(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., 2) points through a (3, 3) matrix."""
    mapped = np.asarray(points) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def local_linear_map(matrix: np.ndarray, at: np.ndarray) -> np.ndarray:
    """(2, 2): the derivative of the map at a point."""
    mapped = matrix[:, :2] @ at + matrix[:, 2]
    return (matrix[:2, :2] - np.outer(mapped[:2] / mapped[2], matrix[2, :2])) / mapped[2]


def local_zoom(matrix: np.ndarray, outline: np.ndarray) -> float:
    """How much the map enlarges the middle of an (N, 2) outline."""
    return math.sqrt(abs(np.linalg.det(local_linear_map(matrix, outline.mean(0)))))


def corners(size: Size) -> np.ndarray:
    """(4, 2) outer corners, clockwise from the top left."""
    width, height = size
    return np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5


def resizing(old_size: Size, new_size: Size) -> np.ndarray:
    """The (3, 3) map from an image to its resized self."""
    x, y = new_size[0] / old_size[0], new_size[1] / old_size[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def shifting(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def size_of(pixels: np.ndarray) -> Size:
    return pixels.shape[1], pixels.shape[0]

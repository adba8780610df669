"""Where one picture lies in another."""

from siamese_surf.alignment.aligning import Alignment, align
from siamese_surf.alignment.transform import Transform

__all__ = ["Alignment", "Transform", "align"]

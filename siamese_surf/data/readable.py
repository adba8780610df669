"""Leave out the files of a set that cannot be decoded."""

from collections.abc import Callable, Sequence
from pathlib import Path

from siamese_surf.errors import ImageError, SiameseSurfError
from siamese_surf.images import load_image
from siamese_surf.support.parallel import map_in_order
from siamese_surf.support.progress import track, warn
from siamese_surf.tables.image_sets import ImageSet

CHECKING_SIDE = 16


def readable_images(images: ImageSet, tell: Callable[[str], object] = warn) -> ImageSet:
    """Each of the others is named through `tell`."""
    causes = unreadable_files(images.paths)
    for position, cause in causes.items():
        tell(f"Skipped {images.paths[position]}: {cause}")
    if len(causes) == len(images):
        raise SiameseSurfError(f"none of the {len(images)} images can be read")
    return images.take(position for position in range(len(images)) if position not in causes)


def unreadable_files(paths: Sequence[Path]) -> dict[int, str]:
    """Their positions, with the cause of each."""

    def cause(path: Path) -> str | None:
        try:
            load_image(path, CHECKING_SIDE)
        except ImageError as error:
            return str(error).removeprefix(f"{path}: ")
        return None

    causes = track(map_in_order(cause, paths), "Checking images", len(paths))
    return {position: found for position, found in enumerate(causes) if found}

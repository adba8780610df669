"""Real photos that scikit-image and scikit-learn install with themselves, each under terms that allow showing it."""

from importlib.util import find_spec
from pathlib import Path

from siamese_surf.errors import SiameseSurfError

SCIKIT_IMAGE_PHOTOS = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "cell.png",
    "chelsea.png",
    "clock_motion.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "retina.jpg",
    "rocket.jpg",
    "text.png",
)
SCIKIT_LEARN_PHOTOS = ("china.jpg", "flower.jpg")
CREDITS = (
    "china.jpg (flickr.com/photos/danielbuechele) and flower.jpg (flickr.com/photos/vultilion) come with scikit-learn, "
    "which credits danielbuechele, under CC BY 2.0 (creativecommons.org/licenses/by/2.0). Queries are altered copies.",
    "The other photos come with scikit-image, which lists them as CC0, public domain or free of known restrictions.",
)


def sample_photos() -> dict[str, Path]:
    """By file name. Neither library is imported, and nothing is downloaded."""
    folders = {
        _package_folder("skimage") / "data": SCIKIT_IMAGE_PHOTOS,
        _package_folder("sklearn") / "datasets" / "images": SCIKIT_LEARN_PHOTOS,
    }
    return {name: folder / name for folder, names in folders.items() for name in names if (folder / name).is_file()}


def _package_folder(name: str) -> Path:
    package = find_spec(name)
    if package is None or package.origin is None:
        raise SiameseSurfError(f"the sample photos come with the package {name}, which is not installed")
    return Path(package.origin).parent

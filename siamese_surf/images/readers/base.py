"""What the reader of a format provides, and the limits that hold for all of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from PIL import ExifTags, Image

from siamese_surf.errors import ImageError
from siamese_surf.images.picture import Size

MAX_PIXELS = 250_000_000
MAX_PAGES = 10_000
DAMAGED_HEADER = "the image's header is damaged, or of a kind that cannot be read"
ORIENTATIONS = range(1, 9)
SWAPPING_ORIENTATIONS = range(5, 9)
VIDEO_START = re.compile(rb"ftyp(?<=\0\0\0.ftyp)", re.S)
"""A motion photo has an MP4 file after its picture. HEIF, AVIF and others begin with the same kind of box."""
OWN_HEADER_BYTES = 64

SideFor = Callable[[Size], int | None]
"""From the full upright size to the longest side that is wanted, or None for all of it."""


@dataclass(frozen=True)
class Decoded:
    """An image as it is stored, which stands for one of `size` if it was decoded at less than that.

    `extent` is the part of it that shows the picture: a reduced JPEG ends in partly filled pixels.
    """

    image: Image.Image
    orientation: int = 1
    size: Size | None = None
    extent: tuple[float, float] | None = None


class Reader:
    """One open file. Its pages are numbered from 0, and are quickest to decode in that order."""

    animated = False
    """Whether the pages are frames of one scene, of which a few can stand for all."""

    def __init__(self, file: BinaryIO, kind: str) -> None:
        self.file, self.kind = file, kind

    def numbers(self) -> Sequence[int]:
        """It may stop counting once it is past `MAX_PAGES`."""
        return [0]

    def size(self, number: int) -> Size:
        """From the header alone, either way up."""
        raise NotImplementedError

    def may_be_transparent(self, number: int) -> bool:
        return True

    def holds_more_than_pixels(self) -> bool:
        """Something that no comparison of the pages can see: sensor data, text, layers, a gain map or a video."""
        self.file.seek(0)
        return bool(VIDEO_START.search(self.file.read(), OWN_HEADER_BYTES))

    def is_deep(self, number: int) -> bool:
        """Whether it has more bits a sample than the 8 that are decoded."""
        return False

    def exif(self) -> dict[str, object]:
        """The first page's EXIF tags by name, as far as they can be read without its pixels."""
        return {}

    def decode(self, number: int, side_for: SideFor) -> Decoded:
        raise NotImplementedError

    def close(self) -> None:
        pass


def check_size(size: Size) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise ImageError(f"{size[0]} x {size[1]} pixels is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def upright_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation in SWAPPING_ORIENTATIONS else size


def named_tags(exif: bytes) -> dict[str, object]:
    try:
        tags = Image.Exif()
        tags.load(exif)
        return {ExifTags.TAGS.get(tag, ""): value for tag, value in {**tags, **tags.get_ifd(ExifTags.IFD.Exif)}.items()}
    except Exception:  # Broken metadata is no fault of the picture.
        return {}


def orientation_of(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        return orientation if orientation in ORIENTATIONS else 1
    except Exception:  # Viewers show an image with broken EXIF as it is stored.
        return 1

"""The formats that Pillow reads."""

import re
import struct
from collections.abc import Sequence
from importlib import import_module
from typing import Any, BinaryIO

from PIL import Image, ImageFile

from siamese_surf.errors import ImageError
from siamese_surf.images.depth import WHITE_OF_14_BITS, image_of
from siamese_surf.images.picture import Size, fitted_size
from siamese_surf.images.readers.base import (
    DAMAGED_HEADER,
    Decoded,
    Reader,
    SideFor,
    named_tags,
    orientation_of,
    upright_size,
)
from siamese_surf.images.video_colour import CodePoints

PLUGIN_SPELLINGS = {"WEBP": "WebP", "JPEG2000": "Jpeg2K"}
CODE_POINTS = {
    "AVIF": re.compile(rb"colrnclx\x00(.)\x00(.)", re.S),
    "PNG": re.compile(rb"\x00\x00\x00\x04cICP(.)(.)", re.S),
}
"""Pillow does not pass these on."""
DEEP_TILE = re.compile(r";16B|'RGB', \d{4,}")
"""As Pillow describes the samples of a 16-bit PNG or PPM."""
HEADER_BYTES = 2**14
MP_ENTRIES = 0xB002
FRAME_ROLE, PREVIEW_ROLE = "Multi-Frame", "Thumbnail"


class PillowReader(Reader):
    animated = True

    def __init__(self, file: BinaryIO, kind: str) -> None:
        super().__init__(file, kind)
        self._colour = _stated_colour(file, kind)
        self._image: ImageFile.ImageFile | None = None

    def numbers(self) -> Sequence[int]:
        if self.kind == "JPEG":  # Most further images in a JPEG are previews or gain maps; a stereo pair's is not.
            return [0, *(number for number, role in self._further_images().items() if FRAME_ROLE in role)]
        return [0] if self.kind == "PSD" else range(getattr(self._at(0), "n_frames", 1))

    def size(self, number: int) -> Size:
        return self._at(number).size

    def may_be_transparent(self, number: int) -> bool:
        return self._at(number).has_transparency_data

    def holds_more_than_pixels(self) -> bool:
        has_maps = any(FRAME_ROLE not in role and PREVIEW_ROLE not in role for role in self._further_images().values())
        return self.kind in ("PSD", "ICO") or has_maps or super().holds_more_than_pixels()

    def is_deep(self, number: int) -> bool:
        image = self._at(number)
        return image.mode.startswith(("I", "F")) or bool(DEEP_TILE.search(str(image.tile[:1])))

    def exif(self) -> dict[str, object]:
        return named_tags(self._at(0).info.get("exif") or b"")

    def decode(self, number: int, side_for: SideFor) -> Decoded:
        image = self._at(number)
        if self.kind == "JPEG":
            self._image = None
            return decode_jpeg_reduced(image, orientation_of(image), side_for)
        deep_colour = self.kind == "PNG" and re.search(r"(RGBA?|LA);16", str(image.tile[:1]))
        image.load()  # A PNG's EXIF may follow its pixels.
        image.info.update(self._colour)
        if getattr(image, "is_animated", False):
            return Decoded(image, orientation_of(image))
        self._image = None  # The pixels are freed as soon as the caller is done with them.
        return Decoded(self._with_low_bytes(image) if deep_colour else image, orientation_of(image))

    def _at(self, number: int) -> ImageFile.ImageFile:
        if self._image is None:
            self.file.seek(0)
            self._image = open_with_pillow(self.file, self.kind)
        if self.kind != "PSD":  # Its frames are layers, and it opens on the flattened picture.
            self._image.seek(number)
        return self._image

    def _further_images(self) -> dict[int, str]:
        """The role of each, in a JPEG that holds several."""
        entries = getattr(self._at(0), "mpinfo", {}).get(MP_ENTRIES, [])
        return {number: entry["Attribute"]["MPType"] for number, entry in enumerate(entries) if number}

    def _with_low_bytes(self, image: Image.Image) -> Image.Image:
        """Pillow keeps only the top byte of 16-bit colour, which is nearly empty for a sensor's 12 bits."""
        extrema: Any = image.getextrema()
        if max(high for _, high in extrema[:3]) > WHITE_OF_14_BITS >> 8:
            return image
        from imagecodecs import png_decode

        self.file.seek(0)
        deep = image_of(png_decode(self.file.read()))
        deep.info = {key: value for key, value in image.info.items() if key != "transparency"}
        return deep


def open_with_pillow(file: BinaryIO, kind: str) -> ImageFile.ImageFile:
    """As `Image.open`, but without its limit on pixels, which refuses real scans and which only a global can raise."""
    import_module(f"PIL.{PLUGIN_SPELLINGS.get(kind, kind.capitalize())}ImagePlugin")
    try:
        return Image.OPEN[kind][0](file, "")
    except (SyntaxError, IndexError, TypeError, struct.error) as error:
        raise ImageError(DAMAGED_HEADER) from error


def decode_jpeg_reduced(image: Image.Image, orientation: int, side_for: SideFor) -> Decoded:
    """A JPEG decodes at a half, a quarter or an eighth of its size in a fraction of the time."""
    size = image.size
    draft = image.draft(None, fitted_size(size, side_for(upright_size(size, orientation))))
    return Decoded(image, orientation, size, draft[1][2:] if draft else None)


def _stated_colour(file: BinaryIO, kind: str) -> dict[str, Any]:
    file.seek(0)
    found = CODE_POINTS[kind].search(file.read(HEADER_BYTES)) if kind in CODE_POINTS else None
    return CodePoints(ord(found[1]), ord(found[2])).as_info() if found else {}

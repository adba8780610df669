"""HEIC and other HEIF files, through pillow-heif's own interface: its Pillow plugin would change the host process."""

from collections.abc import Sequence
from typing import BinaryIO

from pillow_heif import HeifImage, open_heif

from siamese_surf.images.picture import Size
from siamese_surf.images.readers.base import Decoded, Reader, SideFor, named_tags


class HeifReader(Reader):
    """Page 0 is the primary image, and the others follow in the order of the file."""

    animated = True

    def __init__(self, file: BinaryIO, kind: str) -> None:
        super().__init__(file, kind)
        self._images: list[HeifImage | None] = self._open()

    def numbers(self) -> Sequence[int]:
        return range(len(self._images))

    def size(self, number: int) -> Size:
        return self._at(number).size

    def may_be_transparent(self, number: int) -> bool:
        return self._at(number).has_alpha

    def holds_more_than_pixels(self) -> bool:
        info = self._at(0).info
        return bool(info.get("depth_images") or info.get("aux")) or super().holds_more_than_pixels()

    def is_deep(self, number: int) -> bool:
        return self._at(number).info.get("bit_depth", 8) > 8

    def exif(self) -> dict[str, object]:
        return named_tags(self._at(0).info.get("exif") or b"")

    def decode(self, number: int, side_for: SideFor) -> Decoded:
        image = self._at(number).to_pillow()  # libheif turns it upright.
        self._images[number] = None  # It would keep its pixels.
        return Decoded(image)

    def _at(self, number: int) -> HeifImage:
        return self._images[number] or self._open()[number]

    def _open(self) -> list:
        self.file.seek(0)
        return sorted(open_heif(self.file, convert_hdr_to_8bit=True), key=lambda image: not image.info["primary"])

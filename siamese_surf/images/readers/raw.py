"""Camera raw files, through LibRaw: the camera's own preview, or the sensor's data where that is too small."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import rawpy
from PIL import Image

from siamese_surf.errors import ImageError
from siamese_surf.images.picture import Size
from siamese_surf.images.readers.base import Decoded, Reader, SideFor, check_size, orientation_of
from siamese_surf.images.readers.pillow import decode_jpeg_reduced, open_with_pillow

LEAST_PREVIEW_SIDE = 1000
HALVED_ABOVE_SIDE = 3000
"""Half the size needs no demosaicing, which takes most of the time."""
ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}


class RawReader(Reader):
    def __init__(self, file: BinaryIO, kind: str) -> None:
        super().__init__(file, kind)
        file.seek(0)
        with _failures_explained():
            self._raw = rawpy.imread(file)

    def size(self, number: int) -> Size:
        return self._raw.sizes.width, self._raw.sizes.height

    def may_be_transparent(self, number: int) -> bool:
        return False

    def holds_more_than_pixels(self) -> bool:
        return True

    def decode(self, number: int, side_for: SideFor) -> Decoded:
        sensor, preview = self.size(number), self._preview()
        if preview is None or max(preview.size) < min(LEAST_PREVIEW_SIDE, max(sensor) / 2):
            with _failures_explained():
                pixels = self._raw.postprocess(use_camera_wb=True, half_size=max(sensor) > HALVED_ABOVE_SIDE)
            return Decoded(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels))
        check_size(preview.size)
        turned_already = (preview.height > preview.width) != (sensor[1] > sensor[0])
        orientation = orientation_of(preview)
        if orientation == 1 and not turned_already:
            orientation = ORIENTATION_OF_FLIP.get(self._raw.sizes.flip, 1)
        return decode_jpeg_reduced(preview, orientation, side_for)

    def close(self) -> None:
        self._raw.close()

    def _preview(self) -> Image.Image | None:
        with suppress(rawpy.LibRawError, ImageError):
            data = self._raw.extract_thumb().data
            return open_with_pillow(io.BytesIO(data), "JPEG") if isinstance(data, bytes) else Image.fromarray(data)
        return None


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except rawpy.LibRawError as error:
        raise ImageError("the raw file is damaged, or from a camera that LibRaw does not know") from error

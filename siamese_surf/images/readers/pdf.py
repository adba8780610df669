"""The pages of a PDF, drawn by PDFium."""

import threading
from collections.abc import Sequence
from contextlib import closing
from typing import BinaryIO

from pypdfium2 import PdfDocument

from siamese_surf.images.picture import Size
from siamese_surf.images.readers.base import Decoded, Reader, SideFor
from siamese_surf.images.reduction import OVERSAMPLING

PIXELS_PER_POINT = 200 / 72
MAX_SIDE = 10_000
"""A page has no pixels of its own. It counts as a scan at 200 dpi, or at less if it is larger than a poster."""

_pdfium = threading.RLock()
"""PDFium allows one thread at a time, even across documents."""


class PdfReader(Reader):
    def __init__(self, file: BinaryIO, kind: str) -> None:
        super().__init__(file, kind)
        with _pdfium:
            self._document = PdfDocument(file)
            self._document.init_forms()  # Else filled-in fields stay empty.
            self._count = len(self._document)

    def numbers(self) -> Sequence[int]:
        return range(self._count)

    def size(self, number: int) -> Size:
        with _pdfium:
            width, height = self._document.get_page_size(number)
        scale = min(PIXELS_PER_POINT, MAX_SIDE / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    def may_be_transparent(self, number: int) -> bool:
        return False

    def holds_more_than_pixels(self) -> bool:
        return True

    def decode(self, number: int, side_for: SideFor) -> Decoded:
        size = self.size(number)
        drawn_side = min(max(size), OVERSAMPLING * (side_for(size) or max(size)))
        with (
            _pdfium,
            closing(self._document[number]) as page,
            closing(page.render(scale=drawn_side / max(page.get_size()))) as bitmap,
        ):
            return Decoded(bitmap.to_pil().convert("RGB"), size=size)

    def close(self) -> None:
        with _pdfium:
            self._document.close()

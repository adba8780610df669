"""All that a file shows, read from the file itself at full size."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from siamese_surf.errors import ImageError
from siamese_surf.images import is_camera_raw
from siamese_surf.images.loading import failures_named, reading, upright_alpha, upright_picture, use_page
from siamese_surf.images.readers.base import Decoded, SideFor
from siamese_surf.support.files import file_sha256
from siamese_surf.verification.redundancy.layers import Layer

TIME_TAGS = ("DateTimeOriginal", "SubsecTimeOriginal")
CAMERA_TAGS = ("Make", "Model", TIME_TAGS[0])
LOSSLESS_FORMATS = ("PNG", "TIFF", "BMP", "PPM", "TGA", "PSD")
FULL_PALETTE = 100
"""A file that uses fewer colours had no need to round any."""


class Header(NamedTuple):
    frames: int
    is_deep: bool
    """It has more than 8 bits a sample."""
    holds_more_than_pixels: bool
    is_lossless: bool
    is_transparent: bool
    camera: bool
    """It has a camera's metadata."""
    taken: str


def read_header(path: Path) -> Header:
    with failures_named(path), reading(path) as reader:
        numbers, exif = reader.numbers(), reader.exif()
        # The frames of an animation all have one depth, and reaching a later one would decode those before it.
        is_deep = any(map(reader.is_deep, numbers[:1] if reader.animated else numbers))
        return Header(
            len(numbers),
            is_deep,
            reader.holds_more_than_pixels(),
            reader.kind in LOSSLESS_FORMATS,
            reader.may_be_transparent(numbers[0]),
            not exif.keys().isdisjoint(CAMERA_TAGS),
            ".".join(str(exif.get(tag, "")).strip("\0 ") for tag in TIME_TAGS).strip("."),
        )


def is_raw(path: Path) -> bool:
    """By its name, or else by its content."""
    with suppress(OSError, ImageError), reading(path) as reader:
        return is_camera_raw(path) or reader.kind == "RAW"
    return is_camera_raw(path)


class Original:
    """A file of one frame is decoded once. Of any other, only one frame is held at a time. Raises ImageError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = read_header(path)

    def frames(self) -> Iterator[tuple[Layer, int]]:
        """Each with the milliseconds for which an animation shows it."""
        return iter(self._only_frame) if self.header.frames == 1 else self._read()

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for identical pixels."""
        digest = hashlib.sha256(self._deep_samples() if self.header.is_deep else b"")
        for layer, duration in self.frames():
            digest.update(f"{layer.size} {duration}".encode())
            for plane in (layer.pixels, layer.alpha):
                digest.update(b"" if plane is None else plane.data)
        return digest.digest()

    @cached_property
    def _only_frame(self) -> list[tuple[Layer, int]]:
        return list(self._read())

    def _read(self) -> Iterator[tuple[Layer, int]]:
        def frame(decoded: Decoded, side_for: SideFor) -> tuple[Layer, int]:
            pixels, image = upright_picture(decoded, side_for).pixels, decoded.image
            palette = _palette(pixels) if image.mode == "P" or reader.kind == "GIF" else None
            duration = round(image.info.get("duration") or 0) if self.header.frames > 1 else 0
            quantisation = getattr(image, "quantization", {}).get(0)
            return Layer(pixels, upright_alpha(decoded, side_for), palette, quantisation), duration

        with failures_named(self.path), reading(self.path) as reader:
            for number in reader.numbers():
                yield use_page(reader, number, None, frame)

    def _deep_samples(self) -> bytes:
        """A digest of the bits that the 8-bit pixels lack, or else of the file."""
        is_read, pages = cv2.imdecodemulti(np.fromfile(self.path, np.uint8), cv2.IMREAD_UNCHANGED)
        if not is_read or len(pages) != self.header.frames or any(page.dtype == np.uint8 for page in pages):
            return file_sha256(self.path)
        return b"".join(hashlib.sha256(page.data).digest() for page in pages)


def _palette(pixels: np.ndarray) -> np.ndarray | None:
    """None also for greys, to which any colour would round."""
    colours = np.array([colour for _, colour in Image.fromarray(pixels).getcolors(1024) or []], np.uint8)
    return colours if len(colours) >= FULL_PALETTE and np.ptp(colours, axis=1).any() else None

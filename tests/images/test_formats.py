import io
import shutil
import struct

import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from PIL import Image

from siamese_surf.errors import ImageError
from siamese_surf.images import encode_jpeg, find_images, image_pages, load_image, shrink
from siamese_surf.images.loading import reading
from siamese_surf.images.readers import base
from tests.collection import drawing, save
from tests.images.test_loading import difference

PIXELS = drawing(0, (128, 96))


def write_dng(path, preview, orientation=1):
    """A sensor that saw nothing but grey, so that its picture cannot pass for the preview."""
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (50708, "s", 0, "Test"), (274, "H", 1, orientation)]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as dng:
        jpeg = {"shape": preview.shape, "dtype": "uint8", "compression": "jpeg", "rowsperstrip": len(preview)}
        dng.write(iter([encode_jpeg(preview, 98)]), subfiletype=1, subifds=1, extratags=tags, **jpeg)
        dng.write(np.full((96, 128), 9000, np.uint16), photometric="cfa", extratags=pattern)
    return path


@pytest.mark.parametrize(
    ("name", "options"), [("a.tga", {}), ("a.TGA", {"rle": True}), ("a.ico", {"sizes": [(16, 12), (128, 96)]})]
)
def test_tga_and_ico(tmp_path, name, options):
    path = save(tmp_path / name, PIXELS, **options)
    assert find_images(tmp_path) == [path]
    for source in (path, path.read_bytes()):
        assert np.array_equal(load_image(source).pixels, PIXELS)


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("bits", [1, 8, 10, 14, 16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_jpeg_xl_of_each_depth(container, bits, channels):
    white = 2**bits - 1
    samples = np.rint(np.dstack([PIXELS / 255, np.ones((96, 128))])[:50, :77, :channels] * white)
    samples = samples.astype(np.uint8 if bits <= 8 else np.uint16).squeeze()
    file = imagecodecs.jpegxl_encode(samples, lossless=True, effort=1, bitspersample=bits, usecontainer=container)
    expected = np.broadcast_to(np.atleast_3d(samples)[..., :3], (50, 77, 3)) * (1 / white)
    if bits > 8:  # imagecodecs marks these as linear light.
        expected = np.where(expected > 0.0031308, 1.055 * expected ** (1 / 2.4) - 0.055, 12.92 * expected)
    assert difference(load_image(file).pixels, expected * 255) < 0.6


def test_a_jpeg_packed_as_jpeg_xl_is_upright():
    exif, jpeg = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.fromarray(PIXELS).save(jpeg, "JPEG", quality=95, subsampling=0, exif=exif)
    picture = load_image(imagecodecs.jpegxl_encode_jpeg(jpeg.getvalue()))
    assert picture.size == (96, 128) and difference(picture.pixels, load_image(jpeg.getvalue()).pixels) < 3


@pytest.mark.parametrize("size", [(64, 64), (128, 96), (77, 50), (600, 9), (24, 256)])
def test_the_size_of_jpeg_xl_is_known_before_it_is_decoded(monkeypatch, size):
    monkeypatch.setattr(base, "MAX_PIXELS", 100)
    with pytest.raises(ImageError, match=f"{size[0]} x {size[1]} pixels is larger than the limit"):
        load_image(imagecodecs.jpegxl_encode(np.zeros((*size[::-1], 3), np.uint8), effort=1))


def test_the_pages_of_a_pdf(tmp_path):
    first, second = (Image.fromarray(pixels) for pixels in (PIXELS, drawing(1, (90, 120))))
    first.save(tmp_path / "a.pdf", save_all=True, append_images=[second], resolution=200, quality=98, subsampling=0)
    assert image_pages(tmp_path / "a.pdf") == [0, 1]
    for number, page in enumerate([first, second]):
        picture = load_image(tmp_path / "a.pdf", 32, number)
        assert picture.size == page.size and difference(picture.pixels, shrink(np.asarray(page), 32)) < 5
    assert difference(load_image((tmp_path / "a.pdf").read_bytes()).pixels, PIXELS) < 3


def test_a_huge_pdf_page_counts_as_a_coarser_scan(tmp_path):
    assert load_image(save(tmp_path / "a.pdf", PIXELS, resolution=1), 50).size == (10_000, 7500)


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_camera_raw_shows_its_preview_upright_whatever_its_name(tmp_path, orientation, turns):
    path = write_dng(tmp_path / "a.DNG", PIXELS, orientation)
    expected = np.rot90(load_image(encode_jpeg(PIXELS, 98)).pixels, turns)
    for source in (path, path.read_bytes()):
        assert difference(load_image(source).pixels, expected) < 1


def test_camera_raw_with_a_tiny_preview_is_developed(data_folder):
    (path,) = find_images(data_folder / "formats_raw")
    with rawpy.imread(str(path)) as raw:
        thumbnail = raw.extract_thumb().data
    picture = load_image(path, 96)
    assert picture.size == (768, 512) and np.corrcoef(picture.pixels.ravel(), thumbnail.ravel())[0, 1] > 0.7


def test_a_portrait_holds_its_depth_map(data_folder):
    for name, holds_more in {"pug.heic": True, "arrow.heic": False}.items():
        with reading(data_folder / "formats" / "heic" / name) as reader:
            assert reader.holds_more_than_pixels() == holds_more


def test_which_files_hold_more_than_pixels(tmp_path):
    more = [write_dng(tmp_path / "a.dng", PIXELS), save(tmp_path / "a.pdf", PIXELS), save(tmp_path / "a.ico", PIXELS)]
    more.append(shutil.copy(more[0], tmp_path / "renamed.tif"))
    gain_map = Image.fromarray(PIXELS[::2, ::2, 0])
    more.append(save(tmp_path / "hdr.jpg", PIXELS, format="MPO", save_all=True, append_images=[gain_map]))
    plain = [save(tmp_path / f"b{suffix}", PIXELS) for suffix in (".jpg", ".png", ".tif", ".avif", ".jp2")]
    for path in more + plain:
        with reading(path) as reader:
            assert reader.holds_more_than_pixels() == (path in more)


@pytest.mark.parametrize("suffix", [".jxl", ".pdf", ".dng", ".tga", ".ico"])
def test_a_truncated_file_is_an_error_that_names_it(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".jxl":
        path.write_bytes(imagecodecs.jpegxl_encode(PIXELS, effort=1))
    else:
        (write_dng if suffix == ".dng" else save)(path, PIXELS)
    whole = path.read_bytes()
    for length in (0, 3, 20, len(whole) // 4):
        path.write_bytes(whole[:length])
        with pytest.raises(ImageError, match=rf"a\{suffix}: [^\n]+$"):
            load_image(path, 30)


def test_the_flattened_picture_of_a_psd_and_jpeg_2000(tmp_path):
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, 3, 96, 128, 8, 3) + bytes(14)
    (tmp_path / "a.psd").write_bytes(header + np.moveaxis(PIXELS, 2, 0).tobytes())
    for path in (tmp_path / "a.psd", save(tmp_path / "a.jp2", PIXELS)):
        assert image_pages(path) == [0] and np.array_equal(load_image(path).pixels, PIXELS)

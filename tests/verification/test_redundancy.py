import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter

from siamese_surf.alignment.transform import resizing, shifting
from siamese_surf.verification.redundancy.claim import compare_files
from siamese_surf.verification.redundancy.layers import Layer
from siamese_surf.verification.redundancy.originals import Original
from siamese_surf.verification.redundancy.registration import register
from tests.duplicates.mixtures import EDITS, picture, scaled, statement
from tests.scenes import corner_error, photo, warped


@pytest.fixture
def compare(tmp_path):
    def compare(first, second, suffix="png", **options):
        first.save(tmp_path / "first.png", compress_level=1)
        second.save(tmp_path / f"second.{suffix}", **options)
        originals = Original(tmp_path / "first.png"), Original(tmp_path / f"second.{suffix}")
        return compare_files(*originals, resizing(first.size, second.size))

    return compare


def holds(comparison):
    return comparison.first.holds_other, comparison.second.holds_other


@pytest.mark.parametrize(("suffix", "quality"), [("jpg", 30), ("webp", 70), ("gif", None)])
def test_compression_is_no_change_but_each_edit_is(compare, suffix, quality):
    assert compare(picture("coffee"), picture("coffee"), suffix, quality=quality).first.holds_other
    for edit in EDITS.values():
        edited = edit(picture("coffee"), np.random.default_rng(0))
        assert holds(compare(picture("coffee"), edited, suffix, quality=quality)) == (False, False)


@pytest.mark.parametrize("factor", [1, 0.7])
def test_one_digit_on_a_page_of_several_tiles(compare, factor):
    page, other = statement(size=(2060, 1100)), statement("1284.50", (2060, 1100))
    assert compare(page, scaled(page, factor), "jpg", quality=80).first.holds_other
    comparison = compare(page, scaled(other, factor), "jpg", quality=80)
    [box] = comparison.first.changes
    assert holds(comparison) == (False, False) and box == pytest.approx(factor * np.tile([1050, 1068], 2), abs=40)


@pytest.mark.parametrize(("amount", "factor"), [("1234.58", 0.55), ("1234.60", 0.6), ("1284.50", 0.55)])
def test_one_stroke_of_a_digit_in_a_reduced_copy(compare, amount, factor):
    assert compare(statement(), scaled(statement(), factor), "jpg", quality=75).first.holds_other
    assert holds(compare(statement(), scaled(statement(amount), factor), "jpg", quality=75)) == (False, False)


def test_a_smoothed_patch_of_grain_is_a_change(compare):
    grainy = Image.fromarray(np.random.default_rng(0).normal(150, 5, (300, 400, 3)).astype(np.uint8))
    smoothed = grainy.copy()
    smoothed.paste(grainy.crop((100, 100, 140, 140)).filter(ImageFilter.GaussianBlur(2)), (100, 100))
    assert holds(compare(grainy, smoothed)) == (False, False)


def test_a_smaller_or_blurred_copy_never_replaces_its_source(compare):
    for worse in (scaled(picture("china"), 0.8), picture("china").filter(ImageFilter.GaussianBlur(1))):
        assert holds(compare(picture("china"), worse)) == (True, False)


def test_an_enlargement_is_redundant_unless_something_was_added_to_it(compare):
    enlarged = scaled(picture("china"), 4)
    assert compare(picture("china"), enlarged, "bmp").first.holds_other
    enlarged.paste("black", (1000, 60, 1001, 66))
    assert not compare(picture("china"), enlarged, "bmp").first.holds_other


def test_transparency_is_content(compare):
    sticker, mask = picture("china").convert("RGBA"), Image.new("L", picture("china").size)
    mask.paste(255, (60, 40, 340, 220))
    sticker.putalpha(mask)
    for ground in ("white", "black", "teal"):
        flat = Image.alpha_composite(Image.new("RGBA", sticker.size, ground), sticker).convert("RGB")
        assert holds(compare(sticker, flat, "jpg", quality=90)) == (True, False)
    with_white_dot = sticker.copy()
    with_white_dot.paste("white", (10, 10, 16, 16))
    assert holds(compare(sticker, with_white_dot)) == (False, False)


@pytest.mark.parametrize(("degrees", "scale", "mirrored"), [(17, 1, False), (-100, 0.6, True), (3, 1.4, False)])
def test_a_rough_map_is_refined_to_a_tenth_of_a_pixel(degrees, scale, mirrored):
    pixels = photo("china", 640)
    copy, truth = warped(pixels, degrees, scale, mirrored)
    assert corner_error(register(Layer(pixels), Layer(copy), shifting(2, -1.5) @ truth), truth, pixels) < 0.15


def test_a_camera_that_shook_gives_two_views_but_a_turn_within_the_frame_is_a_copy(tmp_path):
    scene = picture("china").point(lambda level: 100 + level // 8)
    images = {"a": scene.crop((0, 0, 390, 260)), "shaken": scene.crop((2, 1, 392, 261))}
    images["turned"] = images["a"].rotate(10, Image.BICUBIC)
    for name, image in images.items():
        image.save(tmp_path / f"{name}.png")
    turn = np.vstack([cv2.getRotationMatrix2D((194.5, 129.5), 10, 1), [0, 0, 1]])
    first, shaken, turned = (Original(tmp_path / f"{name}.png") for name in images)
    assert holds(compare_files(first, shaken, shifting(-2, -1))) == (False, False)
    assert holds(compare_files(first, turned, turn)) == (True, False)

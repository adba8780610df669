"""What a search finds, and what it calls verified. None of these images trained the pair network."""

import cv2
import numpy as np
import pytest

from benchmarks import lures
from siamese_surf import Index, match
from siamese_surf.features import detect_features
from siamese_surf.features.packing import pack_features, unpack_features
from siamese_surf.images import alterations
from siamese_surf.reports.wording import verdict
from tests.collection import QUICK_MODEL, drawing, save
from tests.scenes import checks, corner_error, frame, mapped, photo, stripes, warped

PHOTOS = ["astronaut", "brick", "camera", "chelsea", "china", "coffee", "coins", "grass", "rocket"]


def smooth(seed):
    return cv2.resize(np.random.default_rng(seed).integers(60, 200, (3, 4, 3), np.uint8), (320, 240), interpolation=2)


def wallpaper(seed):
    return np.tile(drawing(seed, (100, 100)), (4, 4, 1))


def build(folder, images, model=QUICK_MODEL):
    for name, pixels in images.items():
        save(folder / "images" / f"{name}.png", pixels)
    index = Index(folder / "index", model)
    index.add(folder / "images")
    return index


def verified(results):
    return [result.path.stem for result in results if result.verified]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    images = {name: photo(name) for name in PHOTOS}
    images |= {f"{make.__name__}{seed}": make(seed) for make in (stripes, smooth, wallpaper) for seed in range(4)}
    images |= {"lines": lures.line_art(photo("flower")), "blank": np.full((90, 90, 3), 255, np.uint8)}
    images["checks"] = checks([(200, 30, 30), (255, 255, 255)], 8)
    return build(tmp_path_factory.mktemp("search"), images, "photo-fast")


ALTERATIONS = {
    "turned": lambda pixels, rng: warped(pixels, 131, 0.8)[0],
    "mirrored crop": lambda pixels, rng: warped(alterations.crop(pixels, 0.4, rng), 20, 1.2, True, 255)[0],
    "stamped": lambda pixels, rng: alterations.stamp(pixels, 0.1, rng),
    "tiny": lambda pixels, rng: alterations.rescale(pixels, 0.2),
    "speckled": lambda pixels, rng: alterations.impulse_noise(pixels, 0.3, rng),
    "negative": lambda pixels, rng: ~pixels,
    "recoloured": lures.recolour,
    "rephotographed": lambda pixels, rng: alterations.tilt(lures.rephotograph(pixels, rng), 0.12, rng),
}


@pytest.mark.parametrize("alteration", ALTERATIONS)
@pytest.mark.parametrize("name", ["chelsea", "china"])
def test_an_altered_photo_is_first_and_alone_verified(index, name, alteration):
    results = index.search(ALTERATIONS[alteration](photo(name), np.random.default_rng(0)))
    assert verified(results) == [results[0].path.stem] == [name]
    assert [result.score >= 0.75 for result in results] == [True] + [False] * 9
    assert [result.score for result in results] == sorted((result.score for result in results), reverse=True)


def test_the_transform_is_the_true_one(index):
    copy, matrix = warped(photo("coffee"), -64, 1.7, mirrored=True)
    assert corner_error(index.search(copy)[0].transform.matrix, matrix, photo("coffee")) < 1


@pytest.mark.parametrize(
    ("name", "original"),
    [("stripes2", stripes(2)), ("smooth1", smooth(1)), ("wallpaper3", wallpaper(3)[30:330, 50:300])],
    ids=["stripes", "smooth", "repeats"],
)
def test_patterns_and_smooth_images_are_found_when_turned(index, name, original):
    results = index.search(warped(original, 38, 0.9)[0])
    assert verified(results) == [results[0].path.stem] == [name]


@pytest.mark.parametrize("seed", range(4))
def test_a_piece_of_wallpaper_is_placed_in_a_repeat_that_holds_it(seed):
    left, top = np.random.default_rng(seed).integers(0, 100, 2)
    piece = wallpaper(seed)[top : top + 290, left : left + 280]
    seen, matrix = warped(piece, 50 * seed + 20, 0.9)
    result = match(wallpaper(seed), seen, QUICK_MODEL)[0]
    placed = result.transform.inverse().apply(mapped(matrix, frame(piece)))
    assert placed.min() > -0.1 * 280 and placed.max() < 400 + 0.1 * 280
    assert (placed - frame(piece) - [left, top] + 50) % 100 == pytest.approx(np.full((4, 2), 50), abs=2)


@pytest.mark.parametrize("seed", range(4))
def test_stripes_are_neither_turned_nor_mirrored_against_themselves(index, seed):
    transform = index.search(stripes(seed))[0].transform
    assert not transform.mirrored and transform.rotation == pytest.approx(0, abs=1)


def test_line_art_is_found(index):
    assert verified(index.search(warped(lures.line_art(photo("flower")), 200, 0.6, fill=255)[0])) == ["lines"]


@pytest.mark.parametrize(
    "query",
    [
        photo("hubble"),
        stripes(9),
        smooth(9),
        wallpaper(9),
        checks([(20, 20, 160), (240, 220, 0)], 8),
        warped(checks([(0, 0, 0), (250, 250, 250)], 5), 30, fill=128)[0],
        np.full((90, 90, 3), 255, np.uint8),
        np.zeros((1, 1), np.uint8),
        np.arange(5000).astype(np.uint8)[None],
    ],
)
def test_without_a_copy_there_are_only_look_alikes(index, query):
    results = index.search(query, top=5)
    assert len(results) == 5 and verified(results) == []


def test_look_alikes_depend_on_the_query_even_in_a_small_index(index):
    assert all(result.path.stem.startswith("stripes") for result in index.search(stripes(9), top=4))
    assert all(result.path.stem.startswith("wallpaper") for result in index.search(wallpaper(9), top=4))


@pytest.mark.parametrize("kind", lures.KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_a_shared_decoration_is_not_a_copy(kind, seed):
    decorate = lures.decoration(kind, photo("astronaut"), np.random.default_rng(seed))
    first, second = (photo(name) for name in ["chelsea", "china", "coffee", "rocket"][seed : seed + 2])
    for ground in (lambda pixels: pixels, lambda pixels: lures.on_white(pixels, 0.6)):
        assert not match(decorate(ground(first)), decorate(ground(second)), QUICK_MODEL)[0].verified
    assert match(decorate(first), warped(decorate(first), 10)[0], QUICK_MODEL)[0].verified


@pytest.mark.parametrize("name", ["astronaut", "china", "coffee"])
def test_a_second_shot_is_first_with_its_transform_but_not_verified(index, name):
    best = index.search(lures.second_shot(photo(name), np.random.default_rng(1)))[0]
    assert (best.path.stem, best.verified) == (name, False)
    assert 0.5 <= best.score < 0.75 and best.transform.scale == pytest.approx(1, abs=0.05)


def test_every_picture_of_a_collage_is_found(index):
    collage = np.hstack([cv2.resize(photo(name), (300, 260)) for name in ("astronaut", "china", "coffee")])
    assert sorted(verified(index.search(collage))) == ["astronaut", "china", "coffee"]


def test_more_copies_than_a_keypoint_has_neighbours_are_all_found(tmp_path):
    index = build(tmp_path, {f"copy{n}": drawing(0) for n in range(25)} | {"other": drawing(1)})
    assert len(verified(index.search(warped(drawing(0), 45)[0], top=40))) == 25
    assert [len(group.members) for group in index.duplicates()] == [25]


def test_the_original_leads_its_smaller_copies_and_a_cut_list_says_so(tmp_path):
    original = photo("china", 640)
    index = build(tmp_path, {f"{factor}": alterations.rescale(original, factor) for factor in (0.5, 0.7, 1, 0.6)})
    for query in original, alterations.rescale(original, 0.5), warped(original, 25, 0.6)[0]:
        assert verified(index.search(query)) == ["1", "0.7", "0.6", "0.5"]
    assert [index.search(original, top).more_copies for top in (3, 4)] == [True, False]
    assert "raise --top" in verdict(index.search(original, 3)) and "top" not in verdict(index.search(original, 4))


def test_a_small_detail_of_a_large_scan(tmp_path):
    tiles = [[cv2.resize(drawing(8 * row + n), (750, 500)) for n in range(8)] for row in range(8)]
    scan = np.vstack([np.hstack(row) for row in tiles])
    best = build(tmp_path, {"scan": scan}).search(scan[1300:1866, 2100:2950])[0]
    assert best.verified
    assert best.transform.apply(np.array([[2350, 1480]]))[0] == pytest.approx([250, 180], abs=2)


def test_an_index_of_sift_keypoints_keeps_to_them(tmp_path, monkeypatch):
    monkeypatch.setenv("SIAMESE_SURF_DETECTOR", "sift")
    index = build(tmp_path, {name: photo(name) for name in PHOTOS[:4]})
    monkeypatch.delenv("SIAMESE_SURF_DETECTOR")
    assert verified(index.search(warped(photo("chelsea"), 100, mirrored=True)[0])) == ["chelsea"]


@pytest.mark.parametrize("detector", ["surf", "sift"])
def test_packing_loses_little(detector):
    features = detect_features(photo("coffee")[..., 1], 100, detector)
    unpacked = unpack_features(pack_features(features, (400, 267), detector), (400, 267), detector)
    assert unpacked.points == pytest.approx(features.points, abs=0.01)
    assert unpacked.scales == pytest.approx(features.scales, rel=0.001)
    assert np.cos(unpacked.angles - features.angles).min() > 0.9999
    assert np.linalg.norm(unpacked.descriptors - features.descriptors, axis=1).mean() < 0.1


def test_a_pair_is_verified_in_either_order():
    original = wallpaper(3)[:224, :224]
    seen, matrix = warped(alterations.blur(original, 1.2), 25, 3, fill=90)
    for found, query, truth in [(original, seen, matrix), (seen, original, np.linalg.inv(matrix))]:
        result, alignment = match(found, query, QUICK_MODEL)
        assert result.verified and corner_error(result.transform.matrix, truth, found) < 3
        assert np.median(np.abs(result.transform.apply(alignment.found_points) - alignment.query_points)) < 3

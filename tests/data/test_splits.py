from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from siamese_surf import embed
from siamese_surf.data.copies import find_copies, join_groups, survey
from siamese_surf.data.splits import split_groups
from siamese_surf.images.alterations import crop, mirror, rescale, turn
from tests.collection import QUICK_MODEL, drawing, save
from tests.data.sets import sign

SHARES = (0.6, 0.2, 0.2)


def test_altered_copies_are_grouped_and_other_pictures_are_not(tmp_path):
    originals = [drawing(seed) for seed in range(6)] + [sign("A", 0), sign("A", 1)]
    copies = {
        0: rescale(originals[0], 0.5),
        1: turn(originals[1], 35),
        2: crop(originals[2], 0.7, np.random.default_rng(0)),
        3: mirror(originals[3]),
        4: cv2.cvtColor(originals[4], cv2.COLOR_RGB2GRAY),
        6: originals[6],
    }
    paths = [save(tmp_path / f"{i}.jpg", pixels) for i, pixels in enumerate([*originals, *copies.values()])]
    (tmp_path / "link.jpg").symlink_to(paths[5])
    found = find_copies([*paths, tmp_path / "link.jpg"], QUICK_MODEL)
    assert join_groups(len(paths) + 1, found).tolist() == [*range(8), *copies, 5]


def test_a_survey_gives_each_file_the_vector_of_its_first_page(tmp_path):
    plain, broken, pages, link = (tmp_path / name for name in ("no suffix", "cut.jpg", "pages.tif", "link.jpg"))
    save(tmp_path / "plain.png", drawing(0)).rename(plain)
    broken.write_bytes(b"\xff\xd8")
    Image.fromarray(drawing(1)).save(pages, save_all=True, append_images=[Image.fromarray(drawing(2))])
    link.symlink_to(plain)
    vectors = survey([pages, broken, plain, link], QUICK_MODEL).vectors
    cosines = vectors[[0, 2, 3]] @ embed([drawing(seed) for seed in range(3)], QUICK_MODEL).T
    assert cosines.argmax(1).tolist() == [1, 0, 0] and cosines.max(1).min() > 0.98
    assert np.isnan(vectors[1]).all()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("by", ["image", "class"])
def test_nothing_straddles_and_a_seed_repeats(seed, by):
    rng = np.random.default_rng(seed)
    labels = [str(label) for label in rng.geometric(0.08, 200)]
    groups = np.arange(200)
    groups[-8:] = rng.integers(0, 190, 8)
    splits = split_groups(groups, labels, [""] * 200, SHARES, by, seed)
    assert len(set(zip(groups, splits, strict=True))) == len(set(groups))
    if by == "class":
        assert len(set(zip(labels, splits, strict=True))) == len(set(labels))
    assert set(splits) == {"train", "val", "test"}
    assert splits == split_groups(groups, labels, [""] * 200, SHARES, by, seed)
    assert splits != split_groups(groups, labels, [""] * 200, SHARES, by, seed + 1)


def test_each_class_is_divided_and_a_lone_image_trains():
    labels = ["large"] * 50 + ["small"] * 5 + ["lone"]
    counts = Counter(zip(labels, split_groups(np.arange(56), labels, [""] * 56, SHARES, "image", 0), strict=True))
    table = [[counts[label, split] for split in ("train", "val", "test")] for label in ("large", "small", "lone")]
    assert table == [[30, 10, 10], [3, 1, 1], [1, 0, 0]]


def test_a_given_split_holds_and_other_images_follow_their_copies():
    given = ["test", "train", "", "test", "val", "", "query", ""]
    splits = split_groups(np.array([0, 0, 0, 3, 4, 4, 6, 6]), ["a"] * 8, given, SHARES, "image", 0)
    assert splits == ["test", "train", "train", "test", "val", "val", "query", "test"]

"""The shipped pair network, on pictures from other generators than the one that trained it."""

import cv2
import numpy as np
import pytest

from benchmarks import lures, small_print
from siamese_surf import Index, SiameseSurfError, match
from siamese_surf.cli.main import main
from siamese_surf.images import alterations, load_image
from siamese_surf.inference.catalogue import VERIFIER_SETTING
from siamese_surf.inference.pair_format import CELLS
from siamese_surf.reports.match_picture import CHANGED
from tests.collection import QUICK_MODEL, save
from tests.forms import TOTAL_BOX, receipt, text_page
from tests.scenes import photo, warped

NAMES = ["astronaut", "camera", "chelsea", "china", "coffee", "coins", "flower", "ihc"]


def judged(found, query):
    return match(found, query, QUICK_MODEL)[0]


def photographed(pixels, seed):
    rng = np.random.default_rng(seed)
    return alterations.tilt(lures.rephotograph(pixels, rng), 0.1, rng)


def overlap(first, second):
    return np.prod(np.maximum(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]), 0))


def test_the_accuracy_floor():
    copies, others = [], []
    for seed, name in enumerate(NAMES):
        rng, original = np.random.default_rng(seed), photo(name)
        altered = [alter(original, rng).pixels for alter in alterations.ALTERATIONS.values()][seed % 2 :: 2]
        copies += [judged(original, query).verified for query in [*altered, photographed(original, seed)]]
        others += [judged(original, lures.second_shot(original, rng)).verified for _ in range(3)]
    assert np.mean(copies) >= 0.95 and np.mean(others) <= 0.1


def test_an_unchanged_copy_has_no_changes_and_unaligned_pixels_are_not_compared():
    assert judged(photo("coffee"), warped(photo("coffee"), 30, 0.8)[0]).changes == []
    unrelated = judged(photo("coffee"), photo("china"))
    assert unrelated.changes is None and -1 <= unrelated.similarity <= 1


@pytest.mark.parametrize("seed", range(4))
def test_changes_outline_a_sticker_in_the_found_images_pixels(seed):
    rng, original = np.random.default_rng(seed), photo(NAMES[seed], 512)
    left, top = rng.integers(40, 200, 2).tolist()
    box = np.array([left, top, left + 110, top + 70])
    stamped = cv2.rectangle(original.copy(), box[:2].tolist(), box[2:].tolist(), (20, 170, 60), cv2.FILLED)
    result = judged(original, warped(stamped, rng.uniform(0, 360), 0.9, mirrored=seed % 2)[0])
    assert result.verified
    largest = max(map(np.array, result.changes), key=lambda change: overlap(change, change))
    assert np.abs(largest - box).max() <= 1.5 * max(original.shape) / CELLS


@pytest.mark.parametrize("seed", range(2))
def test_a_photographed_receipt_verifies_only_itself(seed):
    assert judged(receipt(seed), photographed(receipt(seed), seed)).verified
    other = judged(receipt(seed), photographed(receipt(seed + 10), seed))
    assert not other.verified


@pytest.mark.parametrize("seed", range(2))
def test_a_page_of_close_print_verifies_only_itself(seed):
    assert [judged(text_page(seed), text_page(other)).verified for other in (seed, seed + 10)] == [True, False]


def test_another_total_is_found_in_the_fine_print():
    result = judged(receipt(0, "212.47"), alterations.rescale(receipt(0, "283.15"), 0.8))
    assert not result.verified and result.transform
    assert any(overlap(np.array(change), np.array(TOTAL_BOX)) for change in result.changes)


def test_few_screens_with_one_look_alike_digit_are_verified(tmp_path):
    cases = small_print.make_cases(tmp_path, 8, seed=3, fonts=[])
    verdicts = [judged(first, second).verified for first, second, _, _ in cases]
    assert all(verdicts[::2]) and sum(verdicts[1::2]) <= 2


def test_without_its_file_a_photo_is_verified_and_a_document_only_fits(tmp_path):
    images = {"receipt": receipt(0), "cat": photo("chelsea")}
    files = [save(tmp_path / "images" / f"{name}.png", pixels) for name, pixels in images.items()]
    index = Index(tmp_path / "index", QUICK_MODEL)
    index.add(files)
    assert [index.search(pixels)[0].verified for pixels in images.values()] == [True, True]
    for file in files:
        file.unlink()
    best = [index.search(pixels)[0] for pixels in images.values()]
    assert [(one.path, one.verified, bool(one.transform)) for one in best] == [
        (files[0], False, True),
        (files[1], True, True),
    ]


def test_the_picture_of_a_match_shows_its_changes(tmp_path):
    original = save(tmp_path / "a.png", photo("coffee"))
    drawn = []
    for pixels in photo("coffee"), alterations.stamp(photo("coffee"), 0.1, np.random.default_rng(0)):
        assert (
            main(["match", str(original), str(save(tmp_path / "b.png", pixels)), "--out", str(tmp_path / "c.png")]) == 0
        )
        drawn.append((load_image(tmp_path / "c.png").pixels == CHANGED).all(2).sum())
    assert drawn[0] == 0 and drawn[1] > 200


def test_the_two_kinds_of_network_are_not_mistaken_for_each_other(tmp_path, monkeypatch):
    with pytest.raises(SiameseSurfError, match="pair network"):
        Index(tmp_path / "index", "verifier").add(save(tmp_path / "a.png", photo("coffee")))
    monkeypatch.setenv(VERIFIER_SETTING, QUICK_MODEL)
    with pytest.raises(SiameseSurfError, match="not a pair network"):
        judged(photo("coffee"), photo("coffee"))

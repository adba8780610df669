import numpy as np
import pytest

from siamese_surf.images.preprocessing import Preprocessing


@pytest.mark.parametrize("ink", [False, True])
@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 5000, 3), (700, 2), (64, 64, 3)])
def test_any_image_becomes_the_square(shape, ink):
    square = Preprocessing(32, ink)(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    assert (square.shape, square.dtype) == ((32, 32, 3), np.uint8)


def test_fine_stripes_are_averaged_even_while_the_other_side_grows():
    stripes = np.tile(np.uint8([0, 200]), (4, 480))
    assert np.all(Preprocessing(32)(stripes) == 100)


@pytest.mark.parametrize(("paper", "ink"), [(0, 255), (255, 0), (200, 0), (40, 255)])
def test_ink_on_any_paper_is_white_on_black_and_keeps_its_shape(paper, ink):
    page = np.full((10, 20), paper, np.uint8)
    page[3:7, 5:15] = ink
    expected = np.zeros((32, 32, 3), np.uint8)
    expected[14:18, 11:21] = 255
    assert np.array_equal(Preprocessing(32, ink=True)(page), expected)

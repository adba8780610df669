import cv2
import numpy as np
import pytest

from siamese_surf.alignment import cells
from siamese_surf.alignment.content import content_outline
from siamese_surf.alignment.correction import prepare
from siamese_surf.alignment.fitting import fit_features
from siamese_surf.alignment.frames import own_frame, place_frame
from siamese_surf.alignment.insets import inset_frame
from siamese_surf.alignment.matching import match_features
from siamese_surf.alignment.overlay import refine_locally
from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.pyramid import Pyramid
from siamese_surf.alignment.transform import Transform, shifting
from siamese_surf.features import Features
from siamese_surf.images import load_image
from tests.scenes import corner_error, frame, mapped, photo, stripes, warped


def random_features(rng, count):
    descriptors = rng.normal(size=(count, 64))
    columns = rng.uniform(0, 400, (count, 2)), rng.uniform(2, 8, count), rng.uniform(-3, 3, count)
    return Features(*map(np.float32, (*columns, descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True))))


def test_matches_and_ratios_equal_opencvs():
    found, query = prepare(photo("coffee")).features, prepare(warped(photo("coffee"), 20)[0]).features
    pairs = cv2.BFMatcher().knnMatch(query.descriptors, found.descriptors, 2)
    theirs = {
        (a.trainIdx, a.queryIdx): a.distance / b.distance for a, b in pairs if a.distance < 0.6 * b.distance < 0.36
    }
    matches = match_features(found, query)
    ours = dict(zip(zip(matches.found, matches.query, strict=True), matches.ratios, strict=True))
    assert len(theirs) > 50
    assert [ours[pair] for pair in theirs] == pytest.approx(list(theirs.values()), abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_finds_an_affine_map_among_four_times_as_many_outliers(seed):
    rng = np.random.default_rng(seed)
    found, elsewhere = random_features(rng, 150), random_features(rng, 150)
    turn, truth = rng.uniform(-3, 3), np.eye(3)
    truth[:2] = cv2.getRotationMatrix2D((50, 50), -np.degrees(turn), 1.5) @ [[1, 0.1, 0], [0, 0.95, 0], [0, 0, 1]]
    moved = Features(
        np.float32(mapped(truth, found.points)), found.scales * 1.5, found.angles + turn, found.descriptors
    )
    wrong = Features(elsewhere.points, elsewhere.scales, elsewhere.angles, found.descriptors)
    fit = fit_features(found, Features.join([wrong[30:], moved[:30]])[rng.permutation(150)])
    assert fit.inliers == 30
    assert corner_error(fit.matrix, truth, np.empty((400, 400))) < 1


def test_cell_moments_equal_numpys_and_skip_what_is_unknown():
    a, b = np.random.default_rng(0).uniform(0, 255, (2, 22, 12)).astype(np.float32)
    b[5, 5] = b[13:] = np.nan
    signals = np.stack([s[1:11, 1:11].ravel() for image in (a, b) for s in (image, *np.gradient(image)[::-1])])
    known = signals[:, np.isfinite(signals).all(0)]
    measured = cells.measure_cells(a, b, 10)
    assert measured.areas.tolist() == [95]
    assert measured.covariances[0] == pytest.approx(np.cov(known, bias=True), rel=1e-3, abs=0.01)


def test_colours_are_read_where_they_are_asked_for():
    pixels = np.dstack([*np.indices((100, 200))[::-1], np.full((100, 200), 9)]).astype(np.uint8)
    points = np.array([[30, 70], [150, 20], [99, 51]])
    level = Pyramid(load_image(pixels)).colours(0.5)
    columns, rows = np.rint(mapped(level.from_full_size, points)).astype(int).T
    assert level.pixels.shape == (50, 100, 3)
    assert level.pixels[rows, columns] == pytest.approx(np.c_[points, [9] * 3], abs=1)


@pytest.mark.parametrize("seed", range(8))
def test_clipped_area_equals_a_count_of_points(seed):
    rng, square = np.random.default_rng(seed), np.array([[0, 0], [100, 0], [100, 100], [0, 100]])
    matrix = np.eye(3) + rng.normal(size=(3, 3)) * [[0.3, 0.3, 20], [0.3, 0.3, 20], [0.005, 0.005, 0]]
    landed = mapped(matrix, np.mgrid[0.25:100:0.5, 0.25:100:0.5].reshape(2, -1).T)
    counted = ((landed > 0) & (landed < 100)).all(1).sum() / 4
    for sign in (1, -1):
        assert area(part_inside(square, sign * matrix, square[::sign])) == pytest.approx(counted, abs=25)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_inverse_describes_the_inverse_matrix(mirrored):
    matrix = warped(photo("coffee"), 50, 2, mirrored)[1]
    inverse = Transform.from_matrix(matrix, np.zeros(2)).inverse().as_dict()
    expected = Transform.from_matrix(np.linalg.inv(matrix), np.zeros(2)).as_dict()
    assert np.allclose(inverse.pop("matrix"), expected.pop("matrix")) and inverse == expected


@pytest.mark.parametrize("fill", [0, 128, 255])
def test_margins_are_told_from_the_picture(fill):
    copy, matrix = warped(photo("chelsea"), 25, fill=fill)
    assert area(content_outline(load_image(copy))) == pytest.approx(area(mapped(matrix, frame(photo("chelsea")))), 0.04)
    assert content_outline(load_image(photo("chelsea"))) is None


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [20, 110, 200, 290])
def test_a_frame_is_placed_in_every_pose(degrees, mirrored):
    original = photo("chelsea")
    copy, matrix = warped(original[40:220, 80:350], degrees, 1, mirrored)
    placed = place_frame(load_image(original), own_frame(prepare(copy)))
    assert corner_error(placed @ [[1, 0, 80], [0, 1, 40], [0, 0, 1]], matrix, original[40:220, 80:350]) < 14


@pytest.mark.parametrize("seed", range(3))
def test_ruled_lines_are_aligned_across_and_do_not_slide_along(seed):
    rng, page = np.random.default_rng(seed), np.full((300, 300, 3), 240, np.uint8)
    page[10::40] = page[11::40] = 90
    page = cv2.warpAffine(page, cv2.getRotationMatrix2D((150, 150), 0.6, 1), (300, 300), borderMode=cv2.BORDER_WRAP)
    scans = (cv2.GaussianBlur(page, (0, 0), blur) + rng.integers(0, 4, page.shape, np.uint8) for blur in (0.7, 1))
    part = np.array([[60, 60], [240, 60], [240, 240], [60, 240]], float)
    start = np.array([[1, 0, 0], [0, 1, 1.5], [0, 0, 1]])
    refined = refine_locally(*(Pyramid(load_image(scan)) for scan in scans), start, part, 0.9)
    assert np.abs(mapped(refined, part) - part).max() < 1.2
    assert mapped(refined, part.mean(0, keepdims=True))[0, 1] == pytest.approx(150, abs=0.3)


@pytest.mark.parametrize(("centre", "degrees", "down"), [(0, 30, 110), (112, 30, 20), (112, 33, 20)])
def test_an_inset_is_outlined(centre, degrees, down):
    matrix = shifting(90, down) @ np.vstack([cv2.getRotationMatrix2D((centre, centre), degrees, 0.6), [0, 0, 1]])
    scene = photo("chelsea").copy()
    cv2.warpPerspective(stripes(1), matrix, scene.shape[1::-1], scene, borderMode=cv2.BORDER_TRANSPARENT)
    inset = inset_frame(prepare(scene))
    found, truth = mapped(inset.to_query, frame(inset.pixels)), mapped(matrix, frame(stripes(1)))
    assert np.linalg.norm(found[:, None] - truth, axis=2).min(1).max() < 7

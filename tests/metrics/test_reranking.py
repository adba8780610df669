import cv2
import numpy as np
from skimage import data

from siamese_surf.images.alterations import turn
from siamese_surf.metrics import Relevance
from siamese_surf.metrics.reranking import rank_with_correction

GALLERY = [photo()[:256, 100:356] for photo in (data.astronaut, data.chelsea, data.coffee, data.rocket)]
QUERIES = [turn(photo, 140) for photo in GALLERY[:3]]


def embed(images):
    """Thumbnails, which a turn defeats."""
    vectors = np.array([cv2.resize(image, (8, 8), interpolation=cv2.INTER_AREA).ravel() for image in images], "f4")
    vectors -= vectors.mean(axis=1, keepdims=True)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def rank(shortlist):
    relevance = Relevance(range(3), range(4))
    pixels = QUERIES.__getitem__, GALLERY.__getitem__
    return rank_with_correction(embed(QUERIES), embed(GALLERY), relevance, *pixels, embed, shortlist)


def test_correction_finds_the_turned_copies_that_the_embedding_loses():
    rankings = rank(shortlist=4)
    assert not rankings.plain.top1.all()
    assert rankings.corrected.top1.all()
    assert rankings.corrected_share == 3 / 12


def test_with_no_shortlist_nothing_changes():
    rankings = rank(shortlist=0)
    assert rankings.corrected.summary() == rankings.plain.summary()
    assert rankings.corrected_share == 0

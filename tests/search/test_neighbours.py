import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from siamese_surf.search import neighbours
from siamese_surf.store.inverted import embeddings


@pytest.mark.parametrize("exact_up_to", [10_000, 100])
def test_neighbours_are_those_of_scikit_learn(monkeypatch, exact_up_to):
    monkeypatch.setattr(embeddings, "SCANNED_VECTORS", exact_up_to)
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(0, 5, (40, 16)), 25, axis=0) + rng.normal(0, 1, (1000, 16))
    expected = NearestNeighbors(n_neighbors=5).fit(vectors).kneighbors(return_distance=False)
    assert (neighbours.nearest_neighbours(vectors, 5) == expected).mean() > 0.99
    assert (neighbours.nearest_neighbours(vectors, 5, 900) == expected[900:]).mean() > 0.98


def test_identical_vectors_never_name_themselves(monkeypatch):
    monkeypatch.setattr(embeddings, "SCANNED_VECTORS", 10)
    found = neighbours.nearest_neighbours(np.ones((200, 4)), 3)
    assert found.min() >= 0 and (found != np.arange(200)[:, None]).all()

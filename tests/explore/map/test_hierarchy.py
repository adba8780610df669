import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from siamese_surf.explore.map.annealing import anneal, mean_edge_length
from siamese_surf.explore.map.compact import Compactor, distances
from siamese_surf.explore.map.edges import remove_row
from siamese_surf.explore.map.hierarchy import ImageGraph
from siamese_surf.explore.map.levels import nearest_neighbour_start
from siamese_surf.search import neighbours
from tests.explore.vectors import clusters


def edge_set(graph, level=0):
    edges = graph.levels[level]
    return {(graph.ids[row], graph.ids[other]) for row in graph.level_rows[level] for other in edges[row]}


def check_shape(graph):
    """Every level is connected, has four distinct two-way edges an image, and lies within the one below."""
    below = set(range(len(graph.ids)))
    assert set(graph.level_rows[0]) == below
    for edges, rows in zip(graph.levels, graph.level_rows, strict=True):
        assert set(rows) <= below
        below = set(rows)
        for row in rows:
            assert len(rows) < 5 or len(set(edges[row]) - {row, -1}) == 4
            assert all(row in edges[other] for other in edges[row])
        reached, waiting = {rows[0]}, [rows[0]]
        while waiting:
            new = set(edges[waiting.pop()]) - reached
            reached |= new
            waiting += new
        assert reached == below


def test_compact_features_keep_distances():
    vectors = clusters(200, dimensions=100)[0]
    codes = Compactor.fit(vectors).encode(vectors)
    rows = np.arange(200)
    assert (codes.shape, codes.dtype) == ((200, 64), np.uint8)
    assert np.array_equal(distances(codes, rows, rows), cdist(codes, codes, "cityblock"))
    assert np.corrcoef(pdist(codes, "cityblock"), pdist(vectors))[0, 1] > 0.9


@pytest.mark.parametrize("count", [1, 2, 4, 5, 15, 16, 17, 96, 1000])
@pytest.mark.parametrize("spread", [0, 0.01, 1])
def test_the_graph_is_regular_and_connected(count, spread):
    # Tight clusters of five would close into separate cliques.
    vectors = clusters(count, classes=max(1, count // 5), spread=spread)[0]
    graph = ImageGraph.build(np.arange(count), vectors)
    check_shape(graph)
    assert [len(rows) for rows in graph.level_rows] == {96: [96, 24], 1000: [1000, 250, 62]}.get(count, [count])


def test_identical_images_still_make_a_graph():
    check_shape(ImageGraph.build(np.arange(300), np.ones((300, 8), np.float32)))


def test_edges_join_similar_images_and_every_cluster_reaches_the_top():
    vectors, labels = clusters(1000, classes=10)
    graph = ImageGraph.build(np.arange(1000), vectors)
    assert (labels[graph.levels[0]] == labels[:, None]).mean() > 0.98
    assert set(labels[graph.level_rows[-1]]) == set(range(10))


def test_annealing_shortens_the_edges_of_the_start():
    vectors = clusters(1000, dimensions=6)[0]
    codes = Compactor.fit(vectors).encode(vectors)
    partners = neighbours.nearest_neighbours(codes, 12)
    edges = nearest_neighbour_start(codes, partners)
    before = mean_edge_length(edges, codes)
    anneal(edges, codes, partners, np.random.default_rng(0))
    assert mean_edge_length(edges, codes) < 0.98 * before


@pytest.mark.parametrize("partner", [5, 11, 15])
def test_removal_takes_the_best_pairing(partner):
    edges = ((np.arange(30)[:, None] + [1, -1, 5, -5]) % 30).astype(np.int32)
    codes = np.zeros((30, 64), np.uint8)
    codes[[partner, 9]] = 100
    remove_row(edges, codes, 10)
    assert partner in edges[9]
    assert (edges[10] == -1).all()


@pytest.mark.parametrize("seed", range(6))
def test_random_changes_keep_the_shape(seed):
    rng = np.random.default_rng(seed)
    vectors = clusters(900, classes=[3, 150][seed % 2], spread=0.05, seed=seed)[0]
    present = rng.random(900) < [0.03, 0.12, 0.6][seed % 3]
    graph = ImageGraph.build(np.flatnonzero(present), vectors[present])
    for _ in range(10):
        present[rng.permutation(np.flatnonzero(present))[: rng.integers(present.sum() // 8)]] = False
        present[rng.permutation(np.flatnonzero(~present))[: rng.integers(present.sum() // 6)]] = True
        graph = graph.following(np.flatnonzero(present), vectors[present])
        assert np.array_equal(graph.ids, np.flatnonzero(present))
        check_shape(graph)


@pytest.mark.parametrize("exact_up_to", [50, 10_000])
def test_a_small_change_touches_few_edges_and_links_to_similar_images(monkeypatch, exact_up_to):
    monkeypatch.setattr("siamese_surf.store.inverted.embeddings.SCANNED_VECTORS", exact_up_to)
    vectors, labels = clusters(810)
    before = ImageGraph.build(np.arange(800), vectors[:800])
    kept = edge_set(before)
    after = before.following(np.arange(10, 810), vectors[10:])
    assert edge_set(before) == kept
    assert len(edge_set(after) & kept) > 0.93 * len(kept)
    assert after.compactor is before.compactor
    assert (labels[10:][after.levels[0][-10:]] == labels[-10:, None]).mean() > 0.9


def test_a_graph_that_has_outgrown_its_start_is_as_good_as_a_new_one():
    vectors = clusters(600)[0]
    grown = ImageGraph.build(np.arange(20), vectors[:20]).following(np.arange(600), vectors)
    assert edge_set(grown) == edge_set(ImageGraph.build(np.arange(600), vectors))

"""The inverted files, on rows written straight into a store."""

import faiss
import numpy as np
import pytest
from filelock import FileLock

from siamese_surf.features.packing import record_type, unpack_descriptors
from siamese_surf.indexing.contents import FileContents, PageContents
from siamese_surf.indexing.creation import create_index
from siamese_surf.indexing.writer import Writer
from siamese_surf.search import vector_index
from siamese_surf.search.vector_index import VectorIndex
from siamese_surf.store.inverted import embeddings, filing, keypoints, pieces
from siamese_surf.store.inverted.centres import GroupedCentres
from siamese_surf.store.inverted.embeddings import EmbeddingCoding
from siamese_surf.store.inverted.filing import open_inverted_file, update_inverted_file
from siamese_surf.store.inverted.keypoints import KeypointCoding, make_labels
from siamese_surf.store.store import Store
from tests.collection import QUICK_MODEL


@pytest.fixture
def store(tmp_path):
    create_index(tmp_path, QUICK_MODEL)
    store = Store(tmp_path)
    yield store
    store.close()


def add(store, count):
    """Embeddings around 20 centres, and up to 40 random keypoints each."""
    first = store.last_id()
    rng, centres = np.random.default_rng(first), np.random.default_rng(0).normal(size=(20, store.dimensions))
    vectors = centres[rng.integers(20, size=count)] + rng.normal(0, 0.7, (count, store.dimensions))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("<f2")
    pages = [PageContents(0, 9, 9, one.tobytes(), rng.bytes(40 * rng.integers(41)), b"") for one in vectors]
    files = [FileContents(f"/{first + n}", digest=b"x", pages=[page]) for n, page in enumerate(pages)]
    Writer(store).add(files, [])


def remove(store, ids):
    files = store.files()
    Writer(store).delete([files[f"/{image - 1}"] for image in ids])


def files_of(store, name):
    return {path: path.stat().st_size for path in (store.folder / "derived" / name).glob("*.faiss")}


def by_plain_scan(store, query, count):
    ids, vectors = store.embeddings()
    return ids[np.argsort(-(vectors.astype(np.float64) @ query))[:count]].tolist()


def test_pieces_find_what_one_faiss_index_of_all_the_keypoints_finds(store, monkeypatch):
    monkeypatch.setattr(pieces, "SECTION_BYTES", 20_000)
    monkeypatch.setattr(filing, "NEW_PIECE_BYTES", 30_000)
    for count in (500, 60, 30, 9, 1):
        add(store, count)
        update_inverted_file(store, KeypointCoding)
    lists = open_inverted_file(store, KeypointCoding)
    assert len(lists.pieces) > 2 and lists.list_count > 6

    whole, layout = faiss.deserialize_index(faiss.serialize_index(lists.coding.trained)), record_type("surf")
    for image, packed in store.keypoints(store.ids()):
        if len(records := np.frombuffer(packed, layout)):
            whole.add_with_ids(unpack_descriptors(records), make_labels(np.int64(image), records["geometry"]))
    queries = unpack_descriptors(np.frombuffer(b"".join(dict(store.keypoints(range(1, 601, 13))).values()), layout))
    whole.nprobe = 3  # pytorch-metric-learning patches faiss, whose `search` then takes no parameters.
    expected = whole.search(queries, 8)
    distances, labels = lists.search(queries, 8, 3)
    np.testing.assert_array_equal(distances, expected[0])
    untied = distances < distances[:, -1:]
    np.testing.assert_array_equal(np.sort(labels * untied), np.sort(expected[1] * untied))
    assert lists.span.entries == whole.ntotal


def test_keypoints_are_filed_in_the_lists_that_a_search_for_them_reads_first(store, monkeypatch):
    monkeypatch.setattr(keypoints, "MAX_UNGROUPED_LISTS", 10)
    monkeypatch.setattr(keypoints, "KEYPOINTS_PER_LIST", 20)
    add(store, 200)
    coding = KeypointCoding.train(store, store.ids())
    records = np.frombuffer(b"".join(dict(store.keypoints(store.ids())).values()), record_type("surf"))
    expected = coding.trained.quantizer.assign(unpack_descriptors(records), 1)[:, 0]
    assert faiss.extract_index_ivf(coding.trained.quantizer).nlist > keypoints.PROBED_GROUPS
    assert (coding.encode(store, store.ids()).lists == expected).mean() > 0.999
    assert len(coding.encode(store, np.array([999])).lists) == 0


@pytest.mark.parametrize(("length", "centres", "count"), [(64, 900, 4), (128, 900, 1), (64, 12, 8)])
def test_grouped_centres_are_those_that_faiss_finds(length, centres, count):
    """With 12 centres, most groups are empty and a row stays short."""
    vectors = np.random.default_rng(0).normal(size=(1200, length)).astype(np.float32)
    grouped = faiss.index_factory(length, "IVF30,Flat")
    grouped.train(vectors)
    grouped.add(vectors[:centres])
    grouped.nprobe = 6
    distances, numbers = GroupedCentres(grouped).search(vectors[900:], count)
    expected_distances, expected = grouped.search(vectors[900:], count)
    np.testing.assert_array_equal(numbers, expected)
    np.testing.assert_allclose(distances[expected >= 0], expected_distances[expected >= 0], rtol=1e-5)


def test_a_few_more_images_make_a_small_piece_and_only_that_is_opened(store):
    add(store, 400)
    before, files = open_inverted_file(store, KeypointCoding), files_of(store, "keypoints")
    add(store, 10)
    update_inverted_file(store, KeypointCoding)
    after = open_inverted_file(store, KeypointCoding, before)
    assert after.coding is before.coding and after.pieces[0] is before.pieces[0]
    assert [piece.span.images for piece in after.pieces] == [400, 10]
    assert files.items() < files_of(store, "keypoints").items()


def test_however_a_small_index_grows_and_shrinks_its_neighbours_are_exact(store):
    rng, index = np.random.default_rng(1), None
    for step in range(30):
        add(store, rng.choice([1, 3, 40]))
        if step % 3 == 2:
            remove(store, rng.choice(store.ids()[:-1], store.count() // rng.integers(2, 30), replace=False))
        if step % 2:
            update_inverted_file(store, EmbeddingCoding)
        index = VectorIndex.open(store, index)
        query = index.vector(store.last_id())
        for count in (1, 20, 5000):
            assert list(index.nearest(query, count)) == by_plain_scan(store, query, count)
        assert len(files_of(store, "embeddings")) <= 5


def test_removed_images_leave_the_files_and_an_empty_index_has_no_neighbours(store):
    add(store, 200)
    update_inverted_file(store, EmbeddingCoding)
    remove(store, range(1, 31))
    update_inverted_file(store, EmbeddingCoding)
    assert open_inverted_file(store, EmbeddingCoding).span.entries == 170
    remove(store, store.ids())
    for _ in range(2):
        assert VectorIndex.open(store).nearest(np.ones(store.dimensions), 5) == {}
        update_inverted_file(store, EmbeddingCoding)


def test_a_large_index_reads_a_part_of_its_lists_and_finds_nearly_the_same(store, monkeypatch):
    for module in (embeddings, vector_index):
        monkeypatch.setattr(module, "SCANNED_VECTORS", 200)
    add(store, 2000)
    index, probed, search = VectorIndex.open(store), [], pieces.Piece.search
    monkeypatch.setattr(pieces.Piece, "search", lambda *given: probed.append(given[-1].shape[1]) or search(*given))
    queries = index.vectors_of(range(1, 41))[1]
    found = index.nearest_each(queries, 10)
    shared = [len(set(by_plain_scan(store, query, 10)) & set(one)) for query, one in zip(queries, found, strict=True)]
    assert np.mean(shared) > 9.8 and probed == [9]  # Of 88 lists.


def test_while_another_process_files_a_search_keeps_the_new_images_in_memory(store):
    add(store, 50)
    update_inverted_file(store, EmbeddingCoding)
    add(store, 5)
    files = files_of(store, "embeddings")
    with FileLock(store.folder / "derived/embeddings/lock"):
        index = VectorIndex.open(store)
    assert list(index.nearest(index.vector(55), 1)) == [55] and files_of(store, "embeddings") == files


def test_a_damaged_piece_is_made_again_and_the_older_ones_are_kept(store):
    for count in (100, 5):
        add(store, count)
        update_inverted_file(store, EmbeddingCoding)
    trained, large, small = (file.path for file in open_inverted_file(store, EmbeddingCoding).files.values())
    small.write_bytes(bytes(small.stat().st_size))
    index = VectorIndex.open(store)
    assert list(index.nearest(index.vector(105), 1)) == [105]
    assert (trained.exists(), large.exists(), small.exists()) == (True, True, False)

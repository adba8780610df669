"""Real processes: killed, out of room, and several at once."""

import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

from siamese_surf.embedding_files import read_embeddings
from siamese_surf.errors import SiameseSurfError
from siamese_surf.index import Index, indexer
from siamese_surf.index.contents import read_contents
from siamese_surf.inference.embed import embed_to_file
from siamese_surf.ranks import Rank
from tests.collection import COMMAND, QUICK_MODEL, contents, drawing, make_photos, run_command

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

PHOTOS = 60
PATIENCE_SECONDS = 300
# Commits every other image, so that a kill often lands inside one.
EAGER_COMMAND = [
    sys.executable,
    "-c",
    "import sys, siamese_surf.ranks as r, siamese_surf.cli.main as m; r.COMMIT_ITEMS = 2; sys.exit(m.main())",
]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    make_photos(folder, range(PHOTOS))
    (folder / "broken.jpg").write_text("not a photo")
    return folder


@pytest.fixture(scope="module")
def whole(photos, tmp_path_factory):
    with Index(tmp_path_factory.mktemp("whole"), QUICK_MODEL) as index:
        index.add(photos)
        yield index


@pytest.fixture
def begun(photos, tmp_path):
    with Index(tmp_path / "index", QUICK_MODEL) as index:
        index.add(photos / "000.jpg")
        yield index


@contextmanager
def killed_afterwards(*words, environment=None):
    process = subprocess.Popen([*EAGER_COMMAND, *map(str, words)], env=os.environ | (environment or {}))
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.0005)


def rank(number):
    return {"RANK": str(number), "LOCAL_RANK": str(number), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}


def assert_finds_the_first_photo(folder):
    with Index(folder) as index:
        assert index.store.database.value("PRAGMA integrity_check") == "ok"
        assert index.search(drawing(0))[0].path.name == "000.jpg"


def test_killed_at_any_moment_it_opens_searches_and_resumes(photos, whole, begun):
    journal = begun.folder / "index.sqlite-journal"
    for in_commit in (True, False, True):
        before = len(begun)
        with killed_afterwards("index", photos, "--index", begun.folder) as process:
            wait_for(lambda before=before: len(begun) > before, process)
            wait_for(journal.exists, process) if in_commit else time.sleep(random.Random(before).random() / 100)
        assert_finds_the_first_photo(begun.folder)
    kept = len(begun)
    assert 1 < kept < PHOTOS and begun.add(photos).added == PHOTOS - kept
    assert contents(begun) == contents(whole)


def test_searches_run_during_indexing_and_a_second_writer_is_refused(photos, begun):
    with killed_afterwards("index", photos, "--index", begun.folder) as process:
        wait_for(lambda: len(begun) > 1, process)
        with pytest.raises(SiameseSurfError, match="another process is writing"):
            begun.remove(photos / "000.jpg")
        while process.poll() is None:
            assert begun.search(drawing(1))[0].path.name == "001.jpg"
    assert process.returncode == 0
    assert begun.search(drawing(PHOTOS - 1))[0].path.name == f"{PHOTOS - 1:03d}.jpg"


def test_out_of_room_it_stops_with_one_line_and_resumes(photos, whole, begun):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    command = [*EAGER_COMMAND, "index", photos, "--index", begun.folder]
    result = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1 and "full" in result.stderr
    assert_finds_the_first_photo(begun.folder)
    assert 1 < len(begun) < PHOTOS
    begun.add(photos)
    assert contents(begun) == contents(whole)


def test_torchrun_makes_the_index_of_one_process(photos, whole, tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    words = ["index", photos, "--index", tmp_path, "--model", QUICK_MODEL]
    result = subprocess.run([*torchrun, *COMMAND[1:], *words], capture_output=True, text=True, check=True)
    assert result.stdout.count(f"{PHOTOS} added") == 1
    with Index(tmp_path) as index:
        assert list(contents(index).items()) == list(contents(whole).items())
        assert index.info().skipped == whole.info().skipped and not (tmp_path / "parts").exists()


def test_a_rank_dies_and_the_rerun_makes_the_index_of_one_process(photos, whole, tmp_path, monkeypatch):
    words = ["index", photos, "--index", tmp_path, "--model", QUICK_MODEL]
    assert run_command(*words, environment=rank(0)).returncode == 0
    part = tmp_path / "parts/1-of-2.sqlite"
    with killed_afterwards(*words, environment=rank(1)) as process:
        wait_for(lambda: part.exists() and part.stat().st_size > 100_000, process)
    with Index(tmp_path) as index:
        assert len(index) == 0
        read = []
        monkeypatch.setattr(indexer, "read_contents", lambda *given: read.append(given) or read_contents(*given))
        assert index.add_share(photos, Rank(0, 2)) is None and not read
        assert index.add_share(photos, Rank(1, 2)).added == PHOTOS
        assert 0 < len(read) < PHOTOS / 2
        assert list(contents(index).items()) == list(contents(whole).items())


def test_ranks_embed_as_one_process_does_also_after_one_dies(photos, tmp_path):
    embed_to_file(photos, tmp_path / "one.parquet", QUICK_MODEL)
    words = ["embed", photos, "--out", tmp_path / "two.parquet", "--model", QUICK_MODEL]
    with killed_afterwards(*words, environment=rank(1)) as process:
        wait_for((tmp_path / ".two.parquet.parts/1-of-2.sqlite").exists, process)
    with (
        killed_afterwards(*words, environment=rank(0)) as first,
        killed_afterwards(*words, environment=rank(1)) as second,
    ):
        assert (first.wait(), second.wait()) == (0, 0)
    one, two = (read_embeddings(tmp_path / name) for name in ("one.parquet", "two.parquet"))
    assert one.paths == two.paths and len(two.paths) == PHOTOS and np.array_equal(one.embeddings, two.embeddings)
    assert not (tmp_path / ".two.parquet.parts").exists()

import errno
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys

import pytest
from PIL import Image

from siamese_surf import SiameseSurfError, restore
from siamese_surf.cli.main import main
from siamese_surf.duplicates.move_record import RECORD_FILE
from tests.collection import drawing, snapshot
from tests.duplicates.mixtures import indexed, names, write

# Kills itself at the nth call that changes a folder, perhaps as if the destination were another drive.
KILLED = """
import errno, os, pickle, signal, sys
from pathlib import Path
from siamese_surf.duplicates import moving
from siamese_surf.store.store import Store

home, calls, far = Path(sys.argv[1]), [int(sys.argv[2])], sys.argv[3] == "True"
def watched(real):
    def call(*paths, **options):
        if far and real.__name__ != "unlink" and "photos" in paths[0].parts:
            raise OSError(errno.EXDEV, "another drive")
        calls[0] -= 1
        return real(*paths, **options) if calls[0] else os.kill(os.getpid(), signal.SIGKILL)
    return call
os.link, os.unlink, os.rename = map(watched, (os.link, os.unlink, os.rename))
moving.move_redundant(Store(home / "index"), pickle.load(sys.stdin.buffer), home / "aside", moving.Moves())
"""


@pytest.fixture
def index(tmp_path):
    first, second = (Image.fromarray(drawing(seed)) for seed in range(2))
    write(tmp_path / "photos", {"a.png": first, "trip/a.jpg": first, "b.png": second, "b.jpg": second})
    return indexed(tmp_path)


def contents(folder):
    return {path.relative_to(folder).as_posix(): data for path, data in snapshot(folder).items()}


def as_another_drive(monkeypatch):
    for name in ("link", "rename"):

        def refuse(source, target, real=getattr(os, name)):  # noqa: B008
            if source.parent != target.parent:
                raise OSError(errno.EXDEV, "another drive")
            real(source, target)

        monkeypatch.setattr(os, name, refuse)


@pytest.mark.parametrize("far", [False, True])
def test_files_move_aside_and_back(index, tmp_path, capsys, monkeypatch, far):
    photos, aside = tmp_path / "photos", tmp_path / "aside"
    before, date, groups = contents(photos), (photos / "b.jpg").stat().st_mtime_ns, names(index.duplicates())
    aside.mkdir()
    (aside / "b.jpg").write_bytes(b"mine")
    if far:
        as_another_drive(monkeypatch)
    assert main(["duplicates", "--index", str(index.folder), "--json", "--move-to", str(aside)]) == 0
    assert len([json.loads(line) for line in capsys.readouterr().out.splitlines()]) == len(index) == 2
    moved = contents(aside)
    assert moved.pop(RECORD_FILE) and sorted(contents(photos)) == ["a.png", "b.png"]
    assert moved == {"b.jpg": b"mine", "b (2).jpg": before["b.jpg"], "trip/a.jpg": before["trip/a.jpg"]}
    (photos / "trip").rmdir()
    assert main(["restore", str(aside)]) == 0
    assert (contents(photos), (photos / "b.jpg").stat().st_mtime_ns) == (before, date)
    assert [path.name for path in aside.iterdir()] == ["b.jpg"] and names(index.duplicates()) == groups


def test_a_file_moves_with_all_its_hard_links_and_stays_for_a_symbolic_one(index, tmp_path):
    photos, album = tmp_path / "photos", tmp_path / "album"
    album.mkdir()
    (album / "favourite.jpg").symlink_to("../photos/trip/a.jpg")
    os.link(photos / "b.jpg", photos / "b again.jpg")
    assert not index.add([photos, album]).skipped
    groups = index.duplicates(variants=True)
    assert sorted(names(groups)) == [["a.png", "a.jpg"], ["b.png", "b.jpg", "b again.jpg"]]
    assert all(group.redundant_bytes == group.redundant[0].file_size and not group.variants for group in groups)
    moves = index.move_redundant(groups, tmp_path / "aside")
    assert set(moves.moved) == {photos / "b.jpg", photos / "b again.jpg"} and (album / "favourite.jpg").is_file()
    assert moves.skipped == {photos / "trip/a.jpg": f"the link {album / 'favourite.jpg'} leads to it"}


def test_a_file_stays_if_it_or_the_kept_one_has_changed(index, tmp_path):
    groups, photos = index.duplicates(), tmp_path / "photos"
    (photos / "a.png").write_bytes((photos / "a.png").read_bytes()[::-1])
    write(photos, {"b.jpg": Image.fromarray(drawing(5))})
    before, moves = contents(photos), index.move_redundant(groups, tmp_path / "aside")
    assert not moves.moved and contents(photos) == before
    assert all("has changed" in moves.skipped[photos / name] for name in ("trip/a.jpg", "b.jpg"))
    with pytest.raises(SiameseSurfError, match="outside the index and its folders"):
        index.move_redundant(groups, photos / "aside")


def test_restoring_overwrites_nothing_and_a_moved_file_is_never_the_one_to_keep(index, tmp_path, capsys):
    photos, aside = tmp_path / "photos", tmp_path / "aside"
    index.move_redundant(index.duplicates(), aside)
    index.add(aside)
    index.keep(aside / "b.jpg")
    assert index.duplicates() == []
    (photos / "b.jpg").write_bytes(b"newer")
    assert main(["restore", str(aside)]) == 1 and "another file has that name" in capsys.readouterr().err
    assert (photos / "b.jpg").read_bytes() == b"newer" and sorted(contents(aside)) == ["b.jpg", RECORD_FILE]
    (photos / "b.jpg").unlink()
    assert list(restore(aside).moved.values()) == [photos / "b.jpg"]


def test_a_full_disk_loses_nothing(index, tmp_path, monkeypatch):
    def fill(source, target):
        target.write(source.read(100))
        raise OSError(errno.ENOSPC, "No space left on device")

    before, groups, aside = contents(tmp_path / "photos"), index.duplicates(), tmp_path / "aside"
    with monkeypatch.context() as patch, pytest.raises(SiameseSurfError, match="No space left"):
        as_another_drive(patch)
        patch.setattr(shutil, "copyfileobj", fill)
        index.move_redundant(groups, aside)
    assert contents(tmp_path / "photos") == before and list(contents(aside)) == [RECORD_FILE]
    (aside / RECORD_FILE).write_bytes((aside / RECORD_FILE).read_bytes()[:40])
    assert len(index.move_redundant(groups, aside).moved) == len(restore(aside).moved) == 2
    assert contents(tmp_path / "photos") == before


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
@pytest.mark.parametrize(
    ("call", "far", "goes_on"), [(2, False, False), (2, False, True), (2, True, True), (5, True, False)]
)
def test_a_kill_loses_nothing(index, tmp_path, call, far, goes_on):
    before, groups = contents(tmp_path / "photos"), pickle.dumps(index.duplicates())
    child = subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(call), str(far)], input=groups)
    assert child.returncode == -signal.SIGKILL
    if goes_on:
        index.move_redundant(index.duplicates(), tmp_path / "aside")
        assert {"b.jpg", "trip/a.jpg", RECORD_FILE} == set(contents(tmp_path / "aside"))
    assert not restore(tmp_path / "aside").skipped and contents(tmp_path / "photos") == before

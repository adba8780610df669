import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from siamese_surf.cli.main import main
from siamese_surf.images.alterations import crop, turn
from tests.collection import QUICK_MODEL, drawing, make_photos, save, snapshot


def rows_of(file, *issues):
    with Path(file).open(newline="") as opened:
        rows = list(csv.DictReader(opened))
    assert all(list(row) == ["path", "split", "label", "issue", "other_path", "suggested", "score"] for row in rows)
    named = [(row["issue"], Path(row["path"]).name, row["split"], Path(row["other_path"]).name) for row in rows]
    return [row for row in named if row[0] in issues]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_folder_with_a_leak_a_conflict_and_a_broken_file(capsys):
    for number, folder in enumerate(["train/a", "train/b&c", "test/a", "test/b&c"]):
        make_photos(Path("set", folder), range(3 * number, 3 * number + 3))
    save(Path("set/test/a/leak.jpg"), turn(crop(drawing(1), 0.6, np.random.default_rng(0)), 130))
    shutil.copy("set/train/a/002.jpg", "set/train/b&c/again.jpg")
    Path("set/test/a/cut.jpg").write_bytes(Path("set/train/a/000.jpg").read_bytes()[:100])
    before = snapshot(Path("set"))

    assert main(["audit", "set", "--out", "found.csv", "--html", "found.html", "--model", QUICK_MODEL]) == 0
    leak, conflict, unreadable = rows_of("found.csv", "leak", "conflict", "unreadable")
    assert (leak, unreadable) == (("leak", "leak.jpg", "test", "001.jpg"), ("unreadable", "cut.jpg", "test", ""))
    assert set(conflict) == {"conflict", "train", "002.jpg", "again.jpg"}
    assert "15 images in 2 classes, split into test, train: 1 leak, 1 conflict" in capsys.readouterr().out
    page = Path("found.html").read_text()
    assert all(words in page for words in ("in both train and test", "b&amp;c", "Cannot be read", "image/jpeg"))
    assert snapshot(Path("set")) == before


@pytest.mark.parametrize("make", [os.link, os.symlink, shutil.copy])
def test_a_second_name_for_the_same_bytes_is_a_leak(make):
    make_photos(Path("set/train/a"), [0, 1])
    make_photos(Path("set/test/a"), [2])
    make(Path("set/train/a/001.jpg").absolute(), "set/test/a/again.jpg")
    assert main(["audit", "set", "--out", "found.csv", "--model", QUICK_MODEL]) == 0
    assert rows_of("found.csv", "leak", "conflict") == [("leak", "again.jpg", "test", "001.jpg")]


def test_a_table_may_name_a_file_twice_or_one_that_is_missing():
    make_photos(Path(), [0])
    Path("set.csv").write_text("path,label,split\n000.jpg,a,train\n000.jpg,a,test\ngone.jpg,b,val\n")
    assert main(["audit", "set.csv", "--out", "found.csv", "--model", QUICK_MODEL]) == 0
    expected = [("leak", "000.jpg", "test", "000.jpg"), ("unreadable", "gone.jpg", "val", "")]
    assert rows_of("found.csv", "leak", "conflict", "suspect", "outlier", "unreadable") == expected


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere", "--out", "found.csv"], "no such file or folder"),
        (["set.csv", "--out", "found.csv"], "1 of 1 are missing"),
        (["set.csv", "--out", "./set.csv"], "different files"),
        ([".", "--out", "found.csv", "--html", "000.jpg"], "never overwritten"),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_written(words, cause, capsys):
    make_photos(Path(), [0])
    Path("set.csv").write_text("path,label\ngone.jpg,a\n")
    before = snapshot(Path())
    assert main(["audit", *words, "--model", QUICK_MODEL]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert snapshot(Path()) == before

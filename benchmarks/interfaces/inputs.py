"""Two sets of classes, on which no setting was tuned for speed, and queries for them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.archivist import make_scans
from benchmarks.common import data_folder, work_folder
from siamese_surf.images import alterations, encode_jpeg, find_images, load_image
from siamese_surf.tables.csv_files import write_table
from siamese_surf.tables.image_sets import read_images

SMALL_CLASSES, SMALL_CLASS_SIZE = 4, 15
LARGE_PHOTOS, LARGE_SIZE = 80, (4032, 3024)
LABELS_PER_CLASS = 3


@dataclass(frozen=True)
class Inputs:
    images: Path
    """A folder for each class."""
    two_classes: Path
    labels: Path
    original: Path
    copy: Path
    stranger: Path
    """As large as the copy, of a picture that is not in the set."""
    work: Path

    @property
    def index(self) -> Path:
        return self.work / "index"


def make_inputs(size: str) -> Inputs:
    data, folder = data_folder(), work_folder(f"interfaces/{size}")
    images, work = folder / "images", folder / "work"
    objects = sorted((data / "objects" / "outside").iterdir())
    if size == "small":
        classes, most = objects[:SMALL_CLASSES], SMALL_CLASS_SIZE
        original, stranger = find_images(classes[0])[0], find_images(objects[-1])[0]
        two_classes = _gather(classes[:2], folder / "two-classes", most)
    else:
        scans = make_scans(LARGE_SIZE, LARGE_PHOTOS, "distractors")
        classes, most = [*objects, data / "pedestrians", scans], None
        original, stranger = find_images(scans)[0], find_images(make_scans(LARGE_SIZE, 1, "train"))[0]
        two_classes = data / "pedestrians"
    listed = read_images(_gather(classes, images, most))
    firsts = np.unique(listed.labels, return_index=True)[1]
    few = listed.take(first + step for first in firsts for step in range(LABELS_PER_CLASS))
    write_table(folder / "labels.csv", ["path", "label"], zip(few.paths, few.labels, strict=True))
    # So that `duplicates` has a file to move.
    (images / classes[0].name / "copy.jpg").write_bytes(encode_jpeg(load_image(find_images(classes[0])[1]).pixels, 70))
    queries = [_alter(original, folder / "copy.jpg"), _alter(stranger, folder / "stranger.jpg")]
    work.mkdir(exist_ok=True)
    return Inputs(images, two_classes, folder / "labels.csv", original, *queries, work)


def _gather(classes: list[Path], folder: Path, most: int | None) -> Path:
    for source in classes:
        (folder / source.name).mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(find_images(source)[:most]):
            shutil.copyfile(file, folder / source.name / f"{number:04d}{file.suffix}")
    return folder


def _alter(source: Path, out: Path) -> Path:
    cropped = alterations.crop(load_image(source).pixels, 0.6, np.random.default_rng(0))
    out.write_bytes(encode_jpeg(alterations.turn(cropped, 25), 85))
    return out

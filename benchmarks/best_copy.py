"""Whether `duplicates` names the original as the best copy, and says what was done to the other."""

import argparse
import os
import shutil
from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks import lures
from benchmarks.common import data_folder, print_table, work_folder
from siamese_surf.images import encode_jpeg, find_images, load_image, shrink
from siamese_surf.images.alterations import crop, stamp, turn
from siamese_surf.index import Index

PAIRS_PER_KIND = 40
QUALITY = 90


def decorated(kind: str) -> Callable[[np.ndarray, Generator], np.ndarray]:
    return lambda pixels, rng: lures.decoration(kind, rng.permutation(pixels)[::-1] // 2, rng)(pixels)


# Each with the relation that it should be given.
KINDS: dict[str, tuple[Callable[[np.ndarray, Generator], np.ndarray], str | None]] = {
    "Compressed": (lambda pixels, rng: pixels, None),
    "Thumbnail": (lambda pixels, rng: shrink(pixels, 150), "smaller"),
    "Cropped": (lambda pixels, rng: crop(pixels, rng.uniform(0.4, 0.85), rng), "cropped"),
    "Turned": (
        lambda pixels, rng: turn(pixels, rng.uniform(10, 80), int(rng.choice([0, 255]))),
        "turned",
    ),
    "Grey": (lambda pixels, rng: (pixels @ [0.299, 0.587, 0.114]).astype(np.uint8), "recoloured"),
    "Stamped": (lambda pixels, rng: stamp(pixels, rng.uniform(0.02, 0.12), rng), "edited"),
    "Captioned": (decorated("caption"), "edited"),
    "Watermarked": (decorated("watermark"), "edited"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="alter objects/train, and not wang")
    source = data_folder() / ("objects/train" if parser.parse_args().tuning else "wang")
    rng, folder = np.random.default_rng(0), work_folder("best-copy")
    shutil.rmtree(folder)
    files = iter(rng.permutation(np.array(find_images(source))))
    for kind, (alter, _) in KINDS.items():
        for number in range(PAIRS_PER_KIND):
            pixels = cv2.resize(load_image(next(files)).pixels, lures.SIZE)
            (pair := folder / "images" / kind / str(number)).mkdir(parents=True)
            # Neither its name nor its age gives the original away.
            names = rng.permutation(["a", "b"])
            quality = 20 if kind == "Compressed" else QUALITY
            (pair / f"{names[0]}-original.jpg").write_bytes(encode_jpeg(pixels, QUALITY))
            (pair / f"{names[1]}-copy.jpg").write_bytes(encode_jpeg(alter(pixels, rng), quality))
            for file in pair.iterdir():
                os.utime(file, (0, 0))
    index = Index(folder / "index", "photo-fast")
    index.add(folder / "images")
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(4, int))
    for group in index.duplicates():
        if len(group.paths) == 2 and group.paths[0].parent == group.paths[1].parent:
            kind, relations = group.paths[0].parents[1].name, set(group.members[1].relations)
            wanted, is_right = {KINDS[kind][1]} - {None}, group.paths[0].stem.endswith("original")
            counts[kind] += [1, is_right, wanted <= relations, relations <= wanted]
    header = ["Copy", "Grouped", "Original is best", "Its relation is named", "No other is"]
    print_table(header, [[kind, *counts[kind]] for kind in KINDS])


if __name__ == "__main__":
    main()

"""An archivist's queries: a small detail of a large scan, a recoloured copy and a negative."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks import lures
from benchmarks.common import image_set, print_table, work_folder
from benchmarks.galleries import gallery_index
from benchmarks.suites import all_suites
from siamese_surf.images import alterations, encode_jpeg, find_images, load_image
from siamese_surf.index import Index

SCANS = 10
SCAN_SIZE = (6000, 4000)
TILES_ACROSS = 7
DETAILS_PER_SCAN = 10
DETAIL_AREA = 0.02


def make_scans(size: tuple[int, int], count: int, source: str = "outside") -> Path:
    """No set has photos this large, so each is a mosaic of enlarged photos from a part of `objects`."""
    folder = work_folder(f"scans-{size[0]}-{source}")
    files = np.random.default_rng(0).permutation(np.array(find_images(image_set("objects") / source)))
    tile = [side // TILES_ACROSS + 1 for side in size]
    for number in range(count):
        if not (path := folder / f"scan{number}.jpg").exists():
            chosen = np.roll(files, -number * TILES_ACROSS**2)[: TILES_ACROSS**2].reshape(TILES_ACROSS, -1)
            rows = [[cv2.resize(load_image(f).pixels, tile, interpolation=cv2.INTER_CUBIC) for f in r] for r in chosen]
            path.write_bytes(encode_jpeg(np.vstack([np.hstack(row) for row in rows])[: size[1], : size[0]], 90))
    return folder


def details(scans: Path, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, str]]:
    for file in find_images(scans):
        scan = load_image(file).pixels
        for _ in range(DETAILS_PER_SCAN):
            yield lures.casually_altered(alterations.crop(scan, DETAIL_AREA, rng), rng), file.name


def main() -> None:
    rng, suite = np.random.default_rng(0), next(suite for suite in all_suites() if suite.name == "photos hard")
    files = [file for file in find_images(suite.gallery[0]) if file.name in suite.originals.values()]
    photos, scans = [(load_image(file).pixels, file.name) for file in files], make_scans(SCAN_SIZE, SCANS)
    tasks = {
        "2 % of a 24-megapixel scan": ((suite.gallery[0], scans), list(details(scans, rng))),
        "Recoloured": (suite.gallery, [(lures.casually_altered(lures.recolour(p, rng), rng), n) for p, n in photos]),
        "Negative": (suite.gallery, [(lures.casually_altered(~pixels, rng), name) for pixels, name in photos]),
    }
    rows = []
    for name, (gallery, queries) in tasks.items():
        answers = Index(gallery_index(gallery)).search_many(pixels for pixels, _ in queries)
        hits = [a.results[0] for a, (_, truth) in zip(answers, queries, strict=True) if a.results[0].path.name == truth]
        rows.append([name, len(queries), len(hits), sum(hit.verified for hit in hits)])
    print_table(["Query", "Queries", "First", "First and verified"], rows)


if __name__ == "__main__":
    main()

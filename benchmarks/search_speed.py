"""The speed of `index` and `search` as whole commands, beside DINOv2 with SIFT re-ranking."""

import argparse
import re
import shutil
import statistics
import subprocess
import timeit
from functools import partial
from pathlib import Path

from benchmarks.archivist import make_scans
from benchmarks.common import COMMAND, print_table, time_command, work_folder
from benchmarks.galleries import gallery_index
from benchmarks.suites import Suite, link_all, photo_suite, yardstick
from siamese_surf.images import find_images
from siamese_surf.index import Index

MODELS = ("photo", "photo-fast")
HARD, NO_COPY = "A `hard` query", "A query with no copy"
SINGLE_QUERIES = 100
COLD_RUNS = 5
LARGE_PHOTOS = 40
LARGE_SIZE = (4032, 3024)
# The peer is slow, and its time a query depends neither on their number nor on the gallery beyond its shortlist.
PEER_QUERY_EVERY = 4


def indexing_rate(folders: list[Path], model: str) -> float:
    index = work_folder("speed") / "index"
    shutil.rmtree(index, ignore_errors=True)
    return len(find_images(folders)) / time_command([*COMMAND, "index", *folders, "--index", index, "--model", model])


def query_milliseconds(folder: Path, index: Path) -> float:
    seconds = time_command([*COMMAND, "search", folder, "--index", index, "--json"], work_folder("speed") / "out.jsonl")
    return 1000 * seconds / len(find_images(folder))


def peer(gallery: Path, queries: Path) -> tuple[float, float]:
    """Images a second and milliseconds a query, by its own clock, which leaves out the start of Python."""
    command = [*yardstick("peers.py"), "dinov2+sift", "--gallery", str(gallery), "--queries", str(queries)]
    report = subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr
    rate, latency = re.findall(r"indexed ([\d.]+) images/s, ([\d.]+) ms", report)[-1]
    return float(rate), float(latency)


def lone_milliseconds(suite: Suite, index: Path) -> float:
    """The mean of one query at a time, from Python, with the index open."""
    first, *queries = sorted(suite.originals)[: SINGLE_QUERIES + 1]
    with Index(index) as opened:
        opened.search(first)
        return 1000 * statistics.mean(timeit.timeit(partial(opened.search, query), number=1) for query in queries)


def beside_the_peer(suites: dict[str, Suite], index: Path) -> None:
    wang = suites[HARD].gallery[0]

    def ours() -> dict[str, float]:
        figures = {model: indexing_rate([wang], model) for model in MODELS}
        for name, suite in suites.items():
            figures[f"{name}, in a batch"] = query_milliseconds(suite.queries[0], index)
            figures[f"{name}, alone"] = lone_milliseconds(suite, index)
        return figures

    def some(files: list[Path], name: str) -> Path:
        return link_all(files[::PEER_QUERY_EVERY], work_folder("speed") / name)

    # The machine's speed drifts, so the peer runs between two runs of ours.
    before = ours()
    peer_rate, with_copy = peer(wang, some(sorted(suites[HARD].originals), "peer-queries"))
    no_copy = peer(some(find_images(wang), "peer-gallery"), some(sorted(suites[NO_COPY].originals), "peer-absent"))[1]
    means = {name: (before[name] + value) / 2 for name, value in ours().items()}
    rows = [[f"Indexing, `{m}`, images/s", f"{means[m]:.1f}", peer_rate, f"{means[m] / peer_rate:.1f}"] for m in MODELS]
    for name, theirs in {HARD: with_copy, NO_COPY: no_copy}.items():
        for way in (f"{name}, in a batch", f"{name}, alone"):
            rows.append([f"{way}, ms", f"{means[way]:.1f}", theirs, f"{theirs / means[way]:.1f}"])
    print_table(["Measure", "siamese-surf", "DINOv2 + SIFT", "Ratio"], rows)


def cold_searches(suites: dict[str, Suite], index: Path) -> None:
    def seconds(suite: Suite) -> float:
        queries = sorted(suite.originals)[:COLD_RUNS]
        return statistics.median(time_command([*COMMAND, "search", query, "--index", index]) for query in queries)

    print_table(["From a new process, median", "s"], [[name, f"{seconds(one):.2f}"] for name, one in suites.items()])


def large_photos() -> None:
    photos = make_scans(LARGE_SIZE, LARGE_PHOTOS)
    rate = indexing_rate([photos], "photo")
    latency = query_milliseconds(photos, work_folder("speed") / "index")
    print_table(["12 megapixels: indexed a second", "A query"], [[f"{rate:.1f}", f"{latency:.0f} ms"]])


def main() -> None:
    suites = {HARD: photo_suite("hard"), NO_COPY: photo_suite("absent")}
    index = gallery_index(suites[HARD].gallery)
    parts = {
        "peer": lambda: beside_the_peer(suites, index),
        "cold": lambda: cold_searches(suites, index),
        "large": large_photos,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().run:
        parts[name]()


if __name__ == "__main__":
    main()

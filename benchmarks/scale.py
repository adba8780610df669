"""Memory and time as an index grows: 5,000 photos, filled up with generated rows. Needs Linux.

    python -m benchmarks.scale                            # to 100,000 images: 4 GB of disk
    python -m benchmarks.scale --images 100000 1000000    # 45 GB of disk

The indexes are kept in the cache, so that single parts can be run again. Times are processor times.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import COMMAND, image_set, measure_command, print_table, work_folder
from benchmarks.galleries import gallery_index
from benchmarks.generated_rows import fill_with_rows
from benchmarks.private_memory import PrivateMemory
from benchmarks.serving import served
from benchmarks.suites import Suite, photo_suite
from siamese_surf.images import find_images
from siamese_surf.index import Index

SMALL_SIZES = (5_000, 10_000)
QUERIES = 200
ABSENT_QUERIES = 50
COLD_RUNS = 7
ADDED = 10
WARM_SEARCHES = 5
NEIGHBOURS = 10
# The centres are learned again once an index has doubled, so this is the least that they ever know of it.
LEARNED_SHARE = 0.5
GROWTH_STEPS = (0.8, 0.95, 0.99, 0.999, 1.0)

Figures = dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join([*PARTS, 'cold', 'grown'])}")
    parser.add_argument("--images", type=int, nargs="+", default=[100_000])
    arguments = parser.parse_args()
    sizes = sorted({*SMALL_SIZES, *arguments.images})
    for name in arguments.parts or [*PARTS, "cold", "grown"]:
        if name == "grown":
            columns = grown(SMALL_SIZES[-1])
        else:
            figures = cold(sizes) if name == "cold" else map(PARTS[name], sizes)
            columns = {f"{size:,}": column for size, column in zip(sizes, figures, strict=True)}
        rows = [[key, *(f"{column[key]:.4g}" for column in columns.values())] for key in next(iter(columns.values()))]
        print_table([name, *columns], rows)


def build(size: int) -> Figures:
    """From rows in the store to an index that can be searched: checking them, learning the lists and filing."""
    index = _index(size)
    if not index.exists():
        shutil.copytree(_index(SMALL_SIZES[0]) if size > SMALL_SIZES[0] else gallery_index(_photos()), index)
    fill_with_rows(index, _photos()[1], size)
    shutil.rmtree(index / "derived", ignore_errors=True)
    seconds, megabytes = _run("index", *_photos(), "--index", index)
    unchanged = _run("index", *_photos(), "--index", index)[0]
    with Index(index) as opened:
        info = opened.info()
    return {
        "Finish indexing, s": seconds,
        "Finish indexing, private MB": megabytes,
        "`index` with nothing changed, s": unchanged,
        "Disk apart from the model, KB an image": (info.disk_bytes - info.model_bytes) / size / 1000,
    }


def search(size: int) -> Figures:
    hard, absent = _suite("hard", QUERIES), _suite("absent", ABSENT_QUERIES)
    figures: Figures = {}
    for name, suite in (("`hard`", hard), ("no copy", absent)):
        seconds, megabytes = _run("search", *suite.originals, "--index", _index(size), "--json")
        figures[f"A query, {name}, ms"] = 1000 * seconds / len(suite.originals)
        figures["Private MB"] = max(megabytes, figures.get("Private MB", 0))
        figures |= {f"{name}: {kind}": count for kind, count in suite.count_errors(_output()).items()}
    return figures


def neighbours(size: int) -> Figures:
    """How many of a real photo's nearest embeddings the lists find, against a scan of them all."""
    with Index(_index(size)) as index:
        vectors, ids = index.searcher.vectors, index.store.ids()
        queries = vectors.vectors_of(ids[: SMALL_SIZES[0] : SMALL_SIZES[0] // QUERIES])[1]
        similarities = np.hstack([queries @ vectors.vectors_of(some)[1].T for some in np.array_split(ids, 100)])
        exact = ids[np.argpartition(-similarities, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]]
        found = vectors.nearest_each(queries, NEIGHBOURS)
    shared = [len(set(one) & set(other)) for one, other in zip(exact.tolist(), found, strict=True)]
    return {f"Of the {NEIGHBOURS} nearest embeddings, % found": 100 * statistics.mean(shared) / NEIGHBOURS}


def serve(size: int) -> Figures:
    """The server as a visitor uses it, and then with ten images added under it. They are taken out afterwards."""
    index, added = _index(size), find_images([image_set("objects") / "outside"])[:ADDED]
    upload = min(_suite("hard", QUERIES).originals).read_bytes()
    with served(index) as (client, process), PrivateMemory(process) as memory:

        def seconds_of(request: Callable[[], object]) -> float:
            before = sum(psutil.Process(process).cpu_times()[:2])
            request()
            return sum(psutil.Process(process).cpu_times()[:2]) - before

        def search_once() -> dict:
            return client.post("search", content=upload).json()

        def open_map() -> object:
            return client.get("map", params={"rows": 12, "columns": 19})

        first_map, found = seconds_of(open_map), search_once()
        marks = [result["id"] for result in found["results"]]
        client.post("feedback", json={"embedding": found["query"]["embedding"], "right": marks[:5], "wrong": marks[5:]})
        figures = {
            "The first map, s": first_map,
            "A search, ms": 1000 * statistics.mean(seconds_of(search_once) for _ in range(WARM_SEARCHES)),
            "`index` adding ten, s": _run("index", *added, "--index", index)[0],
            "The next search, ms": 1000 * seconds_of(search_once),
            "The next map, ms": 1000 * seconds_of(open_map),
        }
    _run("remove", *added, "--index", index)
    return figures | {"Private MB": memory.megabytes}


def cold(sizes: Sequence[int]) -> list[Figures]:
    """One search from a new process. The sizes take turns, so that the machine's load falls on all alike."""
    figures: list[Figures] = [{} for _ in sizes]
    for name, suite in (("with a copy", "hard"), ("with no copy", "absent")):
        command = [*COMMAND, "search", min(_suite(suite, QUERIES).originals), "--index"]
        runs = [[measure_command([*command, _index(size)]) for size in sizes] for _ in range(COLD_RUNS)]
        for column, usages in zip(figures, zip(*runs, strict=True), strict=True):
            column[f"{name}, s"] = statistics.median(usage.cpu_seconds for usage in usages)
    return figures


def grown(size: int) -> dict[str, Figures]:
    """An index that grew in steps since its centres were learned, beside the same rows filed at once."""
    index, suite = work_folder("scale") / "grown", _suite("hard", QUERIES)
    shutil.rmtree(index, ignore_errors=True)
    shutil.copytree(_index(round(LEARNED_SHARE * size)), index)

    def errors() -> Figures:
        _run("search", *suite.originals, "--index", index, "--json")
        return {"Pieces": len(list(index.glob("derived/keypoints/*.faiss"))) - 1, **suite.count_errors(_output())}

    for share in GROWTH_STEPS:
        fill_with_rows(index, _photos()[1], round(share * size))
        _run("index", *_photos(), "--index", index)
    columns = {"Grown": errors()}
    shutil.rmtree(index / "derived")
    columns["Built at once"] = errors()
    shutil.rmtree(index)
    return columns


PARTS: dict[str, Callable[[int], Figures]] = {part.__name__: part for part in (build, search, neighbours, serve)}


def _photos() -> tuple[Path, Path]:
    """Rows are generated from the second, which holds no original of a query."""
    return image_set("wang"), image_set("objects") / "distractors"


@cache
def _suite(part: str, count: int) -> Suite:
    suite = photo_suite(part)
    chosen = np.random.default_rng(0).permutation(sorted(suite.originals))[:count]
    return Suite(suite.name, suite.gallery, {query: suite.originals[query] for query in chosen}, suite.queries)


def _index(size: int) -> Path:
    return work_folder("scale") / f"index-{size}"


def _output() -> Path:
    return work_folder("scale") / "output.jsonl"


def _run(*words: object) -> tuple[float, int]:
    """Processor seconds, and the peak of private memory in MB."""
    before = sum(psutil.Process().cpu_times()[2:4])
    with _output().open("wb") as output:
        process = subprocess.Popen([*COMMAND, *map(str, words)], stdout=output)
    with PrivateMemory(process.pid) as memory:
        if process.wait():
            sys.exit(f"Failed: {words[0]}")
    return sum(psutil.Process().cpu_times()[2:4]) - before, memory.megabytes


if __name__ == "__main__":
    main()

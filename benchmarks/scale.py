"""One index grown from 10 to 100,000 images, and measured on the way. It takes about an hour and 10 GB of disk.

Name steps to run only those, as in `python -m benchmarks.scale grow:5000 search:5000`. Their figures are kept.
"""

import json
import os
import shutil
import statistics
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import COMMAND, Usage, chosen_parts, data_folder, measure_command, print_table, work_folder
from benchmarks.filler import filler_folders
from benchmarks.suites import Suite, all_suites

MODEL = "photo-fast"
FIRST_IMAGES = 10
GALLERY_IMAGES = 5_000
SIZES = (FIRST_IMAGES, GALLERY_IMAGES, 10_000, 25_000, 50_000, 95_000, 100_000)
SEARCHED_SIZES = (GALLERY_IMAGES, 10_000, 100_000)
REBUILT_SIZE = 50_000
COLD_RUNS = 3

Figures = dict[str, float]


def main() -> None:
    every_step = [
        *(f"grow:{size}" for size in SIZES),
        *(f"{step}:{size}" for step in ("search", "unchanged", "cold") for size in SEARCHED_SIZES),
        f"rebuild:{REBUILT_SIZE}",
        *(f"duplicates:{size}" for size in SEARCHED_SIZES[1:]),
    ]
    for step in chosen_parts(__doc__, every_step):
        name, size = step.split(":")
        figures = STEPS[name](int(size))
        (work_folder("scale/figures") / f"{name}-{size}.json").write_text(json.dumps(figures))
    for name in STEPS:
        files = {size: work_folder("scale/figures") / f"{name}-{size}.json" for size in SIZES}
        rows = {size: json.loads(file.read_text()) for size, file in files.items() if file.exists()}
        if rows:
            cells = [[f"{size:,}", *(f"{value:.4g}" for value in row.values())] for size, row in rows.items()]
            print_table([name, *next(iter(rows.values()))], cells)


def grow(size: int) -> Figures:
    """From the size before this one. A copy is kept of the sizes that other steps measure."""
    before = max((smaller for smaller in SIZES if smaller < size), default=0)
    index = _index(SIZES[-1])
    if not before:
        shutil.rmtree(index, ignore_errors=True)
    usage = _run("index", *_collection(size), "--index", index, *([] if before else ["--model", MODEL]))
    _run("info", "--index", index, "--json")
    info = json.loads(_output().read_text())
    if info["images"] != size:
        sys.exit(f"The index holds {info['images']} images, not {size}: run the grow steps in order.")
    if size in (*SEARCHED_SIZES[:-1], REBUILT_SIZE):
        shutil.rmtree(_index(size), ignore_errors=True)
        shutil.copytree(index, _index(size))
    return {
        "images/s": (size - before) / usage.seconds,
        "CPU ms an image": 1000 * usage.cpu_seconds / (size - before),
        "peak MB": usage.peak_megabytes,
        "KB an image": (info["disk_bytes"] - info["model_bytes"]) / size / 1000,
    }


def search(size: int) -> Figures:
    suite = _hard_suite()
    usage = _run("search", *suite.queries, "--index", _index(size), "--json")
    count, errors = len(suite.originals), suite.count_errors(_output())
    return {
        "ms a query": 1000 * usage.seconds / count,
        "CPU ms a query": 1000 * usage.cpu_seconds / count,
        "peak MB": usage.peak_megabytes,
        "queries": count,
        **errors,
    }


def unchanged(size: int) -> Figures:
    return _median_run("index", *_collection(size), "--index", _index(size))


def cold(size: int) -> Figures:
    return _median_run("search", min(_hard_suite().originals), "--index", _index(size))


def rebuild(size: int) -> Figures:
    """The store does not depend on how it grew, so making the derived files again gives the index built at once."""
    grown = search(size)
    shutil.rmtree(_index(size) / "derived")
    usage = _run("index", *_collection(size), "--index", _index(size))
    return {
        "not first, grown": grown["not first"],
        "not first, built at once": search(size)["not first"],
        "CPU s to rebuild": usage.cpu_seconds,
        "peak MB": usage.peak_megabytes,
    }


def duplicates(size: int) -> Figures:
    shutil.rmtree(_index(size) / "derived" / "links", ignore_errors=True)
    usage, again = (_run("duplicates", "--index", _index(size), "--json") for _ in range(2))
    groups = [json.loads(line)["paths"] for line in _output().read_text().splitlines()]
    return {
        "seconds": usage.seconds,
        "seconds again": again.seconds,
        "peak MB": usage.peak_megabytes,
        "groups": len(groups),
        "groups with filler": sum(any("filler" in Path(path).name for path in paths) for paths in groups),
    }


STEPS: dict[str, Callable[[int], Figures]] = {
    step.__name__: step for step in (grow, search, unchanged, cold, rebuild, duplicates)
}


def _collection(size: int) -> Sequence[Path]:
    """The photo gallery, then filler from sets that hold no original of a query and no background of one."""
    data = data_folder()
    if size < GALLERY_IMAGES:
        return sorted((data / "wang").rglob("*.jpg"))[:size]
    sources = [data / "objects" / "train", data / "objects" / "distractors", data / "patterns"]
    # In a process of its own, because a command's peak memory starts from that of the process that runs it.
    with ProcessPoolExecutor(1) as pool:
        filler = pool.submit(filler_folders, sources, work_folder("scale") / "filler", size - GALLERY_IMAGES).result()
    return [*_hard_suite().gallery, *filler]


def _hard_suite() -> Suite:
    return next(suite for suite in all_suites() if suite.name == "photos hard")


def _index(size: int) -> Path:
    return work_folder("scale") / f"index-{size}"


def _output() -> Path:
    return work_folder("scale") / f"output-{os.getpid()}.jsonl"


def _median_run(*words: object) -> Figures:
    runs = [_run(*words) for _ in range(COLD_RUNS)]
    return {
        "seconds": statistics.median(run.seconds for run in runs),
        "peak MB": max(run.peak_megabytes for run in runs),
    }


def _run(*words: object) -> Usage:
    return measure_command([*COMMAND, *words], _output())


if __name__ == "__main__":
    main()

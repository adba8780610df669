"""The speed of `index` and `search` as whole commands, beside DINOv2 with SIFT re-ranking."""

import argparse
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.archivist import make_scans
from benchmarks.common import COMMAND, print_table, time_command, work_folder
from benchmarks.galleries import gallery_index
from benchmarks.suites import Suite, all_suites, link_all, yardstick
from siamese_surf.images import find_images
from siamese_surf.index import Index

MODELS = ("photo", "photo-fast")
SINGLE_QUERIES = 40
COLD_RUNS = 5
LARGE_PHOTOS = 40
LARGE_SIZE = (4032, 3024)
# The peer's time a query does not depend on how many there are, and it is slow.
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


def beside_the_peer(hard: Suite, index: Path) -> None:
    wang = hard.gallery[0]
    some = link_all(sorted(hard.originals)[::PEER_QUERY_EVERY], work_folder("speed") / "peer-queries")

    def ours() -> list[float]:
        return [*(indexing_rate([wang], model) for model in MODELS), query_milliseconds(hard.queries[0], index)]

    # The machine's speed drifts, so the peer runs between two runs of ours.
    before, (peer_rate, peer_latency), after = ours(), peer(wang, some), ours()
    *mean_rates, latency = map(statistics.mean, zip(before, after, strict=True))
    rates = dict(zip(MODELS, mean_rates, strict=True))
    rows = [[f"Indexing, `{m}`, images/s", f"{r:.1f}", peer_rate, f"{r / peer_rate:.1f}"] for m, r in rates.items()]
    rows.append(["A `hard` query, ms", f"{latency:.1f}", peer_latency, f"{peer_latency / latency:.1f}"])
    print_table(["Measure", "siamese-surf", "DINOv2 + SIFT", "Ratio"], rows)


def single_searches(suites: list[Suite], index: Path) -> None:
    rows, opened = [], Index(index)
    for suite in suites:
        queries, seconds = sorted(suite.originals)[: SINGLE_QUERIES + 1], []
        for query in queries:
            start = time.perf_counter()
            opened.search(query)
            seconds.append(time.perf_counter() - start)
        cold = [time_command([*COMMAND, "search", query, "--index", index]) for query in queries[:COLD_RUNS]]
        rows.append([suite.name, f"{1000 * statistics.median(seconds[1:]):.0f} ms", f"{statistics.median(cold):.2f} s"])
    print_table(["One query, median", "From Python, index open", "From a cold process"], rows)


def large_photos() -> None:
    photos = make_scans(LARGE_SIZE, LARGE_PHOTOS)
    rate = indexing_rate([photos], "photo")
    latency = query_milliseconds(photos, work_folder("speed") / "index")
    print_table(["12 megapixels: indexed a second", "A query"], [[f"{rate:.1f}", f"{latency:.0f} ms"]])


def main() -> None:
    suites = {suite.name: suite for suite in all_suites()}
    hard = suites["photos hard"]
    index = gallery_index(hard.gallery)
    parts = {
        "peer": lambda: beside_the_peer(hard, index),
        "single": lambda: single_searches([hard, suites["photos absent"]], index),
        "large": large_photos,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().run:
        parts[name]()


if __name__ == "__main__":
    main()

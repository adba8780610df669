"""What all benchmarks share: where the data is, where to work, how to time and how to print."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from siamese_surf.locations import cache_folder

COMMAND = [sys.executable, "-m", "siamese_surf"]


def data_folder() -> Path:
    folder = os.environ.get("SIAMESE_SURF_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set SIAMESE_SURF_DATA to the folder of image sets; see docs/benchmarks/README.md.")
    return Path(folder).resolve()


def work_folder(name: str) -> Path:
    folder = cache_folder() / "benchmarks" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def time_command(command: Sequence[object], output: Path | None = None) -> float:
    """Seconds from the start of a process to its end. Its standard output goes to `output`."""
    with (output or Path(os.devnull)).open("wb") as file:
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], stdout=file, check=True)
        return time.perf_counter() - start


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, as the docs have it."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()

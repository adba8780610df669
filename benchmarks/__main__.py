"""Run every benchmark, or those named. Each prints the tables of its page in docs/benchmarks."""

import subprocess
import sys

from benchmarks.common import chosen_parts, work_folder

# LARGE is the index that `scale` leaves.
BENCHMARKS = {
    "surf": ["surf"],
    "search": ["search", "templates", "small_print", "views", "look_alikes", "archivist", "duplicates", "search_speed"],
    "training": ["training", "training_speed", "ablation", "models"],
    "comparison": ["comparison", "ring_hash", "coaco", "epsilon_filter", "evaluation"],
    "audit": ["audit"],
    "interfaces": ["interfaces", "large_photos"],
    "scale": ["scale"],
    "browser": ["image_map LARGE", "map_focus", "feedback_and_labels", "serving LARGE"],
}


def main() -> int:
    pages = chosen_parts(__doc__, BENCHMARKS)
    failed, large_index = [], work_folder("scale") / "index-100000"
    # A process each: timings stay apart, and so do torch and faiss.
    for benchmark in (benchmark for page in pages for benchmark in BENCHMARKS[page]):
        print(f"## {benchmark}\n", flush=True)
        module, *arguments = (large_index if word == "LARGE" else word for word in benchmark.split())
        if subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments]).returncode:
            failed.append(benchmark)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

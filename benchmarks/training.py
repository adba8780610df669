"""The training targets, through the real commands: `python -m benchmarks.training [RUN]...`."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.common import COMMAND, chosen_parts, data_folder, image_set, print_table, work_folder
from siamese_surf.cli.task_options import percent

HALVES = ["--data.val_share", "0.1", "--data.test_share", "0.5"]


def run_json(*words: object) -> dict[str, Any]:
    """The last line that a command prints."""
    result = subprocess.run([*COMMAND, *map(str, words)], stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout.splitlines()[-1])


def fit(name: str, *options: object) -> tuple[Path, float]:
    """The best checkpoint, and the seconds from the start of the process to its end."""
    start = time.perf_counter()
    quiet = ["--trainer.enable_progress_bar", "false"]
    result = run_json("fit", *options, *quiet, "--trainer.default_root_dir", work_folder("training") / name)
    return Path(result["best"]), time.perf_counter() - start


def digits(name: str, *configs: str) -> list[object]:
    options = [word for config in configs for word in ("--config", config)] + ["--data.root", str(data_folder())]
    checkpoint, seconds = fit(name, *options)
    figures = run_json("test", *options, "--ckpt_path", checkpoint, "--model.shortlist", 0)
    return [name, f"{seconds:.0f}", "", percent(figures["test_map"]), percent(figures["test_top1"])]


def patterns(config: str) -> list[object]:
    """Half of the images train and validate. The other half tests both the tuned model and `photo`."""
    checkpoint, seconds = fit(config, "--config", config, "--data.root", image_set("patterns"), *HALVES)
    options = ["--config", config, "--data.root", checkpoint.with_name("split.csv"), "--model.shortlist", 0]
    before, after = (run_json("test", *options, "--ckpt_path", model) for model in ("photo", checkpoint))
    figures = before["test_map"], after["test_map"], after["test_top1"]
    return [config, f"{seconds:.0f}", *map(percent, figures)]


RUNS: dict[str, Callable[[], list[object]]] = {
    "mnist": lambda: digits("mnist", "mnist"),
    "upright": lambda: digits("upright", "mnist", "mnist-upright"),
    "paper": lambda: digits("paper", "paper"),
    "folder": lambda: patterns("folder"),
    "unlabelled": lambda: patterns("unlabelled"),
}


def main() -> None:
    rows = (RUNS[name]() for name in chosen_parts(__doc__, RUNS))
    print_table(["Config", "Seconds to fit", "Test mAP of `photo`", "Test mAP", "Test top-1"], rows)


if __name__ == "__main__":
    main()

"""Each part left out in turn, three seeds, on classes and on copies: `python -m benchmarks.ablation [JOBS]`."""

import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, stdev
from typing import Any

from benchmarks.common import data_folder, print_table
from benchmarks.training import HALVES, fit, run_json

SEEDS = (0, 1, 2)
COPY_QUERIES = 360
FULL = "full"
SHARED_VARIANTS = {
    FULL: [],
    "without pyramid pooling": ["--model.pyramid_levels", "[1]"],
    "without the scale regulariser": ["--model.scale_weight", "0"],
}
VARIANTS = {
    "mnist": {
        "without moment normalisation": ["--model.normalise_moments", "false"],
        **SHARED_VARIANTS,
        "with pooling over turns": ["--model.pool_turns", "true", "--data.augmentation.unchanged_share", "0"],
    },
    "patterns": SHARED_VARIANTS,
}


def measure(name: str, variant: str, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """`evaluate` on classes and on copies. On `patterns`, it leaves out the half that trained."""
    if name == "mnist":
        options = ["--config", "mnist", "--data.root", data_folder(), "--data.batch_size", 480]
        options += ["--trainer.max_epochs", 8, "--trainer.check_val_every_n_epoch", 8]
        source = ["mnist", "--mnist-root", data_folder()]
    else:
        # A new head, since `photo` already has a pyramid.
        options = ["--config", "folder", "--data.root", data_folder() / name, *HALVES]
        options += ["--model.backbone", "convnext_tiny.fb_in22k"]
        source = [data_folder() / name]
    run = f"ablation/{name}-{variant.replace(' ', '-')}-{seed}"
    checkpoint, _ = fit(run, *options, *VARIANTS[name][variant], "--seed_everything", seed)
    evaluate = ["evaluate", *source, "--model", checkpoint, "--json"]
    results = run_json(*evaluate), run_json(*evaluate, "--protocol", "copies", "--max-queries", COPY_QUERIES)
    print(
        run, [result[ranking]["map"] for result in results for ranking in ("embeddings", "corrected")], file=sys.stderr
    )
    return results


def spread(values: list[float]) -> str:
    return f"{100 * mean(values):.1f} ± {100 * stdev(values):.1f}"


def main() -> None:
    runs = [(name, variant, seed) for name in VARIANTS for variant in VARIANTS[name] for seed in SEEDS]
    figures = defaultdict(list)
    with ThreadPoolExecutor(int(sys.argv[1]) if sys.argv[1:] else 1) as pool:
        for (name, variant, _), (classes, copies) in zip(runs, pool.map(lambda run: measure(*run), runs), strict=True):
            figures[name, variant].append((classes["map"], copies["top1"], copies["embeddings"]["top1"]))
            if variant == FULL:
                alone = copies["embeddings"]["top1"]
                figures[name, "without SURF correction"].append((classes["embeddings"]["map"], alone, alone))
    rows = ([*key, *(spread(list(column)) for column in zip(*seeds, strict=True))] for key, seeds in figures.items())
    print_table(["Set", "Variant", "Classes, mAP", "Copies, top-1", "Copies, top-1 before correction"], rows)


if __name__ == "__main__":
    main()

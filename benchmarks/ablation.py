"""Each part left out in turn, three seeds, on classes and on copies: `python -m benchmarks.ablation [JOBS]`."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, stdev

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
        **SHARED_VARIANTS,
        "without moment normalisation": ["--model.normalise_moments", "false"],
    },
    "patterns": SHARED_VARIANTS,
}


def measure(name: str, variant: str, seed: int) -> list[float]:
    """mAP on classes and on copies, each before and after correction. `evaluate` leaves out what trained."""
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
    figures = [result[ranking]["map"] for result in results for ranking in ("embeddings", "corrected")]
    print(run, figures, file=sys.stderr)
    return figures


def print_summary(results: Iterable[tuple[tuple[str, str, int], list[float]]]) -> None:
    seeds = defaultdict(list)
    for (name, variant, _), (classes_alone, classes, copies_alone, copies) in results:
        seeds[name, variant].append((classes, copies))
        if variant == FULL:
            seeds[name, "without SURF correction"].append((classes_alone, copies_alone))
    rows = ([*key, *map(spread, zip(*figures, strict=True))] for key, figures in seeds.items())
    print_table(["Set", "Variant", "Classes, mAP", "Copies, mAP"], rows)


def spread(values: Sequence[float]) -> str:
    return f"{100 * mean(values):.2f} ± {100 * stdev(values):.2f}"


def main() -> None:
    runs = [(name, variant, seed) for name in VARIANTS for variant in VARIANTS[name] for seed in SEEDS]
    with ThreadPoolExecutor(int(sys.argv[1]) if sys.argv[1:] else 1) as pool:
        print_summary(zip(runs, pool.map(lambda run: measure(*run), runs), strict=True))


if __name__ == "__main__":
    main()

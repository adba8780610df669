"""`compare` on `wang`, for `classes` and for `copies`, and on `mnist`. Name some of those to run fewer."""

import json
import sys

from benchmarks.common import COMMAND, data_folder, print_table, time_command, work_folder
from siamese_surf.cli.compare import HEADER, table_row
from siamese_surf.cli.task_options import describe_protocol
from siamese_surf.images.alterations import ALTERATIONS

MNIST_METHODS = ("siamese", "average", "dct", "hog")
BY_ALTERATION = ("siamese-surf", "siamese-cnn", "dct-hash", "ring-hash-histogram", "surf-matching")


def main(parts: tuple[str, ...] = ("classes", "copies", "mnist")) -> None:
    options = {
        "classes": [data_folder() / "wang"],
        "copies": [data_folder() / "wang", "--protocol", "copies", "--max-queries", 600],
        "mnist": ["mnist", "--mnist-root", data_folder(), "--max-queries", 1000, "--methods", *MNIST_METHODS],
    }
    for part in parts:
        output = work_folder("comparison") / f"{part}.jsonl"
        seconds = time_command([*COMMAND, "compare", *options[part], "--json"], output)
        results = [json.loads(line) for line in output.read_text().splitlines()]
        print(f"{part}: {describe_protocol(results[0])}; {seconds:.0f} s in all\n")
        print_table(HEADER, map(table_row, results))
        if part == "copies":
            print_by_alteration(results)


def print_by_alteration(results: list[dict]) -> None:
    tables = {result["method"]: result["by_alteration"] for result in results if result["method"] in BY_ALTERATION}
    rows = [[name, *(f"{100 * table[name]['top1']:.0f}" for table in tables.values())] for name in ALTERATIONS]
    print_table(["Top-1", *tables], rows)


if __name__ == "__main__":
    main(tuple(sys.argv[1:])) if sys.argv[1:] else main()

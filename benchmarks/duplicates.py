"""Pair precision and recall of `duplicates`, with the `hard` copies planted among the photo gallery."""

import argparse
import json
import shutil
from itertools import combinations
from pathlib import Path

from benchmarks.common import COMMAND, print_table, time_command, work_folder
from benchmarks.galleries import gallery_index
from benchmarks.suites import all_suites


def pairs_within(groups: list[list[str]]) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    suite = next(suite for suite in all_suites(parser.parse_args().tuning) if suite.name == "photos hard")
    index, output = work_folder("duplicates") / "index", work_folder("duplicates") / "groups.jsonl"
    shutil.rmtree(index, ignore_errors=True)
    shutil.copytree(gallery_index(suite.gallery), index)
    time_command([*COMMAND, "index", *suite.queries, "--index", index])
    seconds = time_command([*COMMAND, "duplicates", "--index", index, "--json"], output)

    families = {original: [original] for original in suite.originals.values()}
    for query, original in suite.originals.items():
        families[original].append(query.name)
    truth, planted = pairs_within(list(families.values())), {name for family in families.values() for name in family}
    found = pairs_within([[Path(path).name for path in json.loads(line)["paths"]] for line in output.open()])
    # The gallery has copies of its own, for which there is no truth.
    judged = {pair for pair in found if planted.intersection(pair)}
    right = len(judged & truth)
    row = [len(truth), len(truth) - right, len(judged) - right, f"{100 * right / len(judged):.2f}"]
    row += [f"{100 * right / len(truth):.2f}", len(found - judged), f"{seconds:.0f} s"]
    print_table(["True pairs", "Missed", "Wrong", "Precision", "Recall", "Pairs of unplanted images", "Time"], [row])


if __name__ == "__main__":
    main()

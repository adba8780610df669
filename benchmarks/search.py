"""Finding copies: errors on every suite, beside the peers, and after each stage of the search.

The peers' answers are kept in the work folder, and used again.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.common import print_table, time_command, work_folder
from benchmarks.galleries import gallery_index
from benchmarks.suites import Suite, all_suites, yardstick
from siamese_surf.index import Index
from siamese_surf.search.keypoint_route import follow_votes, try_alternative_queries
from siamese_surf.search.ranking import rank
from siamese_surf.search.searcher import STAGES, Searcher, Stage
from siamese_surf.search.state import SearchState
from siamese_surf.support.parallel import map_in_order
from siamese_surf.support.progress import track
from siamese_surf.verification import inspection

TOP = 10
RUNS = ("ours", "coarse", "sift", "dinov2")
CUSTOMARY_INLIERS = 15
BY_INLIERS = "by inliers"
BY_EMBEDDING = "embedding alone"
KEYPOINT_STAGES = (follow_votes, try_alternative_queries)

Answer = list[dict[str, Any]]


def answers_by_stage(searcher: Searcher, stages: Sequence[Stage], query: Path) -> dict[str, Answer]:
    """What the search would answer if it stopped after each stage."""
    answers: dict[str, Answer] = {}

    def run_and_record(stage: Stage, state: SearchState) -> None:
        stage(state)
        answers[stage.__name__] = [match.as_dict() for match in rank(state)]
        if stage is follow_votes:
            answers[BY_INLIERS] = _by_inliers(state)
            if stages is STAGES:
                answers[BY_EMBEDDING] = _by_embedding(state)

    searcher.search(query, TOP, [partial(run_and_record, stage) for stage in stages])
    return answers


def _by_inliers(state: SearchState) -> Answer:
    """The classical inverted file, which never looks at the pixels."""
    counts = {
        candidate.record.path: candidate.verification.registration.fit.inliers if candidate.verification else 0
        for candidate in state.candidates.values()
    }
    ranked = sorted(counts, key=lambda path: -counts[path])
    return [{"path": str(path), "verified": counts[path] >= CUSTOMARY_INLIERS} for path in ranked]


def _by_embedding(state: SearchState) -> Answer:
    nearest = state.vectors.nearest(state.embedder.embed([state.query.picture.pixels])[0], 1)
    return [{"path": str(record.path), "verified": False} for record in state.store.records(nearest)]


def run(suite: Suite, index: Path, stages: Sequence[Stage], folder: Path) -> None:
    """Write a file of answers for each stage."""
    queries, lines = list(suite.originals), defaultdict(list)
    answers = map_in_order(partial(answers_by_stage, Index(index).searcher, stages), queries)
    for query, by_stage in zip(queries, track(answers, suite.name, len(queries)), strict=True):
        for name, results in by_stage.items():
            lines[name].append(json.dumps({"query": str(query), "results": results}))
    for name in lines:
        (folder / f"{name} {suite.name}.jsonl").write_text("\n".join(lines[name]))


def run_dinov2(suites: list[Suite], folder: Path) -> None:
    """Suites that share a gallery share a run. Its bfloat16 mode is for accuracy only."""
    for gallery, group in groupby(suites, key=lambda suite: suite.gallery):
        sharing = list(group)
        results = [folder / f"dinov2+sift {suite.name}.jsonl" for suite in sharing]
        if not all(file.exists() for file in results):
            queries = [queries for suite in sharing for queries in suite.queries]
            command = [*yardstick("peers.py"), "dinov2+sift", "--bf16", "--gallery", *gallery, "--queries", *queries]
            time_command(command, folder / "running.jsonl")
            for file in results:
                file.write_bytes((folder / "running.jsonl").read_bytes())


def print_errors(suites: list[Suite], methods: dict[str, Path]) -> None:
    """`methods` gives the start of the name of each method's files."""
    columns = [
        (suite, kind)
        for suite in suites
        for kind in ("not first", "not verified", "other verified")
        if any(suite.originals.values()) or kind == "other verified"
    ]
    files = {(start, s.name): Path(f"{start} {s.name}.jsonl") for start in methods.values() for s in suites}
    errors = {
        (start, suite.name): suite.count_errors(file)
        for start in methods.values()
        for suite in suites
        if (file := files[start, suite.name]).exists()
    }
    rows = [
        [s.name, len(s.originals), kind, *(errors.get((start, s.name), {}).get(kind, "") for start in methods.values())]
        for s, kind in columns
    ]
    print_table(["Suite", "Queries", "Errors", *methods], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the queries that are meant for tuning")
    parser.add_argument("--run", nargs="*", choices=RUNS, default=RUNS)
    parser.add_argument("--suites", nargs="+", help="such as 'photos hard'")
    arguments = parser.parse_args()
    suites = [suite for suite in all_suites(arguments.tuning) if suite.name in (arguments.suites or [suite.name])]
    ours, coarse, sift, dinov2 = (work_folder(name + "-tuning" * arguments.tuning) for name in RUNS)
    for suite in suites:
        if "ours" in arguments.run:
            run(suite, gallery_index(suite.gallery), STAGES, ours)
        if "coarse" in arguments.run:
            with (
                patch.object(inspection, "finer_level", lambda *_: None),
                patch.object(inspection, "MAX_ILLEGIBLE_SHARE", 1),
            ):
                run(suite, gallery_index(suite.gallery), STAGES, coarse)
        if "sift" in arguments.run and not (sift / f"{BY_INLIERS} {suite.name}.jsonl").exists():
            run(suite, gallery_index(suite.gallery, "photo-fast", "sift"), KEYPOINT_STAGES, sift)
    if "dinov2" in arguments.run:
        run_dinov2(suites, dinov2)
    peers = {
        "siamese-surf": ours / STAGES[-1].__name__,
        "DINOv2 + SIFT": dinov2 / "dinov2+sift",
        "SIFT inverted file": sift / BY_INLIERS,
        "The same, with our pair network": sift / KEYPOINT_STAGES[-1].__name__,
    }
    print_errors(suites, peers)
    print("Without the subjects that served for tuning:\n")
    print_errors([suite.untuned() for suite in suites if suite.tuned_on], peers)
    verdicts = {
        "By inliers": ours / BY_INLIERS,
        "The pair network's first look": coarse / STAGES[-1].__name__,
        "With its finer looks": ours / STAGES[-1].__name__,
    }
    print_errors(suites, verdicts)
    print_errors(suites, {name: ours / name for name in [BY_EMBEDDING, BY_INLIERS, *(s.__name__ for s in STAGES)]})


if __name__ == "__main__":
    main()

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from benchmarks.common import chosen_parts, print_table
from benchmarks.interfaces import calls, commands
from benchmarks.interfaces.inputs import make_inputs
from benchmarks.interfaces.rows import Part, rows_of

SIZES = ("small", "large")
PARTS: dict[str, Part] = {
    "collection": commands.collection_commands,
    "server": calls.requests,
    "api": calls.api_calls,
    "module": calls.module_calls,
    "research": commands.research_commands,
}


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def main() -> None:
    names = chosen_parts("Time every command, API call and endpoint.", PARTS)
    # A new process for each part and set, so that none inherits another's memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        sets = list(pool.map(make_inputs, SIZES))
        for name in names:
            small, large = pool.map(rows_of, [PARTS[name]] * len(sets), sets)
            rows = [
                [what, duration(seconds), f"{peak:,}", duration(large_seconds), f"{large_peak:,}"]
                for (what, seconds, peak), (_, large_seconds, large_peak) in zip(small, large, strict=True)
            ]
            print_table([name.capitalize(), "Small", "MB", "Large", "MB"], rows)


if __name__ == "__main__":
    main()

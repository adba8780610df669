"""What each part of this benchmark gives."""

from collections.abc import Callable, Iterator

from benchmarks.interfaces.inputs import Inputs

Row = tuple[str, float, int]
"""What was run, its seconds, and the peak megabytes."""
Part = Callable[[Inputs], Iterator[Row]]


def rows_of(part: Part, inputs: Inputs) -> list[Row]:
    return list(part(inputs))

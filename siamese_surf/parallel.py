"""Work spread over threads. The heavy steps all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

QUEUED_PER_WORKER = 4


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Like `map`, on a thread a core. Unlike `Executor.map`, it runs only a few items ahead of its consumer."""
    workers = workers or core_count()
    pending: deque[Future[Result]] = deque()
    with _libraries_on_one_thread() as libraries:
        # OpenMP keeps its count for each thread.
        pool = ThreadPoolExecutor(workers, initializer=lambda: libraries.limit(limits=1))
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) >= QUEUED_PER_WORKER * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _libraries_on_one_thread() -> Iterator["ThreadpoolController"]:
    """With a worker on every core, the libraries' own threads would only get in each other's way."""
    import cv2
    from threadpoolctl import ThreadpoolController

    libraries, opencv_threads = ThreadpoolController(), cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with libraries.limit(limits=1):
            yield libraries
    finally:
        cv2.setNumThreads(opencv_threads)

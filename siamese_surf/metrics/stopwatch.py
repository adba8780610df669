"""Processor time, which unlike wall time means the same on any number of busy threads."""

import threading
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Stopwatch:
    """Adds up the time that its functions take, whichever threads call them. It misses threads that they start."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._lock = threading.Lock()

    def timed(self, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            start = time.thread_time()
            result = function(*arguments, **keywords)
            with self._lock:
                self.seconds += time.thread_time() - start
            return result

        return run

"""Which absolute paths lie below which, quickly enough for millions of them."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence


def folder_prefix(folder: str) -> str:
    return folder.rstrip(os.sep) + os.sep


class Scope:
    """Some files and folders. `path in scope` is true of them and of all below them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._folders: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        if path in self._paths:
            return True
        parent, separator, _ = path.rpartition(os.sep)
        if parent not in self._folders:
            self._folders[parent] = bool(separator) and (parent + separator in self._paths or parent in self)
        return self._folders[parent]


def any_below(folder: str, sorted_paths: Sequence[str]) -> bool:
    prefix = folder_prefix(folder)
    position = bisect_left(sorted_paths, prefix)
    return position < len(sorted_paths) and sorted_paths[position].startswith(prefix)

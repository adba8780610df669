"""Follow a collection that was moved or copied together with its index."""

import os
from pathlib import Path

from siamese_surf.database import Database
from siamese_surf.index.scope import folder_prefix

SAMPLED_FILES = 8


class Relocation:
    """Maps the paths as they were stored to where the files are now.

    A folder has moved with the index if its files lie where they lay before, as seen from the index.
    """

    def __init__(self, database: Database, folder: Path) -> None:
        home = os.fsdecode(database.value("SELECT value FROM settings WHERE name = 'home'"))
        self.index_moved = home != str(folder)
        self._moves: list[tuple[str, str]] = []
        if self.index_moved:
            for (stored,) in database.rows("SELECT path FROM folders ORDER BY length(path) DESC"):
                self._follow(database, os.fsdecode(stored), home, folder)

    def __call__(self, stored: bytes) -> str:
        path = os.fsdecode(stored)
        for old, new in self._moves:
            if path.startswith(old):
                return new + path.removeprefix(old)
            if folder_prefix(path) == old:
                return os.path.normpath(new)
        return path

    def _follow(self, database: Database, root: str, home: str, folder: Path) -> None:
        try:
            new = folder_prefix(os.path.normpath(folder / os.path.relpath(root, home)))
        except ValueError:  # On Windows, no relative path leads to another drive.
            return
        old = os.fsencode(folder_prefix(root))
        below = "FROM files WHERE digest NOTNULL AND substr(path, 1, ?) = ?"
        step = max(1, database.value(f"SELECT count(*) {below}", (len(old), old)) // SAMPLED_FILES)
        numbered = f"SELECT path, bytes, row_number() OVER () AS number {below}"
        samples = database.rows(f"SELECT path, bytes FROM ({numbered}) WHERE number % ? = 0", (len(old), old, step))
        if any(_has_size(Path(new + os.fsdecode(path.removeprefix(old))), size) for path, size in samples):
            self._moves.append((os.fsdecode(old), new))


def _has_size(path: Path, size: int) -> bool:
    try:
        return path.stat().st_size == size
    except OSError:
        return False

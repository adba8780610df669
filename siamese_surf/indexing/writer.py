"""Writing the store. Each method is one transaction, so a kill at any moment leaves a whole index."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from siamese_surf.images.finding import ImageWalk
from siamese_surf.indexing.contents import FileContents
from siamese_surf.store.derived import disown_later_derived
from siamese_surf.store.layout import CHECKSUMS_TABLE
from siamese_surf.store.relocation import Relocation
from siamese_surf.store.scope import any_below
from siamese_surf.store.store import KnownFile, Store

FILES_PER_DELETION = 1000
"""Deleting needs room for a journal of what it frees, so it goes in steps."""


class Writer:
    """Only for the holder of the index's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        store.database.rows("PRAGMA foreign_keys = ON")
        disown_later_derived(store)
        store.relocation = Relocation(store.database, store.folder)
        if store.relocation.index_moved:
            self._settle_in()

    def add(self, files: Sequence[FileContents], replaced: Iterable[KnownFile]) -> None:
        with self._transaction() as connection:
            connection.execute(CHECKSUMS_TABLE)
            _delete(connection, replaced)
            for file in files:
                row = os.fsencode(file.path), file.size, file.stamp, file.digest, file.problem
                file_id = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
                for page, width, height, embedding, keypoints, thumbnail in file.pages:
                    image = file_id, page, width, height
                    image_id = connection.execute("INSERT INTO images VALUES (NULL, ?, ?, ?, ?)", image).lastrowid
                    connection.execute("INSERT INTO embeddings VALUES (?, ?)", (image_id, embedding))
                    connection.execute("INSERT INTO descriptions VALUES (?, ?, ?)", (image_id, keypoints, thumbnail))
                    checksums = map(zlib.crc32, (embedding, keypoints, thumbnail))
                    connection.execute("INSERT INTO checksums VALUES (?, ?, ?, ?)", (image_id, *checksums))
        self._store.has_checksums = True

    def move(self, files: Sequence[tuple[KnownFile, str, str]], displaced: Sequence[KnownFile]) -> None:
        """Give files their present path and stamp. The `displaced` held some of those paths."""
        if files:
            rows = [(os.fsencode(path), stamp, file.id) for file, path, stamp in files]
            with self._transaction() as connection:
                _delete(connection, displaced)
                connection.executemany("UPDATE files SET path = ?, stamp = ? WHERE id = ?", rows)

    def delete(self, files: Sequence[KnownFile]) -> None:
        for start in range(0, len(files), FILES_PER_DELETION):
            with self._transaction() as connection:
                _delete(connection, files[start : start + FILES_PER_DELETION])

    def add_folders(self, roots: Iterable[Path], drives: Iterable[str]) -> None:
        """Of folders within each other only the outermost is kept, unless the inner one is a drive."""
        known = self._store.folders()
        named = {*roots, *map(Path, known)}
        outermost = [str(folder) for folder in named if named.isdisjoint(folder.parents)]
        all_drives = [*drives, *(folder for folder, is_drive in known.items() if is_drive)]
        self._set_folders(dict.fromkeys(outermost, False) | dict.fromkeys(all_drives, True))

    def drop_unused_folders(self) -> None:
        store = self._store
        paths = sorted(os.fsdecode(path) for (path,) in store.database.rows("SELECT path FROM files"))

        def is_used(folder: str) -> bool:
            """An album of links to indexed files is remembered, so that no move breaks them."""
            return any_below(folder, paths) or not set(ImageWalk([Path(folder)]).linked.values()).isdisjoint(paths)

        self._set_folders({folder: drive for folder, drive in store.folders().items() if is_used(folder)})

    def _set_folders(self, folders: dict[str, bool]) -> None:
        if folders != self._store.folders():
            with self._transaction() as connection:
                _replace_folders(connection, folders)

    def _settle_in(self) -> None:
        """Store the paths as they are now that the index has moved."""
        store = self._store
        stored = store.database.rows("SELECT path, id FROM files")
        rows = [(os.fsencode(store.relocation(path)), file_id) for path, file_id in stored]
        folders = store.folders()
        with self._transaction() as connection:
            connection.executemany("UPDATE files SET path = ? WHERE id = ?", rows)
            _replace_folders(connection, folders)
            connection.execute("UPDATE settings SET value = ? WHERE name = 'home'", (os.fsencode(store.folder),))
        store.relocation = Relocation(store.database, store.folder)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._store.database.transaction() as connection:
            yield connection
            connection.execute("UPDATE settings SET value = value + 1 WHERE name = 'revision'")


def _delete(connection: sqlite3.Connection, files: Iterable[KnownFile]) -> None:
    connection.executemany("DELETE FROM files WHERE id = ?", [(file.id,) for file in files])


def _replace_folders(connection: sqlite3.Connection, folders: dict[str, bool]) -> None:
    connection.execute("DELETE FROM folders")
    rows = [(os.fsencode(path), is_drive) for path, is_drive in folders.items()]
    connection.executemany("INSERT INTO folders VALUES (?, ?)", rows)

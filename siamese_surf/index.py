"""The public face of an index. Each method imports what it needs, so that no command pays for another's libraries."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from siamese_surf.errors import ImageError, SiameseSurfError
from siamese_surf.inference.catalogue import ModelName
from siamese_surf.search.results import Results
from siamese_surf.store.decisions import Decisions, decide_keep, decide_not_copies, read_decisions
from siamese_surf.store.info import IndexInfo, index_info
from siamese_surf.store.layout import holds_index
from siamese_surf.store.store import Store, database_stamp
from siamese_surf.support.files import PathLike
from siamese_surf.support.latest import Latest
from siamese_surf.support.locations import default_index_folder, user_path
from siamese_surf.support.parallel import map_in_order
from siamese_surf.support.progress import warn

if TYPE_CHECKING:
    from siamese_surf.duplicates.moving import Moves
    from siamese_surf.duplicates.results import DuplicateGroup
    from siamese_surf.images import ImageSource
    from siamese_surf.images.finding import ImageWalk, Paths
    from siamese_surf.indexing.indexer import Update
    from siamese_surf.inference.embedder import Embedder
    from siamese_surf.search.searcher import Searcher
    from siamese_surf.support.ranks import Rank

Query = TypeVar("Query", bound="ImageSource")

DEFAULT_TOP = 10


@dataclass(frozen=True)
class Answer(Generic[Query]):
    """The results for one of many queries, best first. A query that cannot be read has an `error` and none."""

    query: Query
    results: Results
    error: str | None = None


class Index:
    """A searchable collection, kept in a folder. Threads may share one, and it follows changes made by others.

    The first `add` makes the folder, with `model` (by default `photo`). After that, naming another model is an error.
    """

    def __init__(self, folder: PathLike | None = None, model: ModelName | None = None) -> None:
        self.folder = user_path(folder).absolute() if folder is not None else default_index_folder()
        self._model = model
        self._opening = threading.RLock()
        self._store: Store | None = None
        self._embedder: Latest[Embedder] = Latest()
        self._searcher: Latest[Searcher] = Latest()
        self._last_searcher: Searcher | None = None
        if holds_index(self.folder):
            self._store = self._open_store()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.store.count() if holds_index(self.folder) else 0

    def close(self) -> None:
        """Free the files and the memory. Using the index again opens it again."""
        with self._opening:
            if self._store:
                self._store.close()
            self._store, self._embedder, self._searcher, self._last_searcher = None, Latest(), Latest(), None

    @property
    def store(self) -> Store:
        """The database that is in the folder now. Ask for it anew for each job: the index may have been made again.

        Image ids mean the same for as long as `store.uid` does.
        """
        with self._opening:
            if self._store is None or self._store.stamp != database_stamp(self.folder):
                self._store = None  # It closes once the threads that use it are done.
                self._store = self._open_store()
            return self._store

    @property
    def revision(self) -> str:
        """Differs after any change: images added or removed, a backup restored, the index deleted and made again."""
        return _revision(self.store)

    @property
    def searcher(self) -> "Searcher":
        """The retrieval over the store as it is now."""
        from siamese_surf.store.network import load_embedder

        store = self.store

        def make() -> "Searcher":
            with ThreadPoolExecutor(1) as loader:  # The network loads while the search is imported.
                embedder = loader.submit(self._embedder.get, store.model_checksum, partial(load_embedder, store))
                from siamese_surf.search.searcher import Searcher

            self._last_searcher = Searcher(store, embedder.result(), self._last_searcher)
            return self._last_searcher

        return self._searcher.get(_revision(store), make)

    def add(self, paths: "Paths") -> "Update":
        """Index image files and folders. Below the folders, changed, renamed and deleted files are noticed too."""
        from siamese_surf.indexing.indexer import update_index

        roots, walk = self._prepare(paths)
        return update_index(self.store, roots, walk, self._model)

    def add_share(self, paths: "Paths", rank: "Rank") -> "Update | None":
        """`add` as one of several processes that all make this call. Only the last to finish returns the update."""
        from siamese_surf.indexing.indexer import update_index_as_rank

        roots, walk = self._prepare(paths)
        return update_index_as_rank(self.store, roots, walk, self._model, rank)

    def remove(self, paths: "Paths") -> int:
        """Take files and folders out of the index, never off the disk. Returns the number of images."""
        from siamese_surf.images.finding import path_list
        from siamese_surf.indexing.indexer import remove_from_index

        return remove_from_index(self.store, path_list(paths))

    def search(self, query: "ImageSource", top: int = DEFAULT_TOP) -> Results:
        """Verified copies of the query first, then look-alikes."""
        _check_top(top)
        return self.searcher.search(query, top)

    def search_many(self, queries: Iterable[Query], top: int = DEFAULT_TOP) -> Iterator[Answer[Query]]:
        """An answer for each query, in order, worked out on all cores against the index as it is at the call."""
        _check_top(top)
        searcher = self.searcher

        def answer(query: Query) -> Answer[Query]:
            try:
                return Answer(query, searcher.search(query, top))
            except ImageError as error:
                return Answer(query, Results([], query), str(error))

        return map_in_order(answer, queries)

    def duplicates(self, variants: bool = False, reference: "Paths" = ()) -> "list[DuplicateGroup]":
        """Groups of a file to keep and the files that are redundant to it, the largest group first.

        `variants` adds related pictures that have content of their own. With `reference` folders, only files outside
        them are listed, each under a file inside.
        """
        from siamese_surf.duplicates.groups import find_duplicates
        from siamese_surf.images.finding import existing_paths

        return find_duplicates(self.searcher, variants, existing_paths(reference))

    def move_redundant(self, groups: "Iterable[DuplicateGroup]", folder: PathLike) -> "Moves":
        """Move the groups' redundant files into a folder, and take them out of the index. `restore` undoes it."""
        from siamese_surf.duplicates.moving import Moves, move_redundant

        moves = Moves()
        try:
            move_redundant(self.store, groups, user_path(folder), moves)
        finally:
            if moves.moved:
                _try_to_update(self.folder, lambda: self.remove(moves.moved))
        return moves

    def keep(self, paths: "Paths", undo: bool = False) -> None:
        """Decide that these files are never redundant, so that each leads its group."""
        from siamese_surf.images.finding import path_list

        decide_keep(self.store, path_list(paths), undo)

    def not_copies(self, paths: "Paths", undo: bool = False) -> None:
        """Decide that no two of these files are copies or variants of each other."""
        from siamese_surf.images.finding import path_list

        decide_not_copies(self.store, path_list(paths), undo)

    def decisions(self) -> Decisions:
        """What `keep` and `not_copies` have stored, for the files that are in the index."""
        return read_decisions(self.store)

    def info(self) -> IndexInfo:
        return index_info(self.store)

    def _open_store(self) -> Store:
        store = Store(self.folder)
        if self._model is not None:
            from siamese_surf.indexing.creation import check_model

            check_model(store, self._model)
        return store

    def _prepare(self, paths: "Paths") -> "tuple[list[Path], ImageWalk]":
        """Find the images first, so that a mistyped or empty folder neither makes an index nor empties one."""
        from siamese_surf.images.finding import ImageWalk, existing_paths, no_images_error
        from siamese_surf.indexing.creation import create_index

        named = existing_paths(paths)
        roots = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in named]
        walk = ImageWalk(roots)
        if not walk.files:
            raise no_images_error(named, walk)
        if not holds_index(self.folder):
            create_index(self.folder, self._model)
        return roots, walk


def restore(folder: PathLike) -> "Moves":
    """Put the files that `move_redundant` moved into this folder back where they were, and index them again."""
    from siamese_surf.duplicates.moving import restore_moved

    def add(index_folder: Path, paths: list[Path]) -> None:
        if holds_index(index_folder):
            with Index(index_folder) as index:
                index.add(paths)

    moves, by_index = restore_moved(user_path(folder).resolve())
    for index_folder, paths in by_index.items():
        _try_to_update(Path(index_folder), partial(add, Path(index_folder), paths))
    return moves


def _try_to_update(folder: Path, update: Callable[[], object]) -> None:
    """The files have moved whether or not the index can follow."""
    try:
        update()
    except (SiameseSurfError, OSError) as error:
        warn(f"The index at {folder} does not know of the moves yet, so run siamese-surf index again: {error}")


def _revision(store: Store) -> str:
    return f"{store.uid}:{store.revision}:{store.stamp}"


def _check_top(top: int) -> None:
    if top < 1:
        raise SiameseSurfError(f"top must be at least 1, not {top}")

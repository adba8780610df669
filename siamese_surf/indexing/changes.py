"""Compare folders with what an index knows of them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from siamese_surf.images.finding import ImageWalk
from siamese_surf.indexing.contents import file_digest
from siamese_surf.indexing.upgrade import READ_AGAIN
from siamese_surf.store.scope import Scope, any_below
from siamese_surf.store.store import KnownFile, Store
from siamese_surf.support.files import file_stamp, open_file
from siamese_surf.support.parallel import map_in_order
from siamese_surf.support.progress import track

Statuses = dict[str, tuple[int, str]]
"""The size and the stamp of each file."""


@dataclass
class Changes:
    unchanged: int = 0
    """Files that need no reading, the touched ones included."""
    to_read: list[str] = field(default_factory=list)
    outdated: dict[str, KnownFile] = field(default_factory=dict)
    """What the index holds under the names in `to_read`."""
    touched: list[tuple[KnownFile, str, str]] = field(default_factory=list)
    renamed: list[tuple[KnownFile, str, str]] = field(default_factory=list)
    """Both hold files of known content, with their present path and stamp."""
    displaced: list[KnownFile] = field(default_factory=list)
    """Files whose paths the renamed ones have taken."""
    deleted: list[KnownFile] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)
    """Files and folders whose images stay in the index although they were not seen, with the reason."""


def find_changes(store: Store, roots: Sequence[Path], walk: ImageWalk) -> Changes:
    """Reads a file only if its stamp is new to the index and its size is not, and then only to hash it."""
    known, unsettled = store.files(), Statuses()
    changes = Changes(unreachable=_unreachable(store, roots, walk))
    for path in _without_second_names(walk, known):
        status, file = _status(path), known.get(path)
        if file and file.digest and file.stamp == status[1]:
            changes.unchanged += 1
            del known[path]
        elif file and file.digest and (cause := _cannot_open(path)):
            changes.unreachable[path] = cause  # That says nothing of its content: the drive may just have gone.
            del known[path]
        else:
            unsettled[path] = status

    walked, kept = Scope(map(str, roots)), Scope(changes.unreachable)
    gone = {path for path in known if path in walked and path not in kept and path not in unsettled}
    sizes = {size for size, _ in unsettled.values()}
    by_stamp = {stamp: path for path, (_, stamp) in unsettled.items()}
    movable = {
        path: file
        for path, file in known.items()
        if file.digest
        and not file.stamp.endswith(READ_AGAIN)
        and file.size in sizes
        and (path in unsettled or path in gone or _has_left(path, by_stamp.get(file.stamp)))
    }
    _recognise(changes, unsettled, movable)
    recognised = {file.id for file, _, _ in changes.touched + changes.renamed}
    to_read = set(changes.to_read)
    for path, file in known.items():
        if file.id in recognised:
            continue
        if path in to_read:
            changes.outdated[path] = file
        elif path in unsettled:
            changes.displaced.append(file)
        elif path in gone:
            changes.deleted.append(file)
    return changes


def _recognise(changes: Changes, unsettled: Statuses, movable: dict[str, KnownFile]) -> None:
    """Sort the unsettled files into touched, renamed and to be read."""
    sizes = {file.size for file in movable.values()}
    hashed = [path for path, (size, _) in unsettled.items() if size in sizes]
    digests = dict(zip(hashed, track(map_in_order(_digest, hashed), "Comparing", len(hashed)), strict=True))
    stayed = {path for path, file in movable.items() if digests.get(path) == file.digest}
    by_digest = defaultdict(list)
    for path in sorted(movable.keys() - stayed, reverse=True):
        by_digest[movable[path].digest].append(movable[path])
    for path, (_, stamp) in unsettled.items():
        if path in stayed:
            changes.touched.append((movable[path], path, stamp))
        elif same_content := by_digest.get(digests.get(path)):
            changes.renamed.append((same_content.pop(), path, stamp))
        else:
            changes.to_read.append(path)
    changes.unchanged += len(stayed)


def _unreachable(store: Store, roots: Sequence[Path], walk: ImageWalk) -> dict[str, str]:
    """An unplugged drive leaves an empty folder or none, so a root or a drive without any image has lost none."""
    walked = Scope(map(str, roots))
    drives = [folder for folder, is_drive in store.folders().items() if is_drive and folder in walked]
    folders = [str(root) for root in roots if root.is_dir()] + drives
    names = sorted(walk.files + walk.repeats)
    empty = [folder for folder in folders if not any_below(folder, names)]
    return dict.fromkeys(empty, "no images found there") | walk.unreadable


def _without_second_names(walk: ImageWalk, known: dict[str, KnownFile]) -> Iterable[str]:
    """A link to a file that is indexed already would pass for its duplicate, and someone would delete the file."""
    second_names = {path for path, real in walk.linked.items() if real in known and os.path.lexists(real)}
    return (path for path in walk.files if path not in second_names)


def _has_left(path: str, same_stamp: str | None) -> bool:
    """For a file outside the folders named: whether it is gone, or is the very file just found under another name.

    Links, a second mount and a file system that ignores case all give one file two names.
    """
    try:
        status = Path(path).stat()
        return same_stamp is not None and status.st_nlink == 1 and os.path.samestat(status, Path(same_stamp).stat())
    except FileNotFoundError:
        return True
    except OSError:
        return False


def _cannot_open(path: str) -> str | None:
    try:
        open_file(path).close()
    except OSError as error:
        return error.strerror or str(error)
    return None


def _status(path: str) -> tuple[int, str]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return -1, ""  # Reading the file will name the cause.
    return status.st_size, file_stamp(status)


def _digest(path: str) -> bytes | None:
    try:
        return file_digest(path)
    except OSError:
        return None

"""Moving redundant files aside, and back. Nothing is overwritten, and at every moment each file is whole somewhere."""

import errno
import filecmp
import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from siamese_surf.duplicates.move_record import RECORD_FILE, Move, append_to_record, read_record
from siamese_surf.duplicates.results import Duplicate, DuplicateGroup
from siamese_surf.errors import SiameseSurfError
from siamese_surf.images.finding import ImageWalk
from siamese_surf.indexing.contents import file_digest
from siamese_surf.store.store import Store
from siamese_surf.support.files import PARTIAL_PREFIX, file_stamp
from siamese_surf.support.progress import track

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@dataclass
class Moves:
    moved: dict[Path, Path] = field(default_factory=dict)
    """From where each file was to where it is."""
    skipped: dict[Path, str] = field(default_factory=dict)
    """The files that stayed, with the cause."""


def check_destination(store: Store, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise SiameseSurfError(f"{folder} is a file; name a folder to move the redundant files to")
    for indexed in (store.folder, *map(Path, store.folders())):
        if folder.resolve().is_relative_to(indexed.resolve()):
            raise SiameseSurfError(f"{folder} lies in {indexed}; name a folder outside the index and its folders")


def move_redundant(store: Store, groups: Iterable[DuplicateGroup], folder: Path, moves: Moves) -> None:
    """Fills `moves` as it goes, since a full disk ends it early."""
    check_destination(store, folder)
    folder = folder.resolve()
    pairs = [(group.kept, member) for group in groups for member in group.redundant]
    roots = {*map(Path, store.folders()), *(path.parent for path in store.paths().values())}
    earlier = read_record(folder) if (folder / RECORD_FILE).exists() else {}
    begun = {Path(move.source): place for place, move in earlier.items()}
    top = {
        anchor: Path(os.path.commonpath([root for root in roots if root.anchor == anchor]))
        for anchor in {root.anchor for root in roots}
    }
    checked: dict[Path, str] = {}
    links = _links_within(store) if pairs else {}
    for kept, member in track(pairs, "Moving", len(pairs)):
        try:
            if cause := _obstacle(kept, member, checked, links):
                moves.skipped[member.path] = cause
                continue
            place = begun.get(member.path)
            if not (place and _is_twin(member.path, place)):
                place = _free_name(folder / member.path.relative_to(top.get(member.path.anchor, member.path.anchor)))
            place.parent.mkdir(parents=True, exist_ok=True)
            name = place.relative_to(folder).as_posix()
            append_to_record(folder, Move(name, str(member.path), str(kept.path), str(store.folder)))
            _move(member.path, place)
            moves.moved[member.path] = place
        except OSError as error:
            _note_failure(moves, member.path, error)


def restore_moved(folder: Path) -> tuple[Moves, dict[str, list[Path]]]:
    """Also the files that are back, by the index that they came from."""
    if not (folder / RECORD_FILE).is_file():
        raise SiameseSurfError(f"{folder} has no {RECORD_FILE}; name a folder that duplicates --move-to filled")
    moves, record = Moves(), read_record(folder)
    by_index: dict[str, list[Path]] = {}
    for place, move in track(record.items(), "Restoring", len(record)):
        source = Path(move.source)
        try:
            _partial(place).unlink(missing_ok=True)
            if place.is_file():
                source.parent.mkdir(parents=True, exist_ok=True)
                _move(place, source)
                moves.moved[place] = source
            if source.is_file():
                by_index.setdefault(move.index, []).append(source)
            else:
                moves.skipped[place] = f"it is neither there nor at {source}"
        except OSError as error:
            _note_failure(moves, place, error)
    if not any(map(os.path.lexists, record)):
        (folder / RECORD_FILE).unlink()
    for parent in sorted({parent for place in record for parent in place.parents if folder in parent.parents})[::-1]:
        with suppress(OSError):
            parent.rmdir()
    return moves, by_index


def _links_within(store: Store) -> dict[Path, str]:
    """The files that symbolic links in the indexed folders lead to, each with one of those links."""
    walk = ImageWalk(map(Path, store.folders()))
    return {Path(name).resolve(): name for name in (*walk.linked, *walk.repeats) if Path(name).is_symlink()}


def _obstacle(kept: Duplicate, member: Duplicate, checked: dict[Path, str], links: dict[Path, str]) -> str | None:
    """`checked` has the stamps of files whose bytes were read, so that a kept file is read once for all its copies."""
    if member.path.is_symlink():
        return "it is a link, and frees no space"
    if link := links.get(member.path.resolve()):
        return f"the link {link} leads to it"
    for file in (kept, member):
        if not file.path.exists():
            return f"{file.path} is gone"
        stamp = file_stamp(file.path.stat())
        if checked.get(file.path) != stamp and file_digest(str(file.path)) != file.digest:
            return f"{file.path} has changed since it was compared"
        checked[file.path] = stamp
    return f"it is the same file as {kept.path}" if member.path.samefile(kept.path) else None


def _note_failure(moves: Moves, path: Path, error: OSError) -> None:
    if error.errno in NO_ROOM:
        raise SiameseSurfError(
            f"cannot move {path}: {error.strerror}; nothing is lost, so free some space and run again"
        )
    moves.skipped[path] = f"{error.filename2 or error.filename or path}: {error.strerror or error}"


def _free_name(wanted: Path) -> Path:
    names = (wanted.with_stem(f"{wanted.stem} ({number})") if number > 1 else wanted for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _is_twin(source: Path, target: Path) -> bool:
    """A move that was killed midway leaves the whole file in both places."""
    is_other_name = target.is_file() and not target.is_symlink() and source.resolve() != target.resolve()
    filecmp.clear_cache()
    return is_other_name and filecmp.cmp(source, target, shallow=False)


def _move(source: Path, target: Path) -> None:
    _partial(target).unlink(missing_ok=True)
    if not _is_twin(source, target):
        try:
            _rename(source, target)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        _copy(source, target)
    source.unlink()


def _partial(target: Path) -> Path:
    """Always the same, so that the next run clears what a kill left."""
    return target.with_name(f"{PARTIAL_PREFIX}{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}")


def _copy(source: Path, target: Path) -> None:
    """To another drive."""
    partial = _partial(target)
    try:
        with source.open("rb") as original, partial.open("xb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            shutil.copystat(source, partial)
            os.fsync(copy.fileno())
        if not _is_twin(source, partial):
            raise OSError(errno.EIO, "the copy differs from the file", str(target))
        _rename(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _rename(source: Path, target: Path) -> None:
    """Unlike a plain rename, a link refuses to overwrite."""
    try:
        os.link(source, target)
    except OSError as error:
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, "another file has that name", str(target)) from error
        source.rename(target)  # The drive has no hard links.
        _flush_folder(target.parent)
    else:
        _flush_folder(target.parent)
        try:
            source.unlink()
        except PermissionError:
            target.unlink()
            raise


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows opens no folders.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)

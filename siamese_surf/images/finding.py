"""Find the images below some folders.

Paths are strings inside this module: at 100,000 files, `Path` objects cost more than the walk itself.
"""

import errno
import os
import stat
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

from siamese_surf.errors import SiameseSurfError
from siamese_surf.images.formats import IMAGE_SUFFIXES, file_format, suffix_of
from siamese_surf.support.file_kinds import HIDDEN_FOLDER, SPECIAL_FILE, describe_kinds, kind_of_file, total_by_kind
from siamese_surf.support.files import PathLike
from siamese_surf.support.locations import user_path
from siamese_surf.support.progress import warn

Paths = PathLike | Iterable[PathLike]

# Closing any handle of an SQLite file drops the locks that this process holds on it, so an index is never peeked at.
DATABASE_SUFFIXES = frozenset({".sqlite", ".sqlite-wal", ".sqlite-shm", ".sqlite-journal"})
RESOURCE_FORK_PREFIX = "._"
# Hidden folders, and the thumbnails and recycle bins of network drives and Windows.
PASSED_FOLDER_PREFIXES = (".", "@eaDir", "#recycle", "$RECYCLE.BIN")


def find_images(paths: Paths, with_repeats: bool = False) -> list[Path]:
    """The files among `paths` and the images below the folders among them, sorted. Finding none is an error.

    `with_repeats` also lists the links to files that are listed already.
    """
    roots = existing_paths(paths)
    walk = ImageWalk(roots)
    for folder, cause in walk.unreadable.items():
        warn(f"Skipped {folder}: {cause}")
    if not walk.files:
        raise no_images_error(roots, walk)
    return [Path(file) for file in (sorted(walk.files + walk.repeats) if with_repeats else walk.files)]


def path_list(paths: Paths) -> list[Path]:
    return [user_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def existing_paths(paths: Paths) -> list[Path]:
    listed = path_list(paths)
    for path in listed:
        if not path.exists():
            raise SiameseSurfError(f"{path}: no such file or folder")
    return listed


def no_images_error(roots: Iterable[Path], walk: "ImageWalk") -> SiameseSurfError:
    others = f"; passed over {describe_kinds(total_by_kind(walk.passed_over))}" if walk.passed_over else ""
    return SiameseSurfError(f"no images found in {', '.join(map(str, roots))}{others}")


class ImageWalk:
    """Follows links, but reaches each folder and file once, and by its real name where the roots hold that too."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self.files: list[str] = []
        self.repeats: list[str] = []
        """Further names of the `files`."""
        self.unreadable: dict[str, str] = {}
        """Folders that could not be listed, and links that could not be followed, with the cause."""
        self.passed_over: dict[str, Counter[str]] = defaultdict(Counter)
        """For each folder, how many entries of each kind are not pictures."""
        self.linked: dict[str, str] = {}
        """The real path of each file that was reached by another: below absolute roots, that means through a link."""
        self.drives: list[str] = []
        """Folders on which a drive is mounted."""
        self._reached: set[str] = set()
        self._links: deque[str] = deque()
        for root in roots:
            self._visit(str(root), named=True)
        while self._links:
            self._visit(self._links.popleft(), named=False)
        self.files.sort()

    def _visit(self, path: str, named: bool) -> None:
        real = os.path.realpath(path)
        folder, name = os.path.split(path)
        try:
            mode = Path(path).stat().st_mode
        except OSError as error:
            self.unreadable[path] = "the link leads nowhere" if error.errno == errno.ENOENT else str(error.strerror)
            return
        if not stat.S_ISDIR(mode):
            if named or self._is_image(folder, name, path, stat.S_ISREG(mode)):
                self._add(path, real)
        elif named or self._is_shown(folder, name):
            self._walk(path, real)

    def _walk(self, top: str, real_top: str) -> None:
        folders = [(top, real_top)]
        while folders:
            folder, real = folders.pop()
            if real in self._reached:
                continue
            self._reached.add(real)
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                self.unreadable[folder] = error.strerror or str(error)
                continue
            if os.path.ismount(real):
                self.drives.append(folder)
            prefix = real.rstrip(os.sep) + os.sep
            for entry in entries:
                if entry.is_symlink():
                    self._links.append(entry.path)
                elif entry.is_dir():
                    if os.path.realpath(entry.path) != prefix + entry.name:  # A junction of Windows is no symlink.
                        self._links.append(entry.path)
                    elif self._is_shown(folder, entry.name):
                        folders.append((entry.path, prefix + entry.name))
                elif self._is_image(folder, entry.name, entry.path, entry.is_file()):
                    self._add(entry.path, prefix + entry.name)

    def _add(self, path: str, real: str) -> None:
        if real in self._reached:
            self.repeats.append(path)
            return
        self._reached.add(real)
        self.files.append(path)
        if path != real:
            self.linked[path] = real

    def _is_shown(self, parent: str, name: str) -> bool:
        hidden = name.startswith(PASSED_FOLDER_PREFIXES)
        if hidden:
            self.passed_over[parent][HIDDEN_FOLDER] += 1
        return not hidden

    def _is_image(self, folder: str, name: str, path: str, is_file: bool) -> bool:
        suffix = suffix_of(name)
        may_be = is_file and not name.startswith(RESOURCE_FORK_PREFIX) and suffix not in DATABASE_SUFFIXES
        if may_be and (suffix in IMAGE_SUFFIXES or file_format(path)):
            return True
        self.passed_over[folder][kind_of_file(name, suffix) if is_file else SPECIAL_FILE] += 1
        return False

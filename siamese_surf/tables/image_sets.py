"""Read which images a set has, with their classes, from a folder or a CSV. No image is opened here."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from siamese_surf.errors import SiameseSurfError
from siamese_surf.images import find_images
from siamese_surf.support.files import PathLike
from siamese_surf.support.locations import as_on_disk, user_path
from siamese_surf.support.progress import warn
from siamese_surf.tables.csv_files import Row, check_text, read_table, write_table
from siamese_surf.tables.folder_layouts import GALLERY, QUERY, SPLITS, TEST, TRAIN, VALIDATION, read_layout, split_named
from siamese_surf.tables.spelling import spelled_alike

__all__ = [
    "GALLERY",
    "QUERY",
    "SPLITS",
    "TEST",
    "TRAIN",
    "VALIDATION",
    "ImageSet",
    "is_image_list",
    "read_images",
    "read_list",
]


@dataclass(frozen=True)
class ImageSet:
    """Parallel lists. A split is one of `SPLITS`, `QUERY` or `GALLERY`. What was not given is ""."""

    paths: list[Path]
    labels: list[str]
    splits: list[str]

    def __len__(self) -> int:
        return len(self.paths)

    def take(self, positions: Iterable[int]) -> "ImageSet":
        return _image_set((self.paths[i], self.labels[i], self.splits[i]) for i in positions)

    def save(self, file: Path) -> None:
        """As a CSV that `read_images` reads."""
        write_table(file, ["path", "label", "split"], zip(self.paths, self.labels, self.splits, strict=True))


def read_images(source: PathLike, labelled: bool | None = True, with_faults: bool = False) -> ImageSet:
    """A CSV of `path,label[,split]`, or a folder with a folder for each class, perhaps below `train`, `val` and `test`.

    If `labelled` is False, labels are ignored. If it is None, they are kept where there are any.
    `with_faults` keeps, for an audit, the rows whose file is missing or came earlier with another label or split,
    and a folder's links to its own images.
    """
    source = user_path(source)
    read = _read_csv if source.is_file() else _read_folder
    images = _image_set(read(source, labelled, with_faults))
    if not labelled:
        return images
    kept = [position for position, label in enumerate(images.labels) if label]
    if not kept:
        raise SiameseSurfError(f"{source} has no classes: it needs a folder for each class, or a label for each row")
    if len(kept) < len(images):
        warn(
            f"Left out {len(images) - len(kept)} images with no class, such as {images.paths[images.labels.index('')]}"
        )
    return images.take(kept)


def is_image_list(path: PathLike) -> bool:
    return user_path(path).suffix.lower() in (".csv", ".tsv") and not user_path(path).is_dir()


def read_list(source: PathLike) -> ImageSet:
    """Every row of a CSV of `path[,label]`, in its order, also where a file is missing or comes twice."""
    file = user_path(source)
    rows = read_table(file, ["path"], ["label"])
    paths = (_locate(row["path"], file.parent) or file.parent / row["path"] for row in rows)
    return _image_set((path, row["label"], "") for path, row in zip(paths, rows, strict=True))


Entry = tuple[Path, str, str]


def _image_set(entries: Iterable[Entry]) -> ImageSet:
    listed = list(entries)
    return ImageSet(*([entry[column] for entry in listed] for column in range(3)))  # type: ignore[arg-type]


def _read_folder(root: Path, labelled: bool | None, with_faults: bool) -> list[Entry]:
    folders = {path: path.relative_to(root).parts[:-1] for path in find_images(root, with_repeats=with_faults)}
    layout = read_layout(root, set(folders.values()), needs_classes=bool(labelled))
    entries = ((path.absolute(), *layout[place]) for path, place in folders.items())
    return [(path, "" if labelled is False else label, split) for path, label, split in entries]


def _read_csv(file: Path, labelled: bool | None, with_faults: bool) -> list[Entry]:
    rows = read_table(file, ["path", "label"] if labelled else ["path"], ["label", "split"])
    if not rows:
        raise SiameseSurfError(f"{file} names no images")
    entries: dict[Path, Entry] = {}
    faulty: set[Entry] = set()
    missing: list[Row] = []
    strays: list[Row] = []
    has_labels = any(row["label"] for row in rows)
    for row, label in zip(rows, _csv_labels(rows), strict=True):
        path = _locate(row["path"], file.parent)
        if path is None:
            check_text(file, row)
            (strays if has_labels and not label else missing).append(row)
            continue
        entry = (path, "" if labelled is False else label, _split_of(row, file))
        if entries.setdefault(path, entry) != entry:
            if not with_faults:
                raise SiameseSurfError(
                    f"{file}, line {row.line}: {row['path']} came earlier with another label or split"
                )
            faulty.add(entry)
    if with_faults and entries:
        faulty.update((file.parent.absolute() / row["path"], row["label"], _split_of(row, file)) for row in missing)
    elif missing:
        raise SiameseSurfError(
            f"{file}, line {missing[0].line}: no such file '{missing[0]['path']}' ({len(missing)} of {len(rows)} "
            "are missing; a relative path starts at the CSV's folder)"
        )
    if strays:
        warn(f"Left out {len(strays)} rows of {file} with no label and no file, such as line {strays[0].line}")
    return sorted([*entries.values(), *faulty])


def _csv_labels(rows: list[Row]) -> list[str]:
    """Spellings of one label are joined, unless each names a folder of the images, as `A` and `a` may."""
    labels = [row["label"] for row in rows]
    folders = {part for row in rows for part in PureWindowsPath(row["path"]).parts[:-1]}
    spellings = list(zip(labels, spelled_alike(labels), strict=True))
    joined = {own: common for own, common in spellings if own != common and not {own, common} <= folders}
    if joined:
        own, common = min(joined.items())
        warn(f"Labels that differ only in letter case or spacing are one, such as {own!r} and {common!r}.")
    return [joined.get(label, label) for label in labels]


def _locate(text: str, folder: Path) -> Path | None:
    """A table written on Windows has backslashes."""
    for spelling in (text, text.replace("\\", "/")):
        path = as_on_disk(Path(os.path.normpath((folder / user_path(spelling)).absolute())))
        if os.path.isfile(path):  # noqa: PTH113 (Path's own raises for a sentence too long to be a name)
            return path
    return None


def _split_of(row: Row, file: Path) -> str:
    split = split_named(row["split"])
    if row["split"] and not split:
        raise SiameseSurfError(
            f"{file}, line {row.line}: the split '{row['split']}' is not train, val, test, query or gallery"
        )
    return split

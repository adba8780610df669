"""The copies among some files, as `duplicates` finds them. A child process indexes them, since that needs faiss."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from siamese_surf.data.fingerprints import fingerprint
from siamese_surf.errors import SiameseSurfError
from siamese_surf.inference.catalogue import DEFAULT_MODEL, ModelName
from siamese_surf.store.store import Store
from siamese_surf.support.parallel import map_in_order

# -P keeps modules in the working folder from being imported.
CHILD = [sys.executable, "-P", "-m", "siamese_surf.cli.copy_finder"]


class Copy(NamedTuple):
    """Two positions in a list of files that show one picture."""

    original: int
    copy: int
    redundant: bool
    """The copy shows nothing that the original does not. Otherwise it is verified, with something lying over it."""
    score: float


class Survey(NamedTuple):
    copies: list[Copy]
    """Each copy with the best file of its group. `join_groups` gives the whole groups."""
    vectors: np.ndarray
    """float16 (N, D): the embedding of each file's first page, or NaN if it could not be read."""


def find_copies(paths: Sequence[Path], model: ModelName = DEFAULT_MODEL) -> list[Copy]:
    return survey(paths, model).copies if len(paths) > 1 else []


def survey(paths: Sequence[Path], model: ModelName) -> Survey:
    """Equal bytes are joined here, since `duplicates` never lists what is not to be deleted: links and raw files."""
    copies = identical_copies(map_in_order(fingerprint, paths))
    originals = join_groups(len(paths), copies).tolist()
    names = [os.path.realpath(paths[original]) for original in originals]
    firsts = dict(zip(names, originals, strict=True))
    with tempfile.TemporaryDirectory(prefix="siamese-surf-") as folder:
        pairs = _ask_child({"files": list(firsts), "index": folder, "model": os.fspath(model)})
        with closing(Store(folder)) as store:
            vectors = _vectors(store, names)
    return Survey(copies + [Copy(firsts[original], firsts[copy], *claim) for original, copy, *claim in pairs], vectors)


def identical_copies(fingerprints: Iterable[str]) -> list[Copy]:
    firsts: dict[str, int] = {}
    links = [Copy(firsts.setdefault(mark, position), position, True, 1.0) for position, mark in enumerate(fingerprints)]
    return [link for link in links if link.original != link.copy]


def _ask_child(job: dict[str, Any]) -> list[Any]:
    child = subprocess.run(CHILD, input=json.dumps(job), stdout=subprocess.PIPE, text=True)
    if child.returncode:
        raise SiameseSurfError(f"cannot look for copies: the process ended with status {child.returncode}")
    answer = json.loads(child.stdout)
    if "error" in answer:
        raise SiameseSurfError(f"cannot look for copies: {answer['error']}")
    return answer["copies"]


def _vectors(store: Store, names: Sequence[str]) -> np.ndarray:
    first_pages = {str(path): image for image, path in reversed(store.paths().items())}
    vectors = np.full((len(names), store.dimensions), np.nan, np.float16)
    is_read = [name in first_pages for name in names]
    vectors[is_read] = store.embeddings(first_pages[name] for name in compress(names, is_read))[1]
    return vectors


def join_groups(count: int, links: Iterable[Sequence[float]]) -> np.ndarray:
    """(count,) for each item, the first item that it is linked to, directly or not. A link starts with two items."""
    ends = np.array([link[:2] for link in links], int).reshape(-1, 2).T
    components = connected_components(coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count)))[1]
    return np.unique(components, return_index=True)[1][components]

"""The links of an index, kept so that the next search for duplicates looks only at what has changed."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from siamese_surf.errors import SiameseSurfError
from siamese_surf.index.derived import open_derived, save_derived
from siamese_surf.index.links import Link, check_pairs
from siamese_surf.index.proposals import propose_pairs
from siamese_surf.index.seams import Join
from siamese_surf.index.searcher import Searcher
from siamese_surf.index.store import Store

FILE = "links.json"
# Only the changed images vote. Once they add up to this share, all vote again.
MAX_CHANGED_SHARE = 0.25


@dataclass(frozen=True)
class _Saved:
    links: list[Link] = field(default_factory=list)
    settled: list[int] = field(default_factory=list)
    """The images whose pairs have all been checked."""
    changes: int = 0
    """How many have voted since all did."""


def find_links(searcher: Searcher) -> list[Link]:
    ids, saved = set(searcher.vectors.ids.tolist()), _load(searcher.store)
    # An image that has gone may have been all that joined two others.
    bereft = {end for link in saved.links if not ids.issuperset(link.ends) for end in link.ends}
    unsettled = ids - (set(saved.settled) - bereft)
    kept = {link.ends: link for link in saved.links if ids.issuperset(link.ends)}
    if not unsettled:
        return list(kept.values())
    changes = saved.changes + len(unsettled)
    if changes > MAX_CHANGED_SHARE * len(ids):
        unsettled, kept, changes = ids, {}, 0
    pairs = {pair: twins for pair, twins in propose_pairs(searcher, sorted(unsettled)).items() if pair not in kept}
    found, unread = check_pairs(searcher.store, pairs)
    links = sorted([*kept.values(), *found], key=lambda link: link.ends)
    with suppress(OSError, SiameseSurfError):  # A read-only or full disk costs only time.
        _save(searcher.store, _Saved(links, sorted(ids - unread), changes))
    return links


def _meta() -> dict[str, Any]:
    """Another release may judge a pair otherwise."""
    return {"release": version("siamese-surf")}


def _save(store: Store, saved: _Saved) -> None:
    def write(path: Path) -> None:
        path.write_text(json.dumps(asdict(saved), default=np.ndarray.tolist), encoding="ascii")

    save_derived(store, FILE, write, _meta())


def _load(store: Store) -> _Saved:
    found = open_derived(store, FILE)
    if found and found[1] == _meta():
        with suppress(OSError):  # Another process may just have replaced the file.
            saved = json.loads(found[0].read_bytes())
            return _Saved(**saved | {"links": [_link(**link) for link in saved["links"]]})
    return _Saved()


def _link(join: str, matrix: list[list[float]], region: list[list[float]], **others: Any) -> Link:
    return Link(join=Join(join), matrix=np.array(matrix), region=np.array(region), **others)

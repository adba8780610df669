"""What the pairs of an index have shown, kept so that the next search for duplicates looks only at what has changed."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from siamese_surf.alignment.verdict import WEIGHTS_FILE
from siamese_surf.errors import SiameseSurfError
from siamese_surf.files import file_checksum
from siamese_surf.index.derived import open_derived, save_derived
from siamese_surf.index.links import Denial, Finding, Link, check_pairs
from siamese_surf.index.proposals import as_pair, propose_pairs
from siamese_surf.index.seams import Join
from siamese_surf.index.searcher import Searcher
from siamese_surf.index.store import Store

FILE = "links.json"
# Raise this when pairs are proposed or judged otherwise, so that they are checked again.
VERSION = 1
# Only the changed images vote. Once they add up to this share, all vote again.
MAX_CHANGED_SHARE = 0.25


@dataclass(frozen=True)
class _Saved:
    findings: list[Finding] = field(default_factory=list)
    settled: list[int] = field(default_factory=list)
    """The images whose pairs have all been checked."""
    changes: int = 0
    """How many have voted since all did."""


def check_index(searcher: Searcher) -> list[Finding]:
    ids, saved = set(searcher.vectors.ids.tolist()), _load(searcher.store)
    # An image that has gone may have been all that joined two others.
    bereft = {end for finding in saved.findings if not ids.issuperset(finding.ends) for end in finding.ends}
    unsettled = ids - (set(saved.settled) - bereft)
    kept = {finding.ends: finding for finding in saved.findings if ids.issuperset(finding.ends)}
    if not unsettled:
        return list(kept.values())
    changes = saved.changes + len(unsettled)
    if changes > MAX_CHANGED_SHARE * len(ids):
        unsettled, kept, changes = ids, {}, 0
    pairs = {pair: twins for pair, twins in propose_pairs(searcher, sorted(unsettled)).items() if pair not in kept}
    found, unread = check_pairs(searcher.store, pairs)
    findings = sorted([*kept.values(), *found], key=lambda finding: finding.ends)
    with suppress(OSError, SiameseSurfError):  # A read-only or full disk costs only time.
        _save(searcher.store, _Saved(findings, sorted(ids - unread), changes))
    return findings


def _meta() -> dict[str, Any]:
    return {"version": VERSION, "verdict": file_checksum(WEIGHTS_FILE)}


def _save(store: Store, saved: _Saved) -> None:
    def write(path: Path) -> None:
        path.write_text(json.dumps(asdict(saved), default=np.ndarray.tolist), encoding="ascii")

    save_derived(store, FILE, write, _meta())


def _load(store: Store) -> _Saved:
    found = open_derived(store, FILE)
    if found and found[1] == _meta():
        with suppress(OSError):  # Another process may just have replaced the file.
            saved = json.loads(found[0].read_bytes())
            return _Saved(**saved | {"findings": list(map(_finding, saved["findings"]))})
    return _Saved()


def _finding(saved: dict[str, Any]) -> Finding:
    if "ends" in saved:
        return Denial(as_pair(*saved["ends"]))
    saved.update(join=Join(saved["join"]), matrix=np.array(saved["matrix"]), region=np.array(saved["region"]))
    return Link(**saved)

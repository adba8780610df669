"""What earlier runs have found out, kept so that the work of the next follows what has changed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from siamese_surf.duplicates.proposals import Pair
from siamese_surf.errors import SiameseSurfError
from siamese_surf.store.derived import open_derived, save_derived
from siamese_surf.store.store import Store

# Raise this when pairs are proposed or judged otherwise, so that they are looked at again.
VERSION = 7


@dataclass
class Findings:
    """One derived file. All values are JSON."""

    store: Store
    name: str
    seen: set[int] = field(default_factory=set)
    """The images whose partners have been sought."""
    pairs: dict[Pair, Any] = field(default_factory=dict)
    contents: dict[str, Any] = field(default_factory=dict)
    """By the digests of the files that it is about, joined with spaces."""
    _saved: str = ""

    def __post_init__(self) -> None:
        found = open_derived(self.store, f"{self.name}.json")
        if found and found[1] == {"version": VERSION}:
            with suppress(OSError):  # Another process may just have replaced the file.
                self._saved = found[0].read_text(encoding="ascii")
                seen, pairs, self.contents = json.loads(self._saved)
                self.seen, self.pairs = set(seen), {(first, second): value for first, second, value in pairs}

    def unseen(self, ids: Iterable[int]) -> list[int]:
        """Forget the images that are not among these. Their partners look again, since they may have hidden others."""
        present = set(ids)
        broken = [pair for pair in self.pairs if not present.issuperset(pair)]
        for pair in broken:
            del self.pairs[pair]
        self.seen = (self.seen & present).difference(*broken)
        return sorted(present - self.seen)

    def save(self) -> None:
        columns = [sorted(self.seen), [[*pair, value] for pair, value in sorted(self.pairs.items())], {**self.contents}]
        text = json.dumps(columns, default=np.ndarray.tolist)

        def write(path: Path) -> None:
            path.write_text(text, encoding="ascii")

        if text != self._saved:
            with suppress(OSError, SiameseSurfError):  # A read-only or full disk costs only time.
                save_derived(self.store, f"{self.name}.json", write, {"version": VERSION})
                self._saved = text

"""What `duplicates` returns."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from siamese_surf.verification.results import Match

IDENTICAL_BYTES = "identical bytes"
IDENTICAL_PIXELS = "identical pixels"
FURTHER_NAME = "link to the one before"


@dataclass(frozen=True)
class Duplicate:
    """One file of a group."""

    match: Match
    """Its transform goes from the file to keep to this one. A file of several pages is named by its first."""
    relations: tuple[str, ...]
    """How it stands to the file to keep: identical bytes, identical pixels, turned, mirrored, cropped, and so on."""
    file_size: int
    """In bytes."""
    modified: datetime
    digest: bytes = field(repr=False)
    """Of the bytes that were judged."""
    reason: str = ""
    """Why the file to keep won over this one, in words that follow "it", such as "has more detail"."""

    @property
    def path(self) -> Path:
        return self.match.path

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self.match.size

    def as_dict(self) -> dict[str, Any]:
        return self.match.as_dict() | {
            "relations": list(self.relations),
            "reason": self.reason,
            "folder": str(self.folder),
            "width": self.size[0],
            "height": self.size[1],
            "bytes": self.file_size,
            "modified": self.modified.isoformat(timespec="seconds"),
        }


@dataclass(frozen=True)
class DuplicateGroup:
    members: list[Duplicate]
    """The file to keep, then only files that are redundant to it."""
    variants: list[Match] | None = None
    """Related pictures with content of their own, as a search for the file to keep would give them.

    So each transform goes to the file to keep, and `changes` are in the variant's pixels. None unless asked for.
    """

    @property
    def kept(self) -> Duplicate:
        return self.members[0]

    @property
    def redundant(self) -> list[Duplicate]:
        return self.members[1:]

    @property
    def redundant_bytes(self) -> int:
        """A file counts once, however many names it has."""
        return sum(member.file_size for member in self.redundant if FURTHER_NAME not in member.relations)

    @property
    def paths(self) -> list[Path]:
        return [member.path for member in self.members]

    @property
    def reasons(self) -> list[str]:
        """Why the file to keep won, without repeats."""
        return list(dict.fromkeys(member.reason for member in self.redundant))

    def as_dict(self) -> dict[str, Any]:
        variants = {} if self.variants is None else {"variants": [variant.as_dict() for variant in self.variants]}
        members = [member.as_dict() for member in self.members]
        return {"paths": [str(path) for path in self.paths], "reasons": self.reasons, "members": members, **variants}

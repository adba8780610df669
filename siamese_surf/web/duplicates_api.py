"""Review groups of duplicates. Decisions are stored, and only `duplicates --move-to` carries them out."""

import os
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from siamese_surf.duplicates.results import Duplicate, DuplicateGroup
from siamese_surf.reports import wording
from siamese_surf.reports.spreadsheets import write_duplicates_table
from siamese_surf.store.decisions import Decisions
from siamese_surf.store.layout import DECISIONS_FILE
from siamese_surf.web.images_api import file_facts
from siamese_surf.web.queries import describe_match
from siamese_surf.web.site import CurrentSite, ImageId, Json, Site, csv_download, readable

GROUPS_PER_PAGE = 40
MAX_FILES_AT_ONCE = 10_000
MAX_LISTED_DECISIONS = 500
SUGGESTED_FOLDER = "redundant-copies"

router = APIRouter()


@router.get("/duplicates")
def duplicates(site: CurrentSite, start: Annotated[int, Query(ge=0)] = 0, variants: bool = False) -> Json:
    """A page of groups, each with its best copy first. The first call after a change examines the whole index."""
    decisions, groups = site.index.decisions(), site.duplicates[variants].get()
    page = [_group(site, group, decisions) for group in groups[start : start + GROUPS_PER_PAGE]]
    redundant = [member for group in groups for member in group.redundant]
    return {
        "total": len(groups),
        "groups": page,
        "page_size": GROUPS_PER_PAGE,
        "reviewed": sum(group.kept.path in decisions.keep for group in groups),
        "redundant": len(redundant),
        "bytes": sum(group.redundant_bytes for group in groups),
        "command": _move_command(site),
        "decisions": _other_decisions(site, decisions, groups),
    }


class Decision(BaseModel, extra="forbid"):
    decision: Literal["keep", "not_copies"]
    images: list[ImageId] = Field(min_length=1, max_length=MAX_FILES_AT_ONCE)
    undo: bool = False


@router.put("/duplicates/decisions")
def decide(site: CurrentSite, decided: Decision) -> Json:
    """As `duplicates --keep` or `--not-copies`."""
    store_decision = site.index.keep if decided.decision == "keep" else site.index.not_copies
    store_decision([site.record(image).path for image in decided.images], decided.undo)
    site.writes[DECISIONS_FILE] += 1
    return decided.model_dump()


@router.get("/duplicates/export", response_class=Response)
def export(site: CurrentSite, variants: bool = False) -> Response:
    """The CSV that `siamese-surf duplicates --csv` writes."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "variants.csv" if variants else "duplicates.csv")
        write_duplicates_table(file, site.duplicates[variants].get())
        return csv_download(file.name, file.read_bytes())


def _group(site: Site, group: DuplicateGroup, decisions: Decisions) -> list[Json]:
    best = group.kept
    kept = _member(best, best) | {"chosen": best.path in decisions.keep, "reasons": group.reasons}
    if group.variants is None:
        return [kept, *(_member(member, best) for member in group.redundant)]
    files = {record.id: file_facts(record) for record in site.store.records(one.id for one in group.variants)}
    variants = (describe_match(one, best.size) | files.get(one.id, {}) for one in group.variants)
    return [kept, *(variant | {"relation": "variant"} for variant in variants)]


def _member(member: Duplicate, best: Duplicate) -> Json:
    # Turned round, a copy is a result for the best copy as the query.
    transform = member.match.transform
    as_result = replace(member.match, transform=transform.inverse() if transform and member is not best else None)
    return describe_match(as_result, best.size) | {
        "relation": wording.relation(member, member is best),
        "bytes": member.file_size,
        "modified": member.modified.isoformat(timespec="seconds"),
    }


def _other_decisions(site: Site, decisions: Decisions, groups: list[DuplicateGroup]) -> list[Json]:
    """Those that no group shows, so that they can be taken back."""
    listed = [("not_copies", paths) for paths in sorted(map(sorted, decisions.not_copies))]
    listed += [("keep", [path]) for path in sorted(decisions.keep - {group.kept.path for group in groups})]
    ids = {path: image for image, path in reversed(site.store.paths().items())} if listed else {}
    return [
        {"decision": decision, "images": site.describe([ids[path] for path in paths if path in ids])}
        for decision, paths in listed[:MAX_LISTED_DECISIONS]
    ]


def _move_command(site: Site) -> str:
    words = ["siamese-surf", "duplicates", "--index", site.index.folder, "--move-to", Path.home() / SUGGESTED_FOLDER]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([readable(str(word)) for word in words])

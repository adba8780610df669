"""Groups of duplicates in words and as a page."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from siamese_surf.duplicates.results import Duplicate, DuplicateGroup
from siamese_surf.reports import wording
from siamese_surf.reports.wording import byte_size, counted
from siamese_surf.store.store import Store
from siamese_surf.verification.results import Match

NAMED_CHANGES = 3


def summary(groups: Sequence[DuplicateGroup], images: int) -> str:
    redundant = [member for group in groups for member in group.redundant]
    count, variants = sum(bool(group.redundant) for group in groups), sum(len(group.variants or []) for group in groups)
    line = f"{counted(count, 'group')} of duplicates" if count else "No duplicates"
    line += f" among {counted(images, 'image')}"
    if redundant:
        size = byte_size(sum(group.redundant_bytes for group in groups))
        line += f": {counted(len(redundant), 'redundant file')}, {size}"
    return f"{line}; {counted(variants, 'variant')}" if variants else line


def group_lines(number: int, group: DuplicateGroup) -> Iterator[str]:
    yield f"Group {number}"
    for member in group.members:
        role, words = ("keep", _why(group)) if member is group.kept else ("redundant", wording.relation(member, False))
        yield f"  {role:9}  {_name(member.match)}  ({'; '.join(filter(None, [_facts(member), words]))})"
    for variant in group.variants or []:
        yield f"  variant    {_name(variant)}  ({variant.size[0]} x {variant.size[1]}; {_differences(variant)})"


def write_duplicates_page(path: Path, store: Store, groups: Sequence[DuplicateGroup]) -> None:
    from siamese_surf.reports.pages import Section, indexed_card, write_page
    from siamese_surf.reports.regions import shared_region

    def section(number: int, group: DuplicateGroup) -> Section:
        kept = indexed_card(store, group.kept.match, "keep")
        kept.details, others = [_facts(group.kept), _why(group)], []
        for member in group.redundant:
            others.append(card := indexed_card(store, member.match, "redundant"))
            card.details = [_facts(member), wording.relation(member, False)]
            if member.match.transform and "cropped" in member.relations:
                kept.regions.append(shared_region(member.match.transform, kept.size, member.size)[0])
        for variant in group.variants or []:
            others.append(card := indexed_card(store, variant, "variant"))
            card.verified = False
            card.details.append(_differences(variant))
        counts = {"redundant file": len(group.redundant), "variant": len(group.variants or [])}
        heading = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        return Section(f"Group {number}: {heading}", bool(group.redundant), kept, others)

    legend = "On a file to keep, an outline marks what a crop shows. On a variant, it marks what differs."
    sections = (section(number, group) for number, group in enumerate(groups, 1))
    write_page(path, "Duplicates", f"{summary(groups, store.count())}. {legend}", sections, credits=())


def _name(match: Match) -> str:
    return wording.image_name(match.path, match.page)


def _facts(file: Duplicate) -> str:
    return f"{file.size[0]} x {file.size[1]}, {byte_size(file.file_size)}, {file.modified:%Y-%m-%d %H:%M}"


def _why(group: DuplicateGroup) -> str:
    return "; ".join(f"it {reason}" for reason in group.reasons)


def _differences(variant: Match) -> str:
    claim, changes = "verified" if variant.verified else "fits", variant.changes or []
    if not changes or len(changes) > NAMED_CHANGES:
        return f"{claim}, {counted(len(changes), 'change')}" if changes else claim
    return f"{claim}, changed at {', '.join(str(list(box)) for box in changes)}"

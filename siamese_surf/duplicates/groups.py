"""The duplicates of an index: proposals, a look at the thumbnails, proof on the files, and the best copy of each."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from siamese_surf.alignment.transform import Transform
from siamese_surf.duplicates.clusters import Cluster, find_clusters
from siamese_surf.duplicates.comparisons import IDENTICAL, Comparisons
from siamese_surf.duplicates.election import Election, Wishes
from siamese_surf.duplicates.files import IndexedImage, Place, Presence
from siamese_surf.duplicates.findings import Findings
from siamese_surf.duplicates.results import FURTHER_NAME, IDENTICAL_BYTES, IDENTICAL_PIXELS, Duplicate, DuplicateGroup
from siamese_surf.duplicates.screening import Sketches
from siamese_surf.duplicates.variants import find_variants
from siamese_surf.errors import SiameseSurfError
from siamese_surf.search.searcher import Searcher
from siamese_surf.store.decisions import read_decisions
from siamese_surf.store.store import Store
from siamese_surf.support.parallel import libraries_on_one_thread, map_in_order
from siamese_surf.support.progress import track
from siamese_surf.verification.redundancy.claim import Comparison
from siamese_surf.verification.redundancy.layers import SAME_SCALE
from siamese_surf.verification.redundancy.originals import is_raw
from siamese_surf.verification.results import Match

MIN_TURN_DEGREES = 0.5


def find_duplicates(searcher: Searcher, variants: bool, reference: list[Path]) -> list[DuplicateGroup]:
    """The largest group first."""
    store = searcher.store
    wishes = Wishes(read_decisions(store), _reference_folders(store, reference))
    findings, sketches, presence = Findings(store, "links"), Sketches(store), Presence()

    def groups_in(cluster: Cluster) -> dict[IndexedImage, list[Duplicate]]:
        comparisons = Comparisons(findings, sketches, presence)
        election = Election(cluster, comparisons, wishes)
        names = _names_of_files(cluster, presence, wishes)
        groups = election.groups(list(names))
        described = {}
        for kept, others in groups.items():
            proofs = [(other, comparisons.compare(kept, other)) for other in sorted(others, key=lambda one: one.rank)]
            described[kept] = [
                _duplicate(kept, name, proof, election.reason(kept, other) or "", is_further_name=name != other)
                for other, proof in proofs
                for name in names[other]
                if proof and (name == other or not wishes.are_apart([name], [kept, *others]))
            ]
        return described

    with libraries_on_one_thread():
        clusters = find_clusters(searcher, findings, sketches)
        digests = {image.digest.hex() for cluster in clusters for image in cluster}
        findings.contents = {key: value for key, value in findings.contents.items() if digests & set(key.split())}
        findings.save()
        groups: dict[IndexedImage, list[Duplicate]] = {}
        try:
            for found in track(map_in_order(groups_in, clusters), "Comparing", len(clusters)):
                groups |= found
        finally:
            findings.save()
        related = find_variants(searcher, groups, findings, sketches, presence, wishes) if variants else {}
    listed = [
        DuplicateGroup(
            [_duplicate(kept, kept, IDENTICAL, ""), *groups.get(kept, [])], related.get(kept, []) if variants else None
        )
        for kept in groups.keys() | related.keys()
        if groups.get(kept) or related.get(kept)
    ]
    return sorted(listed, key=lambda group: (-len(group.members), group.paths, group.kept.match.page))


def _reference_folders(store: Store, named: list[Path]) -> list[Path]:
    """By their real names, and by any name through a link that the index knows them by."""
    folders = {path.resolve() for path in named}
    if not folders:
        return []
    parents = {parent for path in {path.parent for path in store.paths().values()} for parent in (path, *path.parents)}
    for folder in sorted(folders):
        names = {parent for parent in parents if parent.resolve().is_relative_to(folder)}
        if not names:
            raise SiameseSurfError(f"the index has no image in the folder {folder}; add it with: siamese-surf index")
        folders |= {name for name in names if not name.is_relative_to(folder)}
    return sorted(folders)


def _names_of_files(cluster: Cluster, presence: Presence, wishes: Wishes) -> dict[IndexedImage, list[IndexedImage]]:
    """Each file that is still as it was indexed, with all its names: hard links are the same file."""
    places: dict[Place, list[IndexedImage]] = defaultdict(list)
    for name in sorted(cluster, key=lambda file: (not wishes.is_protected(file), file.path.is_symlink(), file.rank)):
        if place := presence.place(name):
            places[place].append(name)
    return {names[0]: names for names in places.values() if not is_raw(names[0].path)}


def _duplicate(
    kept: IndexedImage, file: IndexedImage, proof: Comparison, reason: str, is_further_name: bool = False
) -> Duplicate:
    transform = Transform.from_matrix(proof.matrix, np.zeros(2))
    relations = {
        IDENTICAL_BYTES: file != kept and file.digest == kept.digest,
        IDENTICAL_PIXELS: file.digest != kept.digest and proof.identical_pixels,
        "turned": abs(transform.rotation) >= MIN_TURN_DEGREES,
        "mirrored": transform.mirrored,
        "cropped": proof.first.is_fuller,
        "smaller": transform.scale * SAME_SCALE < 1,
        "larger": transform.scale > SAME_SCALE,
        FURTHER_NAME: is_further_name,
    }
    match = Match(file.id, file.path, file.page, file.size, 1.0, True, 0, transform, changes=[])
    modified = (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=file.modified // 1000)).astimezone()
    names = tuple(name for name, holds in relations.items() if holds)
    return Duplicate(match, names, file.file_size, modified, file.digest, reason)

"""From a folder or a CSV to its findings."""

from dataclasses import dataclass

import numpy as np

from siamese_surf.data.copies import survey
from siamese_surf.data.readable import unreadable_files
from siamese_surf.errors import SiameseSurfError
from siamese_surf.evaluation.audit.copies import Relatives, conflicts, leaks
from siamese_surf.evaluation.audit.findings import ISSUES, Finding
from siamese_surf.evaluation.audit.labels import class_fits, misfits
from siamese_surf.inference.catalogue import DEFAULT_MODEL, ModelName
from siamese_surf.support.files import PathLike
from siamese_surf.tables.image_sets import ImageSet, read_images


@dataclass(frozen=True)
class Audit:
    images: ImageSet
    findings: list[Finding]
    """Issue by issue, the surest first."""


def audit(source: PathLike, model: ModelName = DEFAULT_MODEL) -> Audit:
    """Check a folder or a CSV of `path[,label][,split]`. No file is changed."""
    images = read_images(source, labelled=None, with_faults=True)
    causes = unreadable_files(images.paths)
    findings = [
        Finding.about(images, position, "unreadable", 1, f"Cannot be read: {cause}")
        for position, cause in causes.items()
    ]
    if readable := [position for position in range(len(images)) if position not in causes]:
        findings += _examine(images.take(readable), model)
    return Audit(images, sorted(findings, key=lambda finding: (ISSUES.index(finding.issue), -finding.score)))


def _examine(images: ImageSet, model: ModelName) -> list[Finding]:
    copies, vectors = survey(images.paths, model)
    if len(lost := np.flatnonzero(np.isnan(vectors[:, 0]))):
        raise SiameseSurfError(f"{images.paths[lost[0]]} could be read at first, and then no longer; run audit again")
    relatives = Relatives(images, copies)
    fits = class_fits(vectors.astype(np.float32), images.labels, relatives.pictures)
    conflicting = list(conflicts(images, relatives, lambda position: np.nan_to_num(fits[position].own)))
    named = {(finding.path, finding.label) for finding in conflicting}
    others = [
        position for position, row in enumerate(zip(images.paths, images.labels, strict=True)) if row not in named
    ]
    return [*leaks(images, relatives), *conflicting, *misfits(images, fits, others)]

"""The protocols on MNIST."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from siamese_surf.data import mnist
from siamese_surf.evaluation.protocols import QUERY_SEED, REHEARSAL_SEED, Kind, Protocol
from siamese_surf.evaluation.samples import Sample
from siamese_surf.images.alterations import Altered, place_on_canvas

ALTERATION = "canvas"
SOURCE_GALLERY, SOURCE_QUERIES = 1000, 100
COPY_QUERIES = 1000
REHEARSAL_DIGITS = 3000
# The network is trained to tell no two sevens apart, so a digit's own original can lie far down the list.
COPIES_SHORTLIST = 100


def mnist_protocol(digits: mnist.Mnist, kind: Kind, max_queries: int | None = None) -> Protocol:
    """Test digits 0 to 4,999 are the gallery. The queries are the other 5,000, or for `copies` its own, altered."""

    def rehearsal() -> Protocol:
        training = mnist.Protocol.over(digits.train_images[:REHEARSAL_DIGITS], digits.train_labels[:REHEARSAL_DIGITS])
        other_writers = _other_writers(training, "training")
        return other_writers if kind == "classes" else _own_originals(other_writers.gallery, REHEARSAL_SEED)

    other_writers = _other_writers(digits.protocol(), "test")
    own_originals = _own_originals(other_writers.gallery, QUERY_SEED)
    main = other_writers if kind == "classes" else own_originals
    companions = {"source_sizes": _at_source_sizes(main)}
    if kind == "classes":
        companions["own_original"] = _at_source_sizes(own_originals)
    return replace(main, queries=main.queries[:max_queries], rehearsal=rehearsal, companions=companions)


def _other_writers(halves: mnist.Protocol, part: str) -> Protocol:
    def sample(number: int, digit: Altered, label: int, alteration: str = "") -> Sample:
        name = f"{part} digit {number}"
        return Sample(name, str(label), digit.pixels.copy, name, None, alteration, digit.angle, digit.scale)

    upright = enumerate(zip(halves.gallery, halves.gallery_labels, strict=True))
    placed = enumerate(zip(halves.queries, halves.query_labels, strict=True), len(halves.gallery))
    return Protocol(
        "classes",
        [sample(number, Altered(pixels), label) for number, (pixels, label) in upright],
        [sample(number, digit, label, ALTERATION) for number, (digit, label) in placed],
    )


def _own_originals(gallery: Sequence[Sample], seed: int) -> Protocol:
    rng = np.random.default_rng([seed, COPY_QUERIES])

    def placed(original: Sample) -> Sample:
        copy = place_on_canvas(original.pixels(), rng)
        name = f"{original.name} (placed)"
        return Sample(
            name, original.label, copy.pixels.copy, original.identity, None, ALTERATION, copy.angle, copy.scale
        )

    return Protocol("copies", gallery, [placed(original) for original in gallery[:COPY_QUERIES]], COPIES_SHORTLIST)


def _at_source_sizes(protocol: Protocol) -> Protocol:
    return replace(protocol, gallery=protocol.gallery[:SOURCE_GALLERY], queries=protocol.queries[:SOURCE_QUERIES])

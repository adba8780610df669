"""Two images judged as a search would judge them, without an index."""

from dataclasses import replace
from functools import cached_property

from siamese_surf.alignment.aligning import Alignment
from siamese_surf.alignment.correction import corrected_similarity
from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.frames import Frame, own_frame
from siamese_surf.features import default_detector
from siamese_surf.images import ImageSource
from siamese_surf.inference.catalogue import DEFAULT_MODEL, ModelName
from siamese_surf.inference.embedder import shared_embedder
from siamese_surf.inference.exports import exported_model
from siamese_surf.search.query import alternative_queries, describe_query
from siamese_surf.search.ranking import as_match, verification_score
from siamese_surf.search.state import Candidate
from siamese_surf.verification.results import Match


class PairQuery:
    """A query, described once for any number of pairs."""

    def __init__(self, source: ImageSource) -> None:
        self.source, self.detector = source, default_detector()
        self.image = describe_query(source, self.detector)

    @cached_property
    def alternatives(self) -> list[DescribedImage]:
        return list(alternative_queries(self.image, self.detector))

    @cached_property
    def frame(self) -> Frame:
        return own_frame(self.image)


def match(found: ImageSource, query: ImageSource, model: ModelName = DEFAULT_MODEL) -> tuple[Match, Alignment | None]:
    """Whether and where `found` lies in `query`. The embedding model runs only if they do not align."""
    return match_described(found, PairQuery(query), model)


def match_described(found: ImageSource, query: PairQuery, model: ModelName | None) -> tuple[Match, Alignment | None]:
    """With no model, no embedding is computed, and an image that does not align scores 0."""
    candidate, similarity = _judge(found, query), None
    verification = candidate.verification
    if model is not None and not candidate.shares_content:
        embedder = shared_embedder(exported_model(model))
        similarity, _ = corrected_similarity(candidate.image, query.image, embedder.embed)
    result = as_match(candidate.record, verification_score(verification, similarity or 0), verification, similarity)
    if not (verification and result.transform):
        return result, None
    return result, replace(Alignment.from_registration(verification.registration), transform=result.transform)


def _judge(found: ImageSource, query: PairQuery) -> Candidate:
    candidate = Candidate.unindexed(found, query.detector)
    candidate.examine(query.image)
    if not candidate.is_settled:
        for other in query.alternatives:
            candidate.examine(other)
    if not candidate.is_settled:
        candidate.place(query.image, query.frame)
    return candidate

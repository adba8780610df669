"""A search, from the query to the ranking. Each stage does nothing once an earlier one has decided the query."""

from collections.abc import Callable, Sequence

from siamese_surf.images import ImageSource
from siamese_surf.inference.embedder import Embedder
from siamese_surf.search.embedding_route import follow_embedding, follow_inset
from siamese_surf.search.keypoint_index import KeypointIndex
from siamese_surf.search.keypoint_route import follow_votes, try_alternative_queries
from siamese_surf.search.query import describe_query
from siamese_surf.search.ranking import rank
from siamese_surf.search.results import Results
from siamese_surf.search.state import SearchState
from siamese_surf.search.vector_index import VectorIndex
from siamese_surf.store.store import Store
from siamese_surf.support.parallel import libraries_on_one_thread

Stage = Callable[[SearchState], None]
STAGES = (follow_votes, try_alternative_queries, follow_embedding, follow_inset)


class Searcher:
    """The store as it was when this was made. Many threads may share one."""

    def __init__(self, store: Store, embedder: Embedder, earlier: "Searcher | None" = None) -> None:
        """What `earlier` has open is not read again."""
        self.store = store
        self.embedder = embedder
        self.keypoints: KeypointIndex = KeypointIndex.open(store, earlier.keypoints if earlier else None)
        self.vectors: VectorIndex = VectorIndex.open(store, earlier.vectors if earlier else None)

    def search(self, source: ImageSource, top: int, stages: Sequence[Stage] = STAGES) -> Results:
        with libraries_on_one_thread():
            query = describe_query(source, self.store.detector)
            state = SearchState(self.store, self.keypoints, self.vectors, self.embedder, query, top + 1)
            for stage in stages:
                stage(state)
            matches = rank(state)
        return Results(matches[:top], source, more_copies=any(match.verified for match in matches[top:]))

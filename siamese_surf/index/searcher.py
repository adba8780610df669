"""A search, from the query to the ranking. Each stage does nothing once an earlier one has decided the query."""

from collections.abc import Callable, Sequence

from siamese_surf.images import ImageSource
from siamese_surf.index.embedding_route import compare_corrected, follow_embedding, follow_inset
from siamese_surf.index.inquiry import Inquiry
from siamese_surf.index.keypoint_index import KeypointIndex
from siamese_surf.index.keypoint_route import follow_votes, try_other_views
from siamese_surf.index.query import query_view
from siamese_surf.index.ranking import demote_second_shots, rank
from siamese_surf.index.results import Match
from siamese_surf.index.store import Store
from siamese_surf.index.vector_index import VectorIndex
from siamese_surf.inference import Embedder
from siamese_surf.parallel import libraries_on_one_thread

Stage = Callable[[Inquiry], None]
STAGES = (follow_votes, try_other_views, follow_embedding, follow_inset, demote_second_shots, compare_corrected)


class Searcher:
    """The store as it was when this was made. Many threads may share one."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.store = store
        self.embedder = embedder
        self.keypoints = KeypointIndex.open(store)
        self.vectors = VectorIndex(*store.embeddings())

    def search(self, source: ImageSource, top: int, stages: Sequence[Stage] = STAGES) -> list[Match]:
        with libraries_on_one_thread():
            query = query_view(source, self.store.detector)
            inquiry = Inquiry(self.store, self.keypoints, self.vectors, self.embedder, query, top)
            for stage in stages:
                stage(inquiry)
            return rank(inquiry)

"""The keypoint route of a search: votes, a fit for each image voted for, and the check of its pixels."""

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.search.query import alternative_queries
from siamese_surf.search.state import SearchState
from siamese_surf.search.votes import VoteCount

# Chance gives an image about 0.2.
MIN_VOTES = 0.2
MIN_VOTES_ONCE_DECIDED = 0.5
MAX_MISSES = 4
RUNNERS_UP = 30
# A negative or a speckled copy shows most of its picture, so its strongest keypoints find it.
ALTERNATIVE_VOTERS = 300


def follow_votes(state: SearchState) -> None:
    state.voted = state.keypoints.candidates([state.query.features], state.top + RUNNERS_UP)[0]
    _examine(state, state.query, state.voted, MIN_VOTES)


def try_alternative_queries(state: SearchState) -> None:
    for image in () if state.copies else alternative_queries(state.query, state.store.detector):
        is_detailed = len(image.features) > len(state.query.features)
        voters = image.features if is_detailed else image.features[:ALTERNATIVE_VOTERS]
        _examine(state, image, state.keypoints.candidates([voters], state.top + MAX_MISSES)[0], MIN_VOTES_ONCE_DECIDED)
        if state.copies:
            return


def _examine(state: SearchState, image: DescribedImage, voted: list[VoteCount], min_votes: float) -> None:
    misses_left = MAX_MISSES
    for image_id, votes in voted[: state.top + MAX_MISSES]:
        if not misses_left or votes < (MIN_VOTES_ONCE_DECIDED if state.copies else min_votes):
            return
        if candidate := state.candidate(image_id):
            candidate.examine(image)
            misses_left -= not candidate.verified

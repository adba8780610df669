"""The embedding route of a search: the network proposes images, and correction and the pixels decide among them."""

from itertools import islice

import numpy as np

from siamese_surf.alignment.frames import Frame, own_frame, stands_free
from siamese_surf.alignment.insets import inset_frame
from siamese_surf.search.look_alikes import right_way_up
from siamese_surf.search.palette import palette, palette_likeness
from siamese_surf.search.state import Candidate, SearchState
from siamese_surf.support.parallel import map_in_order

NEIGHBOURS = 25
COMPARED_VOTED = 8
FITTED_NEIGHBOURS = 3
PLACED_NEIGHBOURS = 10
# Embedding and colours together, each from 0 to 1. Below this, placing hardly ever succeeds.
MIN_PLACED_LOOKS = 1.0
FELLOW_COPY_LIKENESS = 0.8
MAX_FELLOW_MISSES = 2
# Most rectangles in a photo are windows and walls, whose look-alikes are not the photo's.
INSET_WEIGHT = 0.85


def follow_embedding(state: SearchState) -> None:
    """With a copy found, its stored embedding is the query's after a perfect correction, and costs nothing."""
    if not state.copies:
        frame = own_frame(state.query)
        vectors = _follow_frame(state, frame)
        if stands_free(state.query):
            # The margins may be the plain ground of a product or a digit, which straightening only distorts.
            vectors.insert(0, state.embedder.embed([state.query.picture.pixels])[0])
        state.centre_on(right_way_up(state.vectors, np.stack(vectors)))
    if state.copies:
        _find_fellow_copies(state)


def follow_inset(state: SearchState) -> None:
    """A pattern without keypoints may be only a part of the query, as a tile is on a table."""
    if any(candidate.shares_content for candidate in state.candidates.values()):
        return
    if frame := inset_frame(state.query):
        _follow_frame(state, frame, INSET_WEIGHT)


def _follow_frame(state: SearchState, frame: Frame, weight: float = 1.0) -> list[np.ndarray]:
    """Returns the frame's embedding and, if a neighbour came near to being a copy, that of its quarter turn.

    The network tolerates turns well enough to find a copy's likes at once. It tells them apart better the right way up,
    and a half turn changes much less than a quarter.
    """
    vectors = []
    for pixels in frame.turns(2):
        vectors.append(state.embedder.embed([pixels])[0])
        promising = _look_into(state, frame, vectors[-1], weight)
        if state.copies or not promising:
            break
    return vectors


def _look_into(state: SearchState, frame: Frame, vector: np.ndarray, weight: float) -> list[Candidate]:
    """Returns the candidates whose embedding and colours suit the frame."""
    neighbours = state.vectors.nearest(vector, NEIGHBOURS)
    # Where most of a picture is hidden, only a few votes point to it.
    voted_ids, voted_vectors = state.vectors.vectors_of(voted.id for voted in state.voted[:COMPARED_VOTED])
    cosines = neighbours | dict(zip(voted_ids.tolist(), (voted_vectors @ vector).tolist(), strict=True))
    candidates, colours = state.candidates_for(cosines), palette(frame.pixels)
    looks = {
        candidate: (state.embedder.likeness(cosines[candidate.record.id]), palette_likeness(candidate.colours, colours))
        for candidate in candidates
    }
    for candidate, (likeness, colour) in looks.items():
        candidate.likeness, candidate.palette = max(
            (weight * likeness, weight * colour), (candidate.likeness, candidate.palette), key=sum
        )
    # Too few votes to be fitted for their own sake are enough where the network agrees.
    seconded = state.candidates_for([voted.id for voted in state.voted if voted.id in neighbours])
    fitted = dict.fromkeys([*candidates[:1], *seconded[:FITTED_NEIGHBOURS]])
    list(map_in_order(lambda candidate: candidate.examine(state.query), fitted))
    closest = sorted(candidates, key=lambda candidate: -sum(looks[candidate]))[:PLACED_NEIGHBOURS]
    promising = [candidate for candidate in closest if sum(looks[candidate]) >= MIN_PLACED_LOOKS]
    list(map_in_order(lambda candidate: candidate.place(state.query, frame), promising))
    return promising


def _find_fellow_copies(state: SearchState) -> None:
    """Each keypoint votes for only a few images, and a picture may have more copies than that."""
    best = max(state.copies, key=lambda candidate: candidate.verification.explained if candidate.verification else 0)
    vector = state.vectors.vector(best.record.id)
    if vector is None:
        return
    state.centre_on(vector, best.record.id)
    misses = 0
    for image_id, similarity in islice(state.nearest.items(), state.top + MAX_FELLOW_MISSES):
        if state.embedder.likeness(similarity) < FELLOW_COPY_LIKENESS or misses == MAX_FELLOW_MISSES:
            return
        if (candidate := state.candidate(image_id)) and candidate.verification is None:
            candidate.examine(state.query)
            if not candidate.verified and best.verification and not best.verification.registration.is_distinctive:
                candidate.place(state.query, own_frame(state.query))
            misses += not candidate.verified

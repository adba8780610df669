"""The keypoint route of a search: votes, a fit for each image voted for, and the check of its pixels."""

from siamese_surf.alignment.evidence import examine
from siamese_surf.alignment.view import View
from siamese_surf.index.inquiry import Inquiry
from siamese_surf.index.query import other_views

# Chance gives an image about 0.2.
MIN_VOTES = 0.2
MIN_VOTES_ONCE_DECIDED = 0.5
MAX_MISSES = 4


def follow_votes(inquiry: Inquiry) -> None:
    _follow(inquiry, inquiry.query, MIN_VOTES)


def try_other_views(inquiry: Inquiry) -> None:
    if inquiry.copies:
        return
    for view in other_views(inquiry.query, inquiry.store.detector):
        _follow(inquiry, view, MIN_VOTES_ONCE_DECIDED)
        if inquiry.copies:
            return


def _follow(inquiry: Inquiry, view: View, min_votes: float) -> None:
    misses = 0
    for candidate in inquiry.keypoints.candidates(view.features, inquiry.top + MAX_MISSES):
        if misses == MAX_MISSES or candidate.votes < (MIN_VOTES_ONCE_DECIDED if inquiry.copies else min_votes):
            return
        if lead := inquiry.lead(candidate.id):
            lead.consider(examine(lead.view, view))
            misses += not lead.verified

"""The keypoint route of a search: votes, a fit for each image voted for, and the check of its pixels."""

from siamese_surf.alignment.view import View
from siamese_surf.index.inquiry import Inquiry
from siamese_surf.index.query import other_views

# Chance gives an image about 0.2.
MIN_VOTES = 0.2
MIN_VOTES_ONCE_DECIDED = 0.5
MAX_MISSES = 4
LAST_EFFORT = 3


def follow_votes(inquiry: Inquiry) -> None:
    _follow(inquiry, inquiry.query, MIN_VOTES)


def try_other_views(inquiry: Inquiry) -> None:
    """And last, the query itself again with more effort."""
    if inquiry.copies:
        return
    for view in other_views(inquiry.query, inquiry.store.detector):
        _follow(inquiry, view, MIN_VOTES_ONCE_DECIDED)
        if inquiry.copies:
            return
    if not any(lead.shares_content for lead in inquiry.leads.values()):
        _follow(inquiry, inquiry.query, 0, LAST_EFFORT)


def _follow(inquiry: Inquiry, view: View, min_votes: float, effort: int = 1) -> None:
    misses_left = effort * MAX_MISSES
    for candidate in inquiry.keypoints.candidates([view.features], inquiry.top + misses_left, effort)[0]:
        if not misses_left or candidate.votes < (MIN_VOTES_ONCE_DECIDED if inquiry.copies else min_votes):
            return
        if lead := inquiry.lead(candidate.id):
            lead.examine(view)
            misses_left -= not lead.verified

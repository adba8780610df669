"""The embedding route of a search: the network proposes images, and correction and the pixels decide among them."""

from itertools import islice

import numpy as np

from siamese_surf.alignment.correction import corrected_pair
from siamese_surf.alignment.evidence import examine_frame
from siamese_surf.alignment.frames import Frame, own_frame
from siamese_surf.alignment.insets import inset_frame
from siamese_surf.alignment.palette import palette, palette_likeness
from siamese_surf.alignment.view import View
from siamese_surf.index.inquiry import Inquiry, Lead
from siamese_surf.inference import Embedder
from siamese_surf.parallel import map_in_order

NEIGHBOURS = 50
FITTED_NEIGHBOURS = 3
PLACED_NEIGHBOURS = 10
# Embedding and colours together, each from 0 to 1. Below this, placing hardly ever succeeds.
MIN_PLACED_LOOKS = 1.0
FELLOW_COPY_SIMILARITY = 0.8
MAX_FELLOW_MISSES = 2
# Most rectangles in a photo are windows and walls, whose look-alikes are not the photo's.
INSET_WEIGHT = 0.85


def follow_embedding(inquiry: Inquiry) -> None:
    """With a copy found, its stored embedding is the query's after a perfect correction, and costs nothing."""
    if not inquiry.copies:
        turns = _follow_frame(inquiry, own_frame(inquiry.query), quarter_turns=4)
        if inquiry.query.content.has_margins:
            # They may be the plain ground of a product or a digit, which straightening only distorts.
            turns = np.vstack([inquiry.embedder.embed([inquiry.query.picture.pixels]), turns])
        inquiry.centre_on(inquiry.vectors.right_way_up(turns))
    if inquiry.copies:
        _find_fellow_copies(inquiry)


def follow_inset(inquiry: Inquiry) -> None:
    """A pattern without keypoints may be only a part of the query, as a tile is on a table."""
    if any(lead.shares_content for lead in inquiry.leads.values()):
        return
    if frame := inset_frame(inquiry.query):
        _follow_frame(inquiry, frame, quarter_turns=2, weight=INSET_WEIGHT)


def compare_corrected(inquiry: Inquiry) -> None:
    """Where keypoints align several images and none is a copy, the Siamese distance after correction orders them."""
    rivals = [lead for lead in inquiry.leads.values() if lead.shares_content]
    if len(rivals) > 1 and not inquiry.copies:
        for lead in rivals:
            lead.likeness = corrected_likeness(lead, inquiry.query, inquiry.embedder)


def _follow_frame(inquiry: Inquiry, frame: Frame, quarter_turns: int, weight: float = 1.0) -> np.ndarray:
    """Look into the frame's neighbours. Returns its (quarter_turns, D) embeddings."""
    vectors = inquiry.embedder.embed(frame.turns(quarter_turns))
    likenesses, colours = inquiry.vectors.nearest(vectors, NEIGHBOURS), palette(frame.pixels)
    leads = inquiry.leads_for(likenesses)
    coloured = map_in_order(lambda lead: palette_likeness(lead.picture.pixels, colours), leads)
    looks = {lead: (likenesses[lead.record.id], colour) for lead, colour in zip(leads, coloured, strict=True)}
    for lead, (likeness, colour) in looks.items():
        lead.likeness, lead.palette = max((weight * likeness, weight * colour), (lead.likeness, lead.palette), key=sum)
    for lead in leads[:FITTED_NEIGHBOURS]:
        if lead.evidence is None:
            lead.examine(inquiry.query)
    closest = sorted(leads, key=lambda lead: -sum(looks[lead]))[:PLACED_NEIGHBOURS]
    placed = [lead for lead in closest if not lead.verified and sum(looks[lead]) >= MIN_PLACED_LOOKS]
    list(map_in_order(lambda lead: lead.consider(examine_frame(lead.view, inquiry.query, frame)), placed))
    return vectors


def _find_fellow_copies(inquiry: Inquiry) -> None:
    """Each keypoint votes for only a few images, and a picture may have more copies than that."""
    best = max(inquiry.copies, key=lambda lead: lead.evidence.explained if lead.evidence else 0)
    vector = inquiry.vectors.vector(best.record.id)
    if vector is None:
        return
    inquiry.centre_on(vector)
    misses = 0
    for image_id, similarity in islice(inquiry.nearest.items(), inquiry.top + MAX_FELLOW_MISSES):
        if similarity < FELLOW_COPY_SIMILARITY or misses == MAX_FELLOW_MISSES:
            return
        if (lead := inquiry.lead(image_id)) and lead.evidence is None:
            lead.examine(inquiry.query)
            if not lead.verified and best.evidence and not best.evidence.is_distinctive:
                lead.consider(examine_frame(lead.view, inquiry.query, own_frame(inquiry.query)))
            misses += not lead.verified


def corrected_likeness(lead: Lead, query: View, embedder: Embedder) -> float:
    """The Siamese similarity of the part that both images show. With no trustworthy map, the pair passes unchanged."""
    aligned = lead.evidence and lead.evidence.is_aligned and corrected_pair(lead.view, query, lead.evidence.matrix)
    first, second = embedder.embed(aligned or [lead.picture.pixels, query.picture.pixels])
    return float(first @ second)

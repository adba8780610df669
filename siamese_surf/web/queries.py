"""Search with a whole picture or a box on it, and say where each result lies."""

import base64
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from siamese_surf.alignment.transform import Transform, resizing, shifting, size_of
from siamese_surf.errors import SiameseSurfError
from siamese_surf.images import Picture, encode_jpeg, shrink
from siamese_surf.images.picture import Size
from siamese_surf.reports import wording
from siamese_surf.reports.regions import shared_region
from siamese_surf.search.results import Results
from siamese_surf.verification.results import Match
from siamese_surf.web.images_api import LARGEST_DECODED_SIDE, PREVIEW_QUALITY, PREVIEW_SIDE
from siamese_surf.web.site import Json, Site, readable

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture's width and height."""

WHOLE: Box = (0, 0, 1, 1)


def search(site: Site, load: Callable[[int], Picture], box: Box, top: int, itself: int | None = None) -> Json:
    """`load` gives the query with its longest side at most so long. `itself` is its id, if it is in the index."""
    left, upper, right, lower = box
    if left >= right or upper >= lower:
        raise SiameseSurfError("the box is empty: left must be less than right, and top less than bottom")
    # A small box on a large scan needs the scan's own detail.
    whole = load(round(min(LARGEST_DECODED_SIDE, PREVIEW_SIDE / max(right - left, lower - upper))))
    part, to_whole = _cut(whole, box)
    matches = site.index.search(part, top)
    preview = base64.b64encode(encode_jpeg(shrink(whole.pixels, PREVIEW_SIDE), PREVIEW_QUALITY)).decode()
    embedding = _embedding(site, part, matches if box == WHOLE else [])
    others = Results((match for match in matches if match.id != itself), more_copies=matches.more_copies)
    return {
        "verdict": wording.verdict(others, advice=""),
        "query": {"size": whole.size, "preview": f"data:image/jpeg;base64,{preview}", "embedding": embedding.tolist()},
        "results": [describe_match(match, part.size, to_whole) for match in matches],
    }


def describe_match(match: Match, query_size: Size, to_whole: np.ndarray | None = None) -> Json:
    """As `search --json` has it, with the id, and the `outline` in the found image of what the query shows."""
    outline = None
    if match.transform:
        outline = shared_region(match.transform, match.size, query_size)[0].round(1).tolist()
        if to_whole is not None:
            match = replace(match, transform=_followed_by(match.transform, to_whole))
    return match.as_dict() | {
        "id": match.id,
        "name": readable(wording.image_name(match.path.name, match.page)),
        "path": readable(match.path),
        "size": match.size,
        "outline": outline,
        "kind": wording.kind(match),
        "placement": wording.placement(match),
    }


def _embedding(site: Site, query: Picture, matches: list[Match]) -> np.ndarray:
    """Where feedback starts. A verified copy's embedding is the query's own, free of turns and stamps."""
    searcher = site.index.searcher
    stored = searcher.vectors.vector(matches[0].id) if matches and matches[0].verified else None
    return searcher.embedder.embed([query.pixels])[0] if stored is None else stored


def _followed_by(transform: Transform, shift: np.ndarray) -> Transform:
    matrix = shift @ transform.matrix
    return replace(transform, matrix=matrix / matrix[2, 2])


def _cut(whole: Picture, box: Box) -> tuple[Picture, np.ndarray]:
    """The part in the box, and the (3, 3) map from its full-size pixels to the whole picture's."""
    decoded = size_of(whole.pixels)
    left, upper = np.floor(np.multiply(box[:2], decoded)).astype(int)
    right, lower = np.ceil(np.multiply(box[2:], decoded)).astype(int)
    pixels = np.ascontiguousarray(whole.pixels[upper:lower, left:right])
    width, height = np.rint(np.multiply(size_of(pixels), whole.size) / decoded).astype(int).tolist()
    to_whole = resizing(decoded, whole.size) @ shifting(left, upper) @ resizing((width, height), size_of(pixels))
    return Picture(pixels, (width, height)), to_whole

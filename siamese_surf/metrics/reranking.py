"""The second ranking: the best candidates are scored again after the query is warped onto each of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from siamese_surf.alignment.correction import View, correct, prepare
from siamese_surf.metrics.measures import MEASURES, Ranking
from siamese_surf.metrics.ranking import Relevance, for_each_query

Pixels = Callable[[int], np.ndarray]
Embed = Callable[[list[np.ndarray]], np.ndarray]

SHORTLIST = 10
VIEW_CACHE_BYTES = 512 * 2**20
# A rough allowance for a view's keypoints and descriptors.
FEATURE_BYTES = 64 * 2**10

_OUTCOME = np.dtype([("plain", MEASURES), ("corrected", MEASURES), ("tried", np.int64), ("fitted", np.int64)])


@dataclass(frozen=True)
class Rankings:
    """By embeddings alone and after correction, with the share of shortlisted pairs that had a trustworthy fit."""

    plain: Ranking
    corrected: Ranking
    corrected_share: float


def rank_with_correction(
    queries: np.ndarray,
    gallery: np.ndarray,
    relevance: Relevance,
    query_pixels: Pixels,
    gallery_pixels: Pixels,
    embed: Embed,
    shortlist: int = SHORTLIST,
) -> Rankings:
    """Both rankings in one pass, from unit vectors (Q, D) and (G, D).

    A pair with a fit takes the better of its two similarities, before and after the warp; any other passes unchanged.
    The callables run on several threads. `embed` turns a list of images into unit vectors (N, D).
    """
    gallery_view = _ViewCache(gallery_pixels)

    def rank_twice(query: int, scores: np.ndarray) -> tuple:
        order = relevance.order(query, scores)
        plain = relevance.measure(query, order)
        candidates = order[:shortlist]
        view = prepare(query_pixels(query))
        warps = {found: warp for found in candidates if (warp := correct(gallery_view(int(found)), view)) is not None}
        if not warps:
            return plain, plain, len(candidates), 0
        fitted = list(warps)
        similarities = (embed(list(warps.values())) * gallery[fitted]).sum(axis=1)
        scores[fitted] = np.maximum(scores[fitted], similarities)
        return plain, relevance.measure(query, relevance.order(query, scores)), len(candidates), len(fitted)

    outcomes = np.fromiter(for_each_query(rank_twice, lambda rows: queries[rows] @ gallery.T, relevance), _OUTCOME)
    share = outcomes["fitted"].sum() / max(outcomes["tried"].sum(), 1)
    return Rankings(Ranking(outcomes["plain"]), Ranking(outcomes["corrected"]), float(share))


class _ViewCache:
    """Keeps the features of gallery images until a budget is spent, and makes later ones anew each time."""

    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels
        self._views: dict[int, View] = {}
        self._spent = 0

    def __call__(self, position: int) -> View:
        if position in self._views:
            return self._views[position]
        pixels = self._pixels(position)
        view = prepare(pixels)
        if self._spent < VIEW_CACHE_BYTES:
            self._views[position] = view
            self._spent += pixels.nbytes + FEATURE_BYTES
        return view

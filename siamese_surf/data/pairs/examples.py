"""From a generated scene to labelled tiles. The pair is aligned as a search would align it, errors included."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.frames import own_frame
from siamese_surf.alignment.overlay import Overlay, refine_locally, refine_overlay
from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.pyramid import Pyramid
from siamese_surf.alignment.registration import register, register_frame
from siamese_surf.alignment.transform import local_zoom, project, shifting
from siamese_surf.data.pairs import overlays
from siamese_surf.data.pairs.canvas import Canvas, Photos, Scene, blend, log_uniform, pick, random_box
from siamese_surf.data.pairs.capture import Capture, edited, photographed, resaved
from siamese_surf.data.pairs.documents import document
from siamese_surf.data.pairs.graphics import graphic
from siamese_surf.data.pairs.patterns import pattern
from siamese_surf.data.pairs.photos import photo
from siamese_surf.features import default_detector
from siamese_surf.features.packing import unpack_features
from siamese_surf.images import Picture, alterations, decode_jpeg, load_image
from siamese_surf.images.picture import WHITE
from siamese_surf.inference.pair_format import AGREES, CELL_SIDE, CELLS, COVERED, PRINT_SIZES, REPLACED, SIDE
from siamese_surf.search.query import describe_query
from siamese_surf.store.description import describe
from siamese_surf.verification.tiles import Tile, Window, common_resolution, cut_tile, whole_tile

UNKNOWN = -1
"""The label of what the pixels cannot decide. It costs nothing either way."""

SCENES = {photo: 52, document: 16, pattern: 24, graphic: 16}
ADDED = {overlays.inset: 7, overlays.logo: 13, overlays.caption: 2, overlays.watermark: 2, overlays.border: 1}
STAMPS = {overlays.rubber_stamp: 3, overlays.logo: 3, overlays.watermark: 1}
# On a chart or a drawing, one more line is other content. On a page of print it is a pen's mark.
OVERLAYS = {photo: ADDED, pattern: ADDED, graphic: STAMPS, document: {**STAMPS, overlays.scribble: 2}}
# Saved again, edited, photographed.
CAPTURE_SHARES = {photo: [1.5, 5, 3.5], pattern: [2.5, 5.5, 2], document: [2.0, 3, 5], graphic: [5.0, 3, 2]}
IN_FRONT = {overlays.glare: 7, overlays.hand: 4, overlays.logo: 1}
FINE_TILES = 3
# In grey levels: a difference below the first is none, and one above the second can be seen.
FAINT, VISIBLE = 4, 17
CLEAR_DIFFERENCE = 45
# A map that is off by more than this, in pixels of a tile, has found another place or another repeat.
MAX_MAP_ERROR = 5
MAX_COVERED = 0.62
# One picture lies in the other if the overlap is most of either; they are the same view if it is nearly all of both.
PARTLY, MOSTLY, WHOLLY = 0.6, 0.75, 0.85


class Example(NamedTuple):
    tile: np.ndarray
    context: np.ndarray
    cells: np.ndarray
    """int8 (3, CELLS, CELLS): each cell's state, and whether it holds fine and illegible print."""
    verdict: int
    """Whether to verify the pair. It is known only for a tile that shows the whole overlap."""


def generate_examples(photos: Photos, rng: Generator) -> list[Example]:
    """The whole tile of one pair, and finer tiles of its print. None at all if nothing aligns the pair."""
    pair = _make_pair(photos, rng)
    query = describe_query(pair.capture.pixels, default_detector())
    found = _as_indexed(pair.found, from_thumbnail=rng.random() < 0.7)
    registration = register(found, query)
    if not (registration and registration.is_distinctive):
        framed = register_frame(found, query, own_frame(query))
        registration = framed if not registration or framed.share > registration.share else registration
    overlay = registration.overlay or refine_overlay(found.content, query.content, pair.capture.matrix)
    if overlay is None:
        return []
    examples = [pair.label(whole_tile(found.content, query.content, overlay, registration.fit), overlay)]
    if pair.scene.original.font_sizes.any() and pair.is_aligned_by(overlay.matrix, Window.around(overlay.overlap)):
        tiles = _fine_tiles(pair, found.content_at(1), query.content_at(np.inf), overlay, rng)
        examples += [pair.label(tile, None) for tile in tiles]
    return examples


@dataclass(eq=False)
class _Pair:
    scene: Scene
    found: np.ndarray
    capture: Capture
    opacity: np.ndarray
    """float32 (H, W): of all that lies over either image."""

    @cached_property
    def _layers(self) -> list[Pyramid]:
        opacity = np.dstack([(WHITE * self.opacity).astype(np.uint8)] * 3)
        return [Pyramid(load_image(one)) for one in (self.scene.original.pixels, self.scene.other.pixels, opacity)]

    def is_aligned_by(self, matrix: np.ndarray, window: Window) -> bool:
        inner = (window.outline + window.outline.mean(0)) / 2
        error = project(np.linalg.solve(self.capture.matrix, matrix), inner) - inner
        return bool(np.abs(error / window.extent * SIDE).max() < MAX_MAP_ERROR)

    def label(self, tile: Tile, overlay: Overlay | None) -> Example:
        """With the `overlay`, the tile shows all of it and gets a verdict."""
        is_aligned = self.is_aligned_by(tile.matrix, tile.window)
        slip = np.eye(3) if is_aligned else np.linalg.solve(self.capture.matrix, tile.matrix)
        opacity = tile.window.sample(self._layers[2], slip, tile.resolution)[..., 0] / np.float32(WHITE)
        is_inside = _cell_means(tile.pixels[..., -1].astype(np.float32)) > 0.5
        difference = self._difference(tile, slip, opacity) * is_inside
        cover, states = _cell_means(opacity), np.full((CELLS, CELLS), UNKNOWN, np.int8)
        states[(difference < FAINT) & (cover < 0.03 + 0.3 * _cell_minima(opacity).clip(0, 0.5))] = AGREES
        states[(cover > 0.3) | (_cell_maxima(opacity) - _cell_minima(opacity) > 0.35) & (cover > 0.08)] = COVERED
        states[difference > VISIBLE] = REPLACED
        if self.scene.always_differs:
            states[states == AGREES] = UNKNOWN
        cells = np.stack([states, *self._print_labels(tile.window)])
        cells[:, ~is_inside] = UNKNOWN
        verdict = UNKNOWN if overlay is None else self._verdict(overlay, difference, cover[is_inside])
        return Example(tile.pixels, tile.context, cells, verdict)

    def _difference(self, tile: Tile, slip: np.ndarray, opacity: np.ndarray) -> np.ndarray:
        """(CELLS, CELLS): how far the clean pictures differ, as far as the query's blur and noise let that show."""
        window, capture = tile.window, self.capture
        first = window.sample(self._layers[0], np.eye(3), tile.resolution).astype(np.float32)
        second = window.sample(self._layers[1], slip, tile.resolution)
        tile_pixels = SIDE / np.sqrt(window.extent.prod()) / local_zoom(tile.matrix, window.outline)
        blurred = cv2.GaussianBlur(first - second, (0, 0), float(np.hypot(0.7, capture.blur * tile_pixels)))
        visibility = capture.contrast**0.5 / (1 + capture.noise * min(tile_pixels, 1) / 25)
        return _cell_maxima(np.abs(blurred).mean(2) * (1 - opacity) * tile.pixels[..., -1]) * visibility

    def _print_labels(self, window: Window) -> list[np.ndarray]:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        sizes = cv2.warpPerspective(
            self.scene.original.font_sizes, window.from_grid(SIDE, SIDE), (SIDE, SIDE), flags=flags
        )
        sizes = sizes * np.float32(SIDE / window.extent.max())
        shares = (_cell_means(((sizes > 0) & (sizes < limit)).astype(np.float32)) for limit in PRINT_SIZES)
        return [np.where(share > 0.2, 1, np.where(share > 0, UNKNOWN, 0)).astype(np.int8) for share in shares]

    def _verdict(self, overlay: Overlay, difference: np.ndarray, cover: np.ndarray) -> int:
        least, most = sorted((overlay.found_cover, overlay.query_cover))
        if self.scene.always_differs or most < PARTLY or (difference - VISIBLE).clip(0).sum() > CLEAR_DIFFERENCE:
            return 0
        if self.scene.is_plain and (least < MOSTLY or self.capture.recoloured):
            return 0
        is_doubtful = difference.max() > FAINT or most < MOSTLY or not cover.size or cover.mean() > MAX_COVERED
        return UNKNOWN if is_doubtful or (self.scene.is_plain and least < WHOLLY) else 1


def _make_pair(photos: Photos, rng: Generator) -> _Pair:
    generate = pick(rng, list(SCENES), list(SCENES.values()))
    scene = generate(photos, rng.random() < 0.52, rng)
    take = pick(rng, [resaved, edited, photographed], CAPTURE_SHARES[generate])
    images, opacity = [scene.original.pixels, scene.other.pixels], np.zeros(scene.original.size[::-1], np.float32)
    kinds = IN_FRONT if take is photographed else OVERLAYS[generate]
    count = pick(rng, [0, 1, 2, 3], [3, 4, 2, 1] if take is photographed else [3.5, 5.5, 1, 0])
    count *= scene.other is scene.original or rng.random() < 0.6
    side = int(take is photographed or rng.random() < 0.85)
    for _ in range(count):
        colours, added = pick(rng, list(kinds), list(kinds.values()))(scene.original.size, photos, rng)
        if kinds is ADDED and added.any() and rng.random() < 0.35:  # A stamp may happen to match its surroundings.
            under, over = (np.array(cv2.mean(one, (added > 0).view(np.uint8))) for one in (images[side], colours))
            colours = cv2.add(colours, rng.uniform(0.5, 1) * (under - over))
        images[side], opacity = blend(images[side], colours, added), opacity + (1 - opacity) * added
    if generate is photo and take is resaved and rng.random() < 0.25:  # Night and fog.
        gain = log_uniform(rng, 0.06, 0.4)
        offset = rng.random() * (1 - gain) * WHITE
        images = [cv2.convertScaleAbs(pixels, alpha=gain, beta=offset) for pixels in images]
    capture = take(images[1], photos, rng)
    found = alterations.compress(images[0], int(rng.integers(60, 96))) if rng.random() < 0.3 else images[0]
    if rng.random() < 0.1:  # The indexed image is the cropped one, or both are.
        rows, columns = place = random_box(scene.original.size, rng.uniform(0.3, 0.9), rng)
        original, other = (Canvas(one.pixels[place], one.font_sizes[place]) for one in (scene.original, scene.other))
        scene, found, opacity = (
            Scene(original, other, scene.is_plain, scene.always_differs),
            found[place],
            opacity[place],
        )
        capture.matrix = capture.matrix @ shifting(columns.start, rows.start)
    return _Pair(scene, found, capture, opacity)


def _as_indexed(pixels: np.ndarray, from_thumbnail: bool) -> DescribedImage:
    picture, detector = load_image(pixels), default_detector()
    stored = describe(picture, detector)
    shown = Picture(decode_jpeg(stored.thumbnail), picture.size) if from_thumbnail else picture
    return DescribedImage(shown, unpack_features(stored.keypoints, picture.size, detector), lambda side: picture)


def _fine_tiles(pair: _Pair, found: Pyramid, query: Pyramid, overlay: Overlay, rng: Generator) -> list[Tile]:
    """At print, and more often than by chance at print that was changed."""
    scene, finest = pair.scene, common_resolution(found, query, overlay)
    coarsest = 1.3 * SIDE / np.ptp(overlay.overlap, axis=0).max()
    has_print = scene.original.font_sizes[::4, ::4] > 0
    has_changed = cv2.absdiff(scene.original.pixels[::4, ::4, 1], scene.other.pixels[::4, ::4, 1]) > 3 * VISIBLE
    tiles = []
    for _ in range(FINE_TILES if has_print.mean() > 0.1 else 1):
        places = np.argwhere(has_changed if has_changed.any() and rng.random() < 0.7 else has_print)
        if finest < coarsest or not len(places):
            continue
        side = SIDE / pick(rng, [finest, log_uniform(rng, coarsest, finest)])
        window = Window(4 * places[rng.integers(len(places)), ::-1] - side * rng.beta(2, 2, 2), np.full(2, side))
        part = part_inside(overlay.overlap, np.eye(3), window.outline)
        if area(part) > 0.2 * side**2:
            matrix = refine_locally(found, query, overlay.matrix, part, SIDE / side)
            tiles.append(cut_tile(found, query, overlay, window, matrix))
    return tiles


def _cell_means(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, (CELLS, CELLS), interpolation=cv2.INTER_AREA)


def _cell_maxima(values: np.ndarray) -> np.ndarray:
    return cv2.dilate(values, np.ones((CELL_SIDE, CELL_SIDE), np.uint8), anchor=(0, 0))[::CELL_SIDE, ::CELL_SIDE]


def _cell_minima(values: np.ndarray) -> np.ndarray:
    return -_cell_maxima(-values)

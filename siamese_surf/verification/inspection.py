"""The pair network's look at an aligned pair: first all of it, then its print at ever finer scales."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
import numpy as np

from siamese_surf.alignment.described import DescribedImage
from siamese_surf.alignment.overlay import Overlay, refine_locally
from siamese_surf.alignment.polygons import area, part_inside
from siamese_surf.alignment.pyramid import Pyramid
from siamese_surf.alignment.transform import local_zoom, project
from siamese_surf.inference.pair_format import (
    AGREES,
    CELL_SIDE,
    CELLS,
    COVERED,
    FINE_PRINT,
    ILLEGIBLE_PRINT,
    MAP_LAYERS,
    REPLACED,
    SIDE,
)
from siamese_surf.inference.verifier import current_verifier
from siamese_surf.support.parallel import map_in_order
from siamese_surf.verification.results import Box
from siamese_surf.verification.tiles import Tile, Window, common_resolution, cut_tile

VERIFIED_CONFIDENCE = 0.75
REFUTING_CELL = 0.9
LIKELY = 0.5
LEVEL_ZOOM = 2.4
# Pixels that are less than this much finer show nothing new.
MIN_ZOOM = 1.25
MAX_ILLEGIBLE_SHARE = 0.03
# A sliver along the overlap's edge cannot be aligned by itself.
MIN_TILE_CELLS = 30
# Tiles overlap, so that no cell is judged at a tile's edge.
INNER_CELLS = CELLS - 2
INNER = np.s_[..., 1:-1, 1:-1]


@dataclass(frozen=True)
class Inspection:
    confidence: float
    """That the two are one picture."""
    agreeing: float
    """The share of the overlap in which they agree."""
    changes: list[Box]


@dataclass(frozen=True, eq=False)
class _Level:
    """The network's map of the overlap at one scale. Cells that were not looked at are 0 in every layer."""

    window: Window
    resolution: float
    cells: np.ndarray
    """(MAP_LAYERS, rows, columns)."""
    matrices: np.ndarray
    """(rows, columns, 3, 3): the map to the query under which each cell was judged."""

    def unread(self, layer: int) -> np.ndarray:
        return (self.cells[layer] > LIKELY) & (self.cells[COVERED] < LIKELY)

    def share(self, cells: np.ndarray, overlay: Overlay) -> float:
        return float(cells.mean() * self.window.extent.prod() / area(overlay.overlap))


def inspect(found: DescribedImage, query: DescribedImage, tile: Tile, overlay: Overlay) -> Inspection:
    """`tile` shows the whole overlap."""
    cells, confidence = _judge(tile)
    # A long picture is squeezed into the tile, and its print with it.
    resolution = min(tile.resolution, SIDE / tile.window.extent.max())
    level = _Level(tile.window, resolution, cells, np.broadcast_to(tile.matrix, (CELLS, CELLS, 3, 3)))
    agreeing, changes = min(level.share(cells[AGREES], overlay), 1), _changes(level, found)
    while confidence >= VERIFIED_CONFIDENCE and (finer := _finer_level(found, query, overlay, level)):
        level, strongest = finer, float(finer.cells[REPLACED].max())
        changes += _changes(level, found)
        if strongest > REFUTING_CELL:
            confidence = 1 - strongest
    # Print that the image has, and that a small query or a missing file kept from being read, proves nothing.
    illegible = level.share(level.unread(ILLEGIBLE_PRINT), overlay)
    if illegible > MAX_ILLEGIBLE_SHARE and LEVEL_ZOOM * level.resolution < 1:
        confidence *= VERIFIED_CONFIDENCE * (1 - min(illegible, 1))
    return Inspection(confidence, agreeing, changes)


def _judge(tile: Tile) -> tuple[np.ndarray, float]:
    cells, confidence = current_verifier()(tile.pixels, tile.context)
    is_inside = tile.pixels[CELL_SIDE // 2 :: CELL_SIDE, CELL_SIDE // 2 :: CELL_SIDE, -1]
    return cells * is_inside, confidence


def _finer_level(found: DescribedImage, query: DescribedImage, overlay: Overlay, coarser: _Level) -> _Level | None:
    """Only the tiles that hold print too fine for the coarser level. None if there is none, or no finer pixel."""
    unread = coarser.unread(FINE_PRINT)
    if not unread.any():
        return None
    wanted = LEVEL_ZOOM * max(coarser.resolution, SIDE / LEVEL_ZOOM / math.sqrt(area(overlay.overlap)))
    reach = MIN_ZOOM * wanted
    pair = found.content_at(reach), query.content_at(reach / local_zoom(overlay.matrix, overlay.overlap))
    finest = common_resolution(*pair, overlay)
    if finest < MIN_ZOOM * coarser.resolution:
        return None
    resolution = finest if finest < reach else wanted
    step = CELL_SIDE / resolution
    bounds = Window.around(overlay.overlap)
    columns, rows = np.ceil(bounds.extent / step / INNER_CELLS).astype(int).tolist()
    grid = np.array([columns, rows]) * INNER_CELLS
    window = Window(bounds.corner - (grid * step - bounds.extent) / 2, grid * step)

    # Each cell inherits from the coarser one that it lies in.
    centres = project(window.from_grid(*grid), np.indices(grid[::-1])[::-1].transpose(1, 2, 0))
    places = np.rint(project(np.linalg.inv(coarser.window.from_grid(*unread.shape[::-1])), centres)).astype(int)
    parents = tuple(places.clip(0, np.array(unread.shape[::-1]) - 1).transpose(2, 0, 1)[::-1])
    near_print = cv2.dilate(unread.view(np.uint8), np.ones((3, 3), np.uint8)) & (coarser.cells[COVERED] < LIKELY)
    is_open, is_print = near_print[parents] > 0, unread[parents]
    level = _Level(window, resolution, np.zeros((MAP_LAYERS, *is_open.shape), np.float32), coarser.matrices[parents])
    corners = product(range(0, grid[1], INNER_CELLS), range(0, grid[0], INNER_CELLS))
    blocks = [np.s_[top : top + INNER_CELLS, left : left + INNER_CELLS] for top, left in corners]
    look = partial(_look_at, pair, overlay, level, is_open)
    list(map_in_order(look, [block for block in blocks if is_print[block].any()]))
    return level


def _look_at(
    pair: tuple[Pyramid, Pyramid], overlay: Overlay, level: _Level, is_open: np.ndarray, block: tuple[slice, slice]
) -> None:
    step = CELL_SIDE / level.resolution
    window = Window(
        level.window.corner + (np.array([block[1].start, block[0].start]) - 1) * step, np.full(2, CELLS * step)
    )
    part = part_inside(overlay.overlap, np.eye(3), window.outline)
    if area(part) < MIN_TILE_CELLS * step**2:
        return
    inherited = level.matrices[block][is_open[block]]
    matrix = refine_locally(*pair, inherited[len(inherited) // 2], part, level.resolution)
    cells, _ = _judge(cut_tile(*pair, overlay, window, matrix))
    level.cells[:, *block], level.matrices[block] = cells[INNER] * is_open[block], matrix


def _changes(level: _Level, found: DescribedImage) -> list[Box]:
    """A box around each patch of cells that are covered or replaced."""
    differs = level.cells[COVERED] + level.cells[REPLACED] > LIKELY
    patches = cv2.connectedComponentsWithStats(differs.view(np.uint8))[2][1:, :4]
    step = level.window.extent / differs.shape[::-1]
    ends = np.stack([patches[:, :2], patches[:, :2] + patches[:, 2:]], axis=1) * step + level.window.corner + 0.5
    return [tuple(box) for box in np.rint(ends.clip(0, found.picture.size)).astype(int).reshape(-1, 4).tolist()]

"""The pair network's maps of an aligned pair: of all of it, of its print at finer scales, and of single doubts."""

import math
from collections.abc import Iterator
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
    MAP_LAYERS,
    REPLACED,
    SIDE,
)
from siamese_surf.inference.verifier import current_verifier
from siamese_surf.support.parallel import map_in_order
from siamese_surf.verification.tiles import Tile, Window, common_resolution, cut_tile

LIKELY = 0.5
LEVEL_ZOOM = 2.4
# Pixels that are less than this much finer show nothing new.
MIN_ZOOM = 1.25
# A sliver along the overlap's edge cannot be aligned by itself.
MIN_TILE_CELLS = 30
# Tiles overlap, so that no cell is judged at a tile's edge.
INNER_CELLS = CELLS - 2
INNER = np.s_[..., 1:-1, 1:-1]
MIDDLE = np.s_[..., 6:-6, 6:-6]
DOUBTFUL_CELL = 0.02
DOUBT_CELLS = 5
MAX_DOUBTS = 4
MAGNIFICATION = 2
NOISE_QUANTILE = 0.99


@dataclass(frozen=True, eq=False)
class Level:
    """The network's map of the overlap at one scale. Cells that were not looked at are 0 in every layer."""

    window: Window
    resolution: float
    cells: np.ndarray
    """(MAP_LAYERS, rows, columns)."""
    matrices: np.ndarray
    """(rows, columns, 3, 3): the map to the query under which each cell was judged."""

    @property
    def strongest(self) -> float:
        return float(self.cells[REPLACED].max())

    @property
    def noise(self) -> float:
        """How strongly cells seem replaced all over, as they do under glare."""
        seen = self.cells[REPLACED][self.cells[AGREES] > 0]
        return float(np.quantile(seen, NOISE_QUANTILE)) if len(seen) else 0.0

    def unread(self, layer: int) -> np.ndarray:
        return (self.cells[layer] > LIKELY) & (self.cells[COVERED] < LIKELY)

    def share(self, cells: np.ndarray, overlay: Overlay) -> float:
        return float(cells.mean() * self.window.extent.prod() / area(overlay.overlap))


def first_level(tile: Tile) -> tuple[Level, float]:
    """From the tile of the whole overlap, with the confidence that the pair is one picture."""
    cells, confidence = _judge(tile)
    # A long picture is squeezed into the tile, and its print with it.
    resolution = min(tile.resolution, SIDE / tile.window.extent.max())
    return Level(tile.window, resolution, cells, np.broadcast_to(tile.matrix, (CELLS, CELLS, 3, 3))), confidence


def finer_level(found: DescribedImage, query: DescribedImage, overlay: Overlay, coarser: Level) -> Level | None:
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
    level = Level(window, resolution, np.zeros((MAP_LAYERS, *is_open.shape), np.float32), coarser.matrices[parents])
    corners = product(range(0, grid[1], INNER_CELLS), range(0, grid[0], INNER_CELLS))
    blocks = [np.s_[top : top + INNER_CELLS, left : left + INNER_CELLS] for top, left in corners]
    look = partial(_look_at, pair, overlay, level, is_open)
    list(map_in_order(look, [block for block in blocks if is_print[block].any()]))
    return level


def magnified_doubts(
    found: DescribedImage, query: DescribedImage, overlay: Overlay, levels: list[Level]
) -> Iterator[Level]:
    """The likeliest changes once more, enlarged: one stroke of a digit is too small a part of a cell to be sure of."""
    doubts = []
    for level in levels:
        replaced = level.cells[REPLACED] * (level is levels[-1] or ~level.unread(FINE_PRINT))
        is_peak = (replaced > DOUBTFUL_CELL) & (replaced == cv2.dilate(replaced, np.ones((DOUBT_CELLS,) * 2, np.uint8)))
        doubts += [(replaced[row, column], level, row, column) for row, column in np.argwhere(is_peak)]

    def magnify(level: Level, row: int, column: int) -> Level:
        resolution, matrix = MAGNIFICATION * level.resolution, level.matrices[row, column]
        centre = level.window.corner + (np.array([column, row]) + 0.5) * CELL_SIDE / level.resolution
        window = Window(centre - SIDE / resolution / 2, np.full(2, SIDE / resolution))
        pair = found.content_at(resolution), query.content_at(resolution / local_zoom(matrix, window.outline))
        cells = np.zeros((MAP_LAYERS, CELLS, CELLS), np.float32)
        cells[MIDDLE] = _judge(cut_tile(*pair, overlay, window, matrix))[0][MIDDLE]
        return Level(window, resolution, cells, np.broadcast_to(matrix, (CELLS, CELLS, 3, 3)))

    likeliest = sorted(doubts, key=lambda doubt: -doubt[0])[:MAX_DOUBTS]
    return (magnify(level, row, column) for _, level, row, column in likeliest)


def _look_at(
    pair: tuple[Pyramid, Pyramid], overlay: Overlay, level: Level, is_open: np.ndarray, block: tuple[slice, slice]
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


def _judge(tile: Tile) -> tuple[np.ndarray, float]:
    cells, confidence = current_verifier()(tile.pixels, tile.context)
    is_inside = tile.pixels[CELL_SIDE // 2 :: CELL_SIDE, CELL_SIDE // 2 :: CELL_SIDE, -1]
    return cells * is_inside, confidence

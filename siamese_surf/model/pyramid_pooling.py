"""Spatial pyramid pooling: a fixed number of bins from a feature map of any size."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class PyramidPooling(nn.Module):
    """Average over the bins of 1x1, 2x2, 4x4, ... grids, then weigh each channel's bins.

    A dense layer over all bins would be too large, so the scale-invariant layer is factored: the bin weights
    are here, and the projection of channels follows. They start as the plain average of the map.
    """

    def __init__(self, channels: int, levels: Sequence[int]) -> None:
        super().__init__()
        self.levels = tuple(levels)
        bins = sum(level**2 for level in self.levels)
        start = torch.zeros(channels, bins)
        start[:, : self.levels[0] ** 2] = 1 / self.levels[0] ** 2
        self.bin_weights = nn.Parameter(start)

    def forward(self, maps: Tensor) -> Tensor:
        """(B, C, H, W) -> (B, C)."""
        return (pool_pyramid(maps, self.levels) * self.bin_weights).sum(2)


def pool_pyramid(maps: Tensor, levels: Sequence[int]) -> Tensor:
    """(B, C, H, W) -> (B, C, bins), equal to adaptive average pooling at each level.

    The ONNX exporter freezes adaptive pooling's kernel at the traced size. Here the bins come from the runtime shape.
    """
    rows = torch.arange(maps.shape[2], device=maps.device)
    columns = torch.arange(maps.shape[3], device=maps.device)
    members = torch.cat(
        [
            (_members(rows, level)[:, None, :, None] * _members(columns, level)[None, :, None, :])
            .flatten(2)
            .flatten(0, 1)
            for level in levels
        ]
    )
    return maps.flatten(2) @ (members / members.sum(1, keepdim=True)).T.to(maps.dtype)


def _members(cells: Tensor, bins: int) -> Tensor:
    """(L,) cell numbers -> (bins, L), 1 where a cell overlaps one of `bins` equal parts of the axis."""
    length = cells[-1] + 1
    starts = torch.arange(bins, device=cells.device)[:, None] * length
    return (((cells + 1) * bins > starts) & (cells * bins < starts + length)).float()

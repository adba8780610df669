"""The pair network: one encoder for both images, a map of how they differ, and a verdict pooled from that map."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from siamese_surf.images.picture import WHITE
from siamese_surf.inference.pair_format import CONTEXT_LENGTH, MAP_LAYERS, STATES

PYRAMID_LEVELS = (1, 2, 4)
POOLED_CHANNELS = 12
PIXEL_STATISTICS = 8
DESCRIPTOR_LENGTH = 16
# Contrast is evened out over windows of 5x5 blocks of 4x4 pixels. Below the floor, it is taken for noise.
BLOCK, WINDOW = 4, 5
CONTRAST_FLOOR = 5 / WHITE


class PairOutputs(NamedTuple):
    distances: Tensor
    """(B, H / 4, W / 4), from 0 to 2: between the two branches' descriptors."""
    maps: Tensor
    """(B, MAP_LAYERS, H / 8, W / 8) logits."""
    verdicts: Tensor
    """(B,) logits."""


class PairNetwork(nn.Module):
    """Fully convolutional up to the pyramid pooling, so any tile whose sides divide by 32 passes."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(_layer(8, 32, 6, BLOCK), _layer(32, 32))
        self.descriptor = nn.Conv2d(32, DESCRIPTOR_LENGTH, 1)
        self.comparison = _layer(3 * 32 + DESCRIPTOR_LENGTH + PIXEL_STATISTICS, 48, 1)
        self.to_cells = nn.Sequential(_layer(48, 48, stride=2), _Residual(48), _Residual(48))
        self.to_regions = nn.Sequential(_layer(48, 64, stride=2), _Residual(64), _Residual(64), _Residual(64))
        self.to_whole = nn.Sequential(_layer(64, 64, stride=2), _Residual(64), _Residual(64))
        self.from_context = nn.Linear(2 * 64 + CONTEXT_LENGTH, 64)
        self.from_whole = nn.Sequential(_Residual(64), _Residual(64), _layer(64, 48, 1))
        self.from_regions = _layer(48, 32)
        self.map = nn.Conv2d(32, MAP_LAYERS + POOLED_CHANNELS - STATES, 1)
        bins = sum(level**2 for level in PYRAMID_LEVELS)
        self.verdict = nn.Sequential(
            nn.Linear(2 * bins * POOLED_CHANNELS + CONTEXT_LENGTH, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def forward(self, tiles: Tensor, context: Tensor) -> PairOutputs:
        """uint8 (B, H, W, 7) and float (B, CONTEXT_LENGTH), as `verification.tiles.Tile` holds them."""
        planes = tiles.permute(0, 3, 1, 2).contiguous().float()
        inside = planes[:, 6:]
        images = _normalised(torch.cat([planes[:, :3], planes[:, 3:6]]) / WHITE, torch.cat([inside, inside]))
        features = self.encoder(_channels_last(images))
        found, query = features.chunk(2)
        descriptors = self.descriptor(features).float()
        first, second = (descriptors * (descriptors.square().sum(1, True) + 1e-8).rsqrt()).chunk(2)
        gaps = (first - second).abs()
        compared = [found, query, (found - query).abs(), gaps, _channels_last(_pixel_statistics(*images.chunk(2)))]
        cells = self.to_cells(self.comparison(torch.cat([one.to(found.dtype) for one in compared], 1)))
        regions = self.to_regions(cells)
        whole = self.to_whole(regions)
        # Whether a patch lies over the picture or replaces it depends on how much else agrees.
        overview = self.from_context(torch.cat([whole.mean((2, 3)), whole.amax((2, 3)), context], 1))
        regions = self.from_whole(regions + _doubled(whole) + overview[..., None, None])
        layers = self.map(self.from_regions(cells + _doubled(regions))).float()
        pooled = torch.cat([layers[:, :STATES].softmax(1), layers[:, MAP_LAYERS:].relu()], 1)
        verdicts = self.verdict(torch.cat([_pyramid(pooled), context], 1))[:, 0].float()
        return PairOutputs((gaps.square().sum(1) + 1e-8).sqrt(), layers[:, :MAP_LAYERS], verdicts)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layer = _layer(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layer(maps)


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _normalised(images: Tensor, inside: Tensor) -> Tensor:
    """(B, 3, H, W) -> (B, 8, H, W): the colours as they are and standardised, the local contrast, and the mask."""
    count = inside.mean((2, 3), keepdim=True) + 1e-4
    colours = (images - 0.5) * inside
    centred = colours - colours.mean((2, 3), keepdim=True) / count * inside
    spread = (centred.square().mean((1, 2, 3), keepdim=True) / count + CONTRAST_FLOOR**2).sqrt()
    grey = centred.mean(1, keepdim=True)
    blocks = functional.avg_pool2d(torch.cat([inside, grey, grey.square()], 1), BLOCK)
    share, total, squares = functional.avg_pool2d(blocks, WINDOW, 1, WINDOW // 2).chunk(3, 1)
    mean = total / (share + 1e-4)
    gain = ((squares / (share + 1e-4) - mean.square()).relu() + CONTRAST_FLOOR**2).rsqrt()
    mean, gain = functional.interpolate(torch.cat([mean, gain], 1), scale_factor=BLOCK, mode="bilinear").chunk(2, 1)
    return torch.cat([2 * colours, centred / spread, (grey - mean) * gain * inside, inside], 1)


def _pixel_statistics(found: Tensor, query: Tensor) -> Tensor:
    """(B, PIXEL_STATISTICS, H / 4, W / 4): plain differences and correlations, which would take long to learn."""
    first, second = found[:, 6:7], query[:, 6:7]
    moments = functional.avg_pool2d(torch.cat([first * second, first.square(), second.square()], 1), BLOCK)
    nearby = functional.avg_pool2d(moments, 3, 1, 1)
    correlations = [part[:, :1] / (part[:, 1:].prod(1, True) + 0.01).sqrt() for part in (moments, nearby)]
    colours = functional.avg_pool2d(found[:, 3:6] - query[:, 3:6], BLOCK).abs()
    largest = functional.max_pool2d((first - second).abs(), BLOCK)
    return torch.cat([*correlations, moments[:, 1:].sqrt(), colours, largest], 1)


def _channels_last(maps: Tensor) -> Tensor:
    return maps.contiguous(memory_format=torch.channels_last)


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2)


def _pyramid(maps: Tensor) -> Tensor:
    """(B, C, H, W) -> (B, 2 * bins * C): each bin's mean, and its maximum, which one changed digit decides.

    A level's bins are sorted, because a change counts the same wherever it lies.
    """
    bins = [(maps.shape[2] // level, maps.shape[3] // level) for level in PYRAMID_LEVELS]
    pools = functional.avg_pool2d, functional.max_pool2d
    return torch.cat([pool(maps, size).flatten(2).sort(2).values.flatten(1) for size in bins for pool in pools], 1)

"""Normalise the position and size of a digit or sign from its image moments."""

import torch
from torch import Tensor
from torch.nn import functional

NORMALISED_SIDE = 28
# Half the output's width, in radii of gyration of the ink. A turned digit still fits.
HALF_WIDTH_IN_RADII = 2.0
LEAST_MASS = 1e-6


def normalise_moments(images: Tensor) -> Tensor:
    """(B, C, H, W), light on black -> (B, C, 28, 28), with the ink centred and of one size.

    The centroid and the radius of gyration do not depend on how the ink is turned.
    """
    ink = images.mean(1)
    mass = ink.sum((1, 2)).clamp_min(LEAST_MASS)[:, None]
    x_centre, x_variance = _centre_and_variance(ink.sum(1) / mass)
    y_centre, y_variance = _centre_and_variance(ink.sum(2) / mass)
    steps = (2 * torch.arange(NORMALISED_SIDE, device=images.device) + 1) / NORMALISED_SIDE - 1
    offsets = HALF_WIDTH_IN_RADII * (x_variance + y_variance).sqrt() * steps
    x = 2 * (x_centre + offsets) / images.shape[3] - 1
    y = 2 * (y_centre + offsets) / images.shape[2] - 1
    grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), dim=3)
    return functional.grid_sample(images, grid, align_corners=False)


def _centre_and_variance(shares: Tensor) -> tuple[Tensor, Tensor]:
    """(B, L) shares of the ink along one axis -> (B, 1) twice, in pixels from the image's edge."""
    positions = torch.arange(shares.shape[1], device=shares.device) + 0.5
    centre = (shares * positions).sum(1, keepdim=True)
    return centre, (shares * (positions - centre) ** 2).sum(1, keepdim=True)

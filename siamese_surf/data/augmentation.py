"""Random changes to a training batch, made by kornia on the batch's device."""

from dataclasses import dataclass

import torch
from kornia import augmentation
from torch import Tensor, nn

from siamese_surf.errors import SiameseSurfError

GREY_SHARE_OF_RECOLOURED = 0.2
COVERED_AREA = (0.02, 0.2)


@dataclass
class Augmentation:
    """How training images are varied.

    Args:
        unchanged_share: The share of images that pass as they are, like those of a gallery.
        degrees: The largest turn either way; 180 allows any.
        turned_share: The share of the other images that are turned.
        scale: The least and the greatest zoom. Zooming in crops.
        shift: The largest shift, as a share of the side.
        shear: The largest shear, in degrees.
        mirror: Whether half the images are mirrored.
        colour: The largest relative change of brightness and contrast. Above 0, some images also turn grey.
        covered_share: The share of images that have a part covered, as by a stamp.
    """

    unchanged_share: float = 0.2
    degrees: float = 180
    turned_share: float = 0.5
    scale: tuple[float, float] = (0.7, 1.4)
    shift: float = 0.1
    shear: float = 0
    mirror: bool = True
    colour: float = 0.2
    covered_share: float = 0.1


class Augment(nn.Module):
    def __init__(self, settings: Augmentation) -> None:
        super().__init__()
        for name in ("unchanged_share", "turned_share", "shift", "colour", "covered_share"):
            if not 0 <= getattr(settings, name) <= 1:
                raise SiameseSurfError(f"data.augmentation.{name} must be from 0 to 1")
        if not 0 < settings.scale[0] <= settings.scale[1] or min(settings.degrees, settings.shear) < 0:
            raise SiameseSurfError("data.augmentation needs a rising scale above 0, and no negative degrees or shear")
        self.unchanged_share, self.turned_share = settings.unchanged_share, settings.turned_share
        shift = (settings.shift, settings.shift)
        self.warp = augmentation.RandomAffine(settings.degrees, shift, settings.scale, settings.shear or None, p=1.0)
        self.others = nn.Sequential()
        if settings.mirror:
            self.others.append(augmentation.RandomHorizontalFlip())
        if settings.colour:
            self.others.append(augmentation.ColorJitter(settings.colour, settings.colour))
            self.others.append(augmentation.RandomGrayscale(p=GREY_SHARE_OF_RECOLOURED * settings.colour))
        if settings.covered_share:
            self.others.append(augmentation.RandomErasing(COVERED_AREA, p=settings.covered_share))

    def forward(self, images: Tensor) -> Tensor:
        """(B, C, H, W) from 0 to 1 -> the same. Bared corners are black for ink (C = 1), else black or white."""
        parameters = self.warp.forward_parameters(images.shape)
        parameters["angle"] *= torch.rand(len(images)) < self.turned_share
        fill = torch.randint(1 if images.shape[1] == 1 else 2, (len(images), 1, 1, 1)).to(images)
        with torch.autocast(images.device.type, enabled=False):
            altered = self.warp(self.others(images) - fill, params=parameters) + fill
        return torch.where((torch.rand(fill.shape) < self.unchanged_share).to(images.device), images, altered)

import pytest
import torch

from siamese_surf.data.augmentation import Augment, Augmentation
from siamese_surf.errors import SiameseSurfError

STILL = {
    "unchanged_share": 0,
    "degrees": 0,
    "scale": (1, 1),
    "shift": 0,
    "mirror": False,
    "colour": 0,
    "covered_share": 0,
}


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({}, 0),
        ({"degrees": 180, "turned_share": 0.3}, 0.3),
        ({"degrees": 180, "turned_share": 1, "unchanged_share": 0.25}, 0.75),
        ({"mirror": True}, 0.5),
        ({"covered_share": 0.2}, 0.2),
    ],
)
def test_the_stated_share_of_images_changes(settings, share):
    torch.manual_seed(0)
    images = torch.rand(600, 3, 16, 16)
    altered = Augment(Augmentation(**STILL | settings))(images)
    assert ((altered - images).abs().amax((1, 2, 3)) > 0.01).float().mean() == pytest.approx(share, abs=0.06)


def test_impossible_settings_are_refused():
    with pytest.raises(SiameseSurfError, match="turned_share must be from 0 to 1"):
        Augment(Augmentation(turned_share=50))

"""Never make this fixture again: it stands for the indexes that users have. A new format gets a new one beside it.

It holds two drawings and a broken file, indexed with a network that only averages the colours of four quarters.
"""

import shutil
from pathlib import Path

from siamese_surf.images import load_image
from siamese_surf.images.alterations import turn
from siamese_surf.index import Index
from tests.collection import make_photos


def test_an_index_of_format_1_opens_searches_and_grows(tmp_path):
    home = shutil.copytree(Path(__file__).parents[1] / "fixtures/index-format-1", tmp_path / "home")
    photo = home / "photos/001.jpg"
    with Index(home / "index") as index:
        info = index.info()
        assert (info.images, info.model, list(info.skipped)) == (2, "mean-colours", [home / "photos/broken.jpg"])
        best = index.search(turn(load_image(photo).pixels, 40))[0]
        assert (best.path, best.verified, round(best.transform.rotation)) == (photo, True, 40)
        make_photos(home / "photos", [2])
        update = index.add(home / "photos")
        assert (update.added, update.unchanged, update.images) == (1, 2, 3)

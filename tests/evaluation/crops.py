"""A small labelled folder: each class holds separate crops of one bundled photo."""

import numpy as np
from PIL import Image
from skimage import data

PHOTOS = {"astronaut": data.astronaut, "cat": data.chelsea, "gravel": data.gravel}
SIDE = 100


def write_crops(folder, per_class=8):
    for name, load in PHOTOS.items():
        photo = load()
        (folder / name).mkdir(parents=True)
        for number in range(per_class):
            top, left = SIDE * np.array(divmod(number, 4))
            Image.fromarray(photo[top : top + SIDE, left : left + SIDE]).save(folder / name / f"{name}{number}.png")
    return folder

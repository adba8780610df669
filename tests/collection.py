"""Small collections of distinct pictures, and the command line in a process of its own."""

import os
import subprocess
import sys

import cv2
import numpy as np
from PIL import Image

COMMAND = [sys.executable, "-m", "siamese_surf"]
QUICK_MODEL = "mnist"
"""Needs no download, and storage does not care what the embeddings mean."""


def drawing(seed, size=(240, 180)):
    """Overlapping shapes, with plenty of keypoints."""
    rng = np.random.default_rng(seed)
    pixels = np.full((size[1], size[0], 3), rng.integers(0, 256, 3), np.uint8)
    for _ in range(90):
        corners = rng.integers(0, size) + rng.integers(-22, 23, (3, 2))
        cv2.fillPoly(pixels, [corners.astype(np.int32)], rng.integers(0, 256, 3).tolist(), cv2.LINE_AA)
    return pixels


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def make_photos(folder, seeds, suffix=".jpg"):
    return [save(folder / f"{seed:03d}{suffix}", drawing(seed)) for seed in seeds]


def run_command(*words, environment=None, **options):
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (environment or {}), **options)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def contents(index):
    """All that an index holds, by file and page, for comparing two of them."""
    ids, embeddings = index.store.embeddings()
    records = index.store.records(ids)
    return {
        (record.path, record.page): (record.size, record.keypoints, record.thumbnail, embedding.tobytes())
        for record, embedding in zip(records, embeddings, strict=True)
    }

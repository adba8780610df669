"""Short names for a file's content, by which a checkpoint remembers the images that trained it."""

import hashlib
import os
from pathlib import Path

FINGERPRINT_LENGTH = 16
MNIST_TRAINING_SET = "mnist"


def fingerprint(path: str | os.PathLike[str]) -> str:
    """It survives renaming and moving, but not re-encoding."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:FINGERPRINT_LENGTH]

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The third-party image sets, which are not part of the project."""
    folder = os.environ.get("SIAMESE_SURF_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SIAMESE_SURF_DATA does not name the folder of image sets")
    return Path(folder).resolve()

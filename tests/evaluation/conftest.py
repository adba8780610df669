import pytest

from tests.evaluation.crops import write_crops


@pytest.fixture
def crops(tmp_path):
    return write_crops(tmp_path / "crops", per_class=4)

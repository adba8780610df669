import gzip

import numpy as np
import pytest

from siamese_surf.data import MnistData, mnist
from siamese_surf.errors import SiameseSurfError
from siamese_surf.model import SiameseSurf
from tests.data.sets import quiet_trainer


def test_the_protocol_on_the_real_digits(data_folder):
    digits = mnist.load_mnist(data_folder)
    assert (digits.train_labels[:4].tolist(), digits.test_labels[:4].tolist()) == ([5, 0, 4, 1], [7, 2, 1, 0])
    protocol = digits.protocol()
    assert np.array_equal(protocol.gallery, digits.test_images[:5000])
    assert np.array_equal(protocol.query_labels, digits.test_labels[5000:])
    assert {query.pixels.shape for query in protocol.queries} == {(64, 64)}


def test_the_shipped_model_on_the_first_part_of_the_protocol(data_folder):
    trainer = quiet_trainer(limit_test_batches=4)
    (figures,) = trainer.test(SiameseSurf("mnist", shortlist=0), MnistData(data_folder), verbose=False)
    assert figures["test_map"] > 0.96


def test_a_short_file_is_named(tmp_path):
    for name in mnist.FILES:
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(bytes(1000))[:-10])
    with pytest.raises(SiameseSurfError, match=r"train-images-idx3-ubyte\.gz is cut short"):
        mnist.load_mnist(tmp_path)


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr("torchvision.datasets.MNIST.mirrors", [])
    with pytest.raises(SiameseSurfError, match="cannot be downloaded"):
        mnist.load_mnist(tmp_path)

import pytest
import pytorch_lightning as pl

from siamese_surf.data import Augmentation, FolderData
from siamese_surf.data.fingerprints import fingerprint
from siamese_surf.errors import SiameseSurfError
from tests.collection import make_photos
from tests.data.sets import quiet_trainer, tiny_model, write_signs

GENTLE = Augmentation(degrees=10, scale=(0.9, 1.1), mirror=False, colour=0, covered_share=0)


def test_training_on_an_untidy_set_helps_on_images_it_never_saw(tmp_path, capsys):
    write_signs(tmp_path, {"A": 40, "O": 20, "X": 20, "T": 2, "L": 1})
    (tmp_path / "A/broken.png").write_bytes((tmp_path / "A/0.png").read_bytes()[:60])
    pl.seed_everything(0)
    model = tiny_model(normalise_moments=True, shortlist=0)
    data = FolderData(tmp_path, test_share=0.3, batch_size=20, augmentation=GENTLE)
    (before,) = quiet_trainer().test(model, data)
    quiet_trainer(max_epochs=12, check_val_every_n_epoch=12).fit(model, data)
    (after,) = quiet_trainer().test(model, data)
    assert after["test_map"] > max(0.95, before["test_map"])
    assert "broken.png" in capsys.readouterr().err
    sides = zip(data.images.paths, data.images.splits, strict=True)
    assert model.trained_on == {fingerprint(path) for path, split in sides if split != "test"}

    quiet_trainer().test(model, other := FolderData(tmp_path, val_share=0, test_share=1))
    assert len(other.held_out) == data.images.splits.count("test")


def test_without_labels_correction_finds_each_altered_copy(tmp_path):
    make_photos(tmp_path, range(12))
    pl.seed_everything(0)
    model = tiny_model(backbone="digits", side=32)
    data = FolderData(tmp_path, labelled=False, test_share=0.5, queries="turned", batch_size=8, per_class=2)
    quiet_trainer(max_epochs=1).fit(model, data)
    (figures,) = quiet_trainer().test(model, data)
    assert figures["test_corrected_share"] == pytest.approx(1 / 6)
    assert figures["test_corrected_top1"] > figures["test_top1"]


def test_validation_comes_out_of_a_given_training_part(tmp_path):
    write_signs(tmp_path / "train", {"A": 10, "O": 10})
    write_signs(tmp_path / "test", {"X": 3, "T": 3})
    quiet_trainer().validate(tiny_model(), data := FolderData(tmp_path, val_share=0.2))
    assert [data.images.splits.count(split) for split in ("train", "val", "test")] == [16, 4, 6]


def test_classes_of_one_image_train(tmp_path, capsys):
    write_signs(tmp_path, dict.fromkeys("AOX", 1))
    trainer = quiet_trainer(max_epochs=1)
    trainer.fit(tiny_model(), FolderData(tmp_path, batch_size=8))
    assert 0 < trainer.callback_metrics["val_map"] <= 1
    assert "measured on the training images" in capsys.readouterr().err
    with pytest.raises(SiameseSurfError, match="has 0 usable images"):
        trainer.test(tiny_model(), FolderData(tmp_path))

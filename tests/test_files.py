import pytest

from siamese_surf.errors import SiameseSurfError
from siamese_surf.files import atomic_write, check_output
from tests.collection import drawing, save


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with pytest.raises(SiameseSurfError, match=r"cannot write .*a\.txt: No space"), atomic_write(target) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_write_makes_its_folder(tmp_path):
    with atomic_write(tmp_path / "new/a.txt") as partial:
        partial.write_text("new")
    assert (tmp_path / "new/a.txt").read_text() == "new"


def test_no_output_replaces_an_image(tmp_path):
    image, earlier = (save(tmp_path / name, drawing(0), format="PNG") for name in ("a.csv", "b.png"))
    (tmp_path / "second-name.png").hardlink_to(image)
    for path, inputs in [(image, None), (tmp_path / "second-name.png", [image])]:
        with pytest.raises(SiameseSurfError, match="never overwritten"):
            check_output(path, inputs)
    with pytest.raises(SiameseSurfError, match="is a folder"):
        check_output(tmp_path)
    check_output(earlier, [image])

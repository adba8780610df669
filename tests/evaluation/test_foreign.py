import shutil

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from siamese_surf.errors import SiameseSurfError
from siamese_surf.evaluation.evaluator import evaluate_embeddings
from siamese_surf.evaluation.task import Task

SPELLINGS = {
    "absolute": str,
    "name": lambda path: path.name,
    "relative": lambda path: f"../elsewhere/{path.parent.name}/{path.name}",
    "windows": lambda path: f"C:\\set\\{path.parent.name}\\{path.name}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_tools_vectors_in_any_order_and_of_any_length(crops, tmp_path, spelling):
    rng = np.random.default_rng(0)
    paths = rng.permutation(sorted(crops.rglob("*.png")))
    vectors, labels = rng.normal(size=(12, 5)), np.array([path.parent.name for path in paths])
    np.savez(tmp_path / "theirs.npz", paths=[SPELLINGS[spelling](path) for path in paths], embeddings=vectors)
    cosines = vectors @ vectors.T / np.linalg.norm(vectors, axis=1)
    expected = [average_precision_score(np.delete(labels == labels[i], i), np.delete(cosines[i], i)) for i in range(12)]
    result = evaluate_embeddings(Task(crops), tmp_path / "theirs.npz").as_dict()
    assert result["map"] == pytest.approx(np.mean(expected), abs=1e-6)
    assert result["corrected"] is None


def test_a_missing_or_shared_vector_is_an_error(crops, tmp_path):
    names = [path.name for path in sorted(crops.rglob("*.png"))]
    np.savez(tmp_path / "short.npz", paths=names[1:], embeddings=np.eye(11))
    with pytest.raises(SiameseSurfError, match=r"no embedding for .*astronaut0"):
        evaluate_embeddings(Task(crops), tmp_path / "short.npz")
    np.savez(tmp_path / "names.npz", paths=names, embeddings=np.eye(12))
    (crops / "cat/cat0.png").rename(crops / "cat/gravel0.png")
    with pytest.raises(SiameseSurfError, match="only one embedding"):
        evaluate_embeddings(Task(crops), tmp_path / "names.npz")


def test_another_image_of_the_same_name_does_not_stand_in(crops, tmp_path):
    copy = shutil.copytree(crops, tmp_path / "copy")
    np.savez(tmp_path / "copy.npz", paths=[str(path) for path in sorted(copy.rglob("*.png"))], embeddings=np.eye(12))
    assert evaluate_embeddings(Task(crops), tmp_path / "copy.npz").as_dict()["queries"] == 12
    shutil.copy(copy / "gravel/gravel0.png", copy / "cat/cat0.png")
    with pytest.raises(SiameseSurfError, match="is another image"):
        evaluate_embeddings(Task(crops), tmp_path / "copy.npz")

"""The exported network on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from siamese_surf.errors import SiameseSurfError
from siamese_surf.inference.exports import training_record
from siamese_surf.inference.metadata import INPUT_NAME, ModelInfo
from siamese_surf.support.files import PathLike, file_stamp
from siamese_surf.support.latest import Latest
from siamese_surf.support.parallel import map_in_order

ERRORS_ONLY = 3

onnxruntime.disable_telemetry_events()


def open_session(onnx_path: PathLike) -> onnxruntime.InferenceSession:
    """On one thread, since its callers have one for each core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A tenth faster, and no vector moves as far as 8-bit weights move it.
    options.add_session_config_entry("optimization.enable_gelu_approximation", "1")
    # From bytes, a graph cannot name other files to read, and any file name works.
    graph = Path(onnx_path).read_bytes()
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise SiameseSurfError(f"{onnx_path} is damaged, or is not an ONNX file") from error


class Embedder:
    """Turns images into vectors on the CPU. Many threads may share one."""

    def __init__(self, onnx_path: PathLike) -> None:
        self._session = open_session(onnx_path)
        self._info = ModelInfo.from_metadata(self._session.get_modelmeta().custom_metadata_map, onnx_path)
        self.name = self._info.name
        self.identity = self._info.identity
        self.dimensions = self._info.dimensions
        self.preprocessing = self._info.preprocessing

    @cached_property
    def trained_on(self) -> frozenset[str]:
        """The `data.fingerprint` of each image that trained or selected the weights; `mnist` for its 60,000."""
        return training_record(self.identity, self.name)

    def likeness(self, cosine: float) -> float:
        """On one scale for all models: 0 for unrelated photos, and 1 for the same."""
        return (cosine - self._info.unrelated) / (1 - self._info.unrelated)

    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """N uint8 images, (H, W, 3) RGB or (H, W) grey, of any sizes -> float32 (N, D) of unit length."""
        # One at a time: int8 takes its range from the whole batch, and a batch is no faster on one core.
        vectors = map_in_order(lambda image: self._embed_square(self.preprocessing(image)), images)
        embeddings = np.array(list(vectors), np.float32).reshape(len(images), self.dimensions)
        if not np.isfinite(embeddings).all():
            raise SiameseSurfError(f"the weights of {self.name} are damaged: its embeddings are not numbers")
        return embeddings

    def _embed_square(self, square: np.ndarray) -> np.ndarray:
        """uint8 (side, side, 3) -> float32 (D,)."""
        return self._session.run(None, {INPUT_NAME: square[None]})[0][0]


_last_embedder: Latest[Embedder] = Latest()


def shared_embedder(onnx_path: Path) -> Embedder:
    """The last network stays loaded, because loading it takes several times as long as embedding an image."""
    return _last_embedder.get((onnx_path.absolute(), file_stamp(onnx_path.stat())), lambda: Embedder(onnx_path))

"""The exported network on ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from siamese_surf.errors import SiameseSurfError
from siamese_surf.model.info import INPUT_NAME, ModelInfo

ERRORS_ONLY = 3

onnxruntime.disable_telemetry_events()


class Embedder:
    """Turns images into vectors on the CPU. Many threads may share one."""

    def __init__(self, onnx_path: str | os.PathLike[str], threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = ERRORS_ONLY
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # From bytes, a graph cannot name other files to read, and any file name works.
        graph = Path(onnx_path).read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise SiameseSurfError(f"{onnx_path} is damaged, or is not an ONNX file") from error
        self._info = ModelInfo.from_metadata(self._session.get_modelmeta().custom_metadata_map, onnx_path)
        self.name = self._info.name
        self.identity = self._info.identity
        self.dimensions = self._info.dimensions
        self.preprocessing = self._info.preprocessing
        self.input_side = self.preprocessing.side

    @cached_property
    def trained_on(self) -> frozenset[str]:
        """The `data.fingerprint` of each image that trained or selected the weights; `mnist` for its 60,000."""
        return frozenset(self._info.trained_on.split())

    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """N uint8 images, (H, W, 3) RGB or (H, W) grey, of any sizes -> float32 (N, D) of unit length."""
        vectors = np.empty((len(images), self.dimensions), np.float32)
        # One at a time: int8 takes its range from the whole batch, and a batch is no faster on one core.
        for vector, image in zip(vectors, images, strict=True):
            vector[:] = self._embed_square(self.preprocessing(image))
        return vectors

    def _embed_square(self, square: np.ndarray) -> np.ndarray:
        """uint8 (side, side, 3) -> float32 (D,)."""
        return self._session.run(None, {INPUT_NAME: square[None]})[0][0]

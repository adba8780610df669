"""The GPU paths: training precision, and bulk embedding beside the CPU's int8. It needs a CUDA device."""

import os
import time
import warnings
from typing import Any

import numpy as np
import pytorch_lightning as pl

from benchmarks.common import data_folder, print_table
from benchmarks.training_speed import StepClock
from siamese_surf.data import FolderData
from siamese_surf.images import find_images, load_image
from siamese_surf.inference import bulk_embedder, exported_model
from siamese_surf.inference.gpu import DEVICE_SETTING
from siamese_surf.model import SiameseSurf
from siamese_surf.parallel import map_in_order

BATCH, STEPS = 256, 12
PASSES = 3


def training_row(precision: Any, data: FolderData) -> list[object]:
    """The whole of ConvNeXt-T trains."""
    clock = StepClock()
    quiet: Any = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    trainer = pl.Trainer(
        accelerator="cuda",
        devices=1,
        precision=precision,
        max_steps=STEPS,
        limit_val_batches=0,
        callbacks=clock,
        **quiet,
    )
    trainer.fit(SiameseSurf(trainable="all"), data)
    return [precision, f"{clock.images_a_second(BATCH):.0f}", f"{trainer.callback_metrics['train_loss']:.3f}"]


def embed_files(model: str, device: str) -> tuple[np.ndarray, float, float]:
    """The vectors, the seconds to start, and then images a second with decoding."""
    os.environ[DEVICE_SETTING] = device
    paths = find_images(data_folder() / "patterns") * PASSES
    start = time.perf_counter()
    with bulk_embedder(model, len(paths)) as embedder:
        ready, side = time.perf_counter(), embedder.preprocessing.decode_side
        vectors = np.concatenate(
            list(map_in_order(lambda path: embedder.embed([load_image(path, side).pixels]), paths))
        )
        return vectors, ready - start, len(paths) / (time.perf_counter() - ready)


def embedding_row(model: str) -> list[object]:
    exported_model(model)
    (on_cpu, _, cpu_rate), (on_gpu, start, gpu_rate) = (embed_files(model, device) for device in ("cpu", "cuda"))
    cosines = (on_cpu * on_gpu).sum(1)
    drift = np.ptp(on_gpu.reshape(PASSES, -1), axis=0).max()
    agreement = f"{cosines.mean():.4f}", f"{cosines.min():.4f}", f"{drift:.1e}"
    return [model, f"{cpu_rate:.0f}", f"{gpu_rate:.0f}", f"{start:.1f}", *agreement]


def main() -> None:
    warnings.simplefilter("ignore")
    header = [
        "Model",
        "CPU, images/s",
        "GPU, images/s",
        "GPU start, s",
        "Mean cosine",
        "Least",
        "Drift between batches",
    ]
    print_table(header, map(embedding_row, ["photo", "photo-fast"]))
    data = FolderData(data_folder() / "patterns", batch_size=BATCH)
    rows = (training_row(precision, data) for precision in ("32-true", "bf16-mixed", "16-mixed"))
    print_table(["Precision", "Training images/s", "Last epoch's loss"], rows)


if __name__ == "__main__":
    main()

"""What the data modules share: balanced training batches, augmentation, and loaders that know their rank."""

from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, DistributedSampler, Sampler

from siamese_surf.data.augmentation import Augment, Augmentation
from siamese_surf.data.held_out import HeldOut, Pixels
from siamese_surf.data.listing import Listing, ListingLoader
from siamese_surf.data.sampler import BalancedSampler
from siamese_surf.data.squares import Batch, Squares
from siamese_surf.errors import SiameseSurfError
from siamese_surf.images.picture import WHITE
from siamese_surf.images.preprocessing import Preprocessing
from siamese_surf.support.parallel import map_in_order
from siamese_surf.support.progress import track

LEAST_BATCHES_PER_EPOCH = 4
IMAGES_PER_THREAD_TASK = 32

# A larger batch no longer fits the cache, and is slower to embed.
CPU_BATCH = 16


class RetrievalData(pl.LightningDataModule):
    """A subclass's `setup` fills in what the stage needs: `training` and `trained_on`, a `held_out`, or a `listing`."""

    training: tuple[Pixels, np.ndarray]
    """The images, and their classes (N,)."""
    trained_on: set[str]
    held_out: HeldOut
    listing: Listing

    def __init__(self, batch_size: int, per_class: int, augmentation: Augmentation) -> None:
        super().__init__()
        if not 2 <= per_class < batch_size:
            raise SiameseSurfError("data.per_class must be at least 2, and data.batch_size larger, to make pairs")
        self.batch_size, self.per_class = batch_size, per_class
        self.augment = Augment(augmentation)
        self.seed = torch.initial_seed()

    @property
    def attached_trainer(self) -> pl.Trainer:
        if self.trainer is None:
            raise SiameseSurfError("a data module takes the image size from its model, so pass both to a Trainer")
        return self.trainer

    @property
    def preprocessing(self) -> Preprocessing:
        model: Any = self.attached_trainer.lightning_module
        return model.preprocessing

    def train_dataloader(self) -> DataLoader[Batch]:
        pixels, classes = self.training
        rank, ranks = self.attached_trainer.global_rank, self.attached_trainer.world_size
        batches = max(LEAST_BATCHES_PER_EPOCH, ceil(len(classes) / (self.batch_size * ranks)))
        sampler = BalancedSampler(classes, self.batch_size, self.per_class, batches, self.seed, rank, ranks)
        return self._loader(pixels, classes, sampler)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._in_order(self.held_out.pixels, len(self.held_out))

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._in_order(self.held_out.pixels, len(self.held_out))

    def predict_dataloader(self) -> ListingLoader:
        trainer = self.attached_trainer
        size = min(self.batch_size, CPU_BATCH) if trainer.strategy.root_device.type == "cpu" else self.batch_size
        return ListingLoader(self.listing, self.preprocessing, size, trainer.global_rank, trainer.world_size)

    def save_to_run(self, folder: Path) -> None:
        """Write what later commands need to find the same split."""

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        images = batch.images.permute(0, 3, 1, 2) / WHITE
        trainer = self.attached_trainer
        if trainer.training:
            # Seeded by rank and batch, so that ranks differ and a resumed run draws what an unbroken one would.
            entropy = [self.seed, trainer.global_rank, trainer.fit_loop.total_batch_idx + 1]
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
                images = self.augment(images)
        return batch._replace(images=images)

    def _in_order(self, pixels: Pixels, count: int) -> DataLoader[Batch]:
        """Ranks get equally many images, a few of them twice. The model drops those again."""
        trainer = self.attached_trainer
        classes: Any = np.zeros(count, int)
        return self._loader(
            pixels, classes, DistributedSampler(classes, trainer.world_size, trainer.global_rank, False)
        )

    def _loader(self, pixels: Pixels, classes: np.ndarray, sampler: Sampler[int]) -> DataLoader[Batch]:
        squares = Squares(
            track(self._preprocess(pixels, len(classes)), "Decoding", len(classes)), self.preprocessing, classes
        )
        return DataLoader(squares, batch_size=self.batch_size, sampler=sampler, collate_fn=_already_batched)

    def _preprocess(self, pixels: Pixels, count: int) -> Iterable[np.ndarray]:
        preprocessing = self.preprocessing

        def run(start: int) -> list[np.ndarray]:
            return [preprocessing(pixels(position)) for position in range(count)[start:][:IMAGES_PER_THREAD_TASK]]

        for squares in map_in_order(run, range(0, count, IMAGES_PER_THREAD_TASK)):
            yield from squares


def _already_batched(batch: Any) -> Batch:
    return batch

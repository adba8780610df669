"""Class-balanced batches, shared out among the ranks."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from torch.utils.data import DistributedSampler


class BalancedSampler(DistributedSampler[int]):
    """Runs of `per_class` images of one class, with every class equally often whatever its size.

    A small class repeats its images, which augmentation then makes differ. All ranks draw the same large batch and
    each takes its part. As a DistributedSampler, it is left in place by Lightning, which also tells it the epoch.
    """

    def __init__(
        self, classes: np.ndarray, batch_size: int, per_class: int, batches: int, seed: int, rank: int, ranks: int
    ) -> None:
        super().__init__(classes, num_replicas=ranks, rank=rank, seed=seed)  # type: ignore[arg-type]
        order = np.argsort(classes, kind="stable")
        self.members = np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)
        self.batch_size, self.per_class, self.batches = batch_size, per_class, batches

    def __len__(self) -> int:
        return self.batches * self.batch_size

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.seed, self.epoch])
        images_of = [_reshuffled_for_ever(members, rng) for members in self.members]
        classes = _reshuffled_for_ever(np.arange(len(self.members)), rng)
        stream = (image for chosen in classes for image in islice(images_of[chosen], self.per_class))
        for _ in range(self.batches):
            batch = list(islice(stream, self.batch_size * self.num_replicas))
            yield from batch[self.rank * self.batch_size :][: self.batch_size]


def _reshuffled_for_ever(items: np.ndarray, rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from rng.permutation(items).tolist()

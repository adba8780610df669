"""The user's own images for the trainer."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pytorch_lightning.utilities import rank_zero_only

from siamese_surf.data.augmentation import Augmentation
from siamese_surf.data.copies import Copy, find_copies, identical_copies, join_groups
from siamese_surf.data.fingerprints import fingerprint
from siamese_surf.data.held_out import HeldOut, Pixels
from siamese_surf.data.listing import Listing
from siamese_surf.data.readable import readable_images
from siamese_surf.data.retrieval_data import RetrievalData
from siamese_surf.data.split_set import SplitSet, saved_copies, saved_sides
from siamese_surf.data.splits import SplitBy, split_groups
from siamese_surf.errors import SiameseSurfError
from siamese_surf.images import load_image
from siamese_surf.images.alterations import ALTERATIONS
from siamese_surf.inference.catalogue import DEFAULT_MODEL
from siamese_surf.support.parallel import map_in_order
from siamese_surf.support.progress import warn
from siamese_surf.tables.image_sets import GALLERY, QUERY, TEST, TRAIN, VALIDATION, ImageSet, read_images

SIGN_MODEL = "mnist"

tell = rank_zero_only(warn)


class FolderData(RetrievalData):
    """A folder with a folder for each class, a CSV of `path,label[,split]`, or images with no labels at all.

    Args:
        root: The folder or the CSV.
        labelled: If false, an image and its altered copies form a class.
        split_by: `image` divides each class. `class` holds out whole classes.
        val_share: The share for validation. Where the set names a training part only, it is taken from that.
        test_share: The share for the test, unless the set names its own.
        split_seed: Seeds the split alone, so that runs with different seeds share it.
        queries: Validate and test with the images as they are, or with a `turned` or `altered` copy of each.
        batch_size: Images in a batch, for each process.
        per_class: Images of one class that are drawn together.
        augmentation: How training images are varied.
        look_for_copies: Run `duplicates` on the images first. If false, only identical files count as copies.
    """

    split: SplitSet
    """After `setup`: every readable image with its split, and the copies among them."""

    def __init__(
        self,
        root: str | Path | None = None,
        labelled: bool = True,
        split_by: SplitBy = "image",
        val_share: float = 0.15,
        test_share: float = 0.15,
        split_seed: int = 0,
        queries: Literal["unchanged", "turned", "altered"] = "unchanged",
        batch_size: int = 40,
        per_class: int = 4,
        augmentation: Augmentation = Augmentation(),  # noqa: B008
        look_for_copies: bool = True,
    ) -> None:
        super().__init__(batch_size, per_class, augmentation)
        if root is None:
            raise SiameseSurfError("name your images with --data.root: a folder, or a CSV of path,label")
        if split_by == "class" and not labelled:
            raise SiameseSurfError("images with no labels cannot be split by class")
        self.root, self.labelled, self.queries = root, labelled, queries
        self.split_by, self.val_share, self.test_share, self.split_seed = split_by, val_share, test_share, split_seed
        self.look_for_copies = look_for_copies
        self.earlier_run: Path | None = None
        """The folder of a run whose split is reused. The images that it names keep their sides."""
        self._found: tuple[list[str], list[Copy]] | None = None

    def setup(self, stage: str) -> None:
        if stage == "predict":
            images = read_images(self.root, None if self.labelled else False)
            names = list(map(str, images.paths))
            self.listing = Listing(names, images.labels if any(images.labels) else None, self._pixels(images))
            return
        images = readable_images(read_images(self.root, self.labelled), tell)
        if self.labelled and len(set(images.labels)) < 2:
            raise SiameseSurfError(
                f"{self.root} has one class only ('{images.labels[0]}'); add another, or use the config `unlabelled`"
            )
        marks = list(map_in_order(fingerprint, images.paths))
        self.split = self._split(images, marks)
        tell("\n".join(self.split.describe()))
        classes = np.unique(images.labels, return_inverse=True)[1] if self.labelled else self.split.groups
        if self.split_by == "class":
            self._check_held_out_classes(classes)
        if stage == "test":
            self.held_out = self._test(self._unseen(marks, images.splits), classes)
            return
        training, validation = self.split.part(TRAIN), self.split.part(VALIDATION)
        if stage == "fit":
            if len(set(classes[training])) < 2:
                raise SiameseSurfError(f"training needs two classes or two different images; {self.root} leaves fewer")
            self.training = self._pixels(images.take(training)), classes[training]
            self.trained_on = {marks[position] for position in [*training, *validation]}
            if len(set(classes[validation])) < 2:
                tell("Too few images to validate on: `val_map` is measured on the training images, and flatters.")
                validation = training
        self.held_out = self._held_out(validation, classes, VALIDATION)

    def save_to_run(self, folder: Path) -> None:
        self.split.save(folder)

    def _split(self, images: ImageSet, marks: list[str]) -> SplitSet:
        saved = saved_sides(self.earlier_run)
        given = [
            saved.get(path, split) if not split or (split, saved.get(path)) == (TRAIN, VALIDATION) else split
            for path, split in zip(images.paths, images.splits, strict=True)
        ]

        def split(groups: np.ndarray, labels: list[str], given: list[str], test_share: float) -> list[str]:
            shares = (round(1 - self.val_share - test_share, 9), self.val_share, test_share)
            return split_groups(groups, labels, given, shares, self.split_by, self.split_seed)

        copies = self._copies(images.paths, marks)
        groups = join_groups(len(images), copies)
        splits = split(groups, images.labels, given, 0 if {TEST, QUERY} & set(images.splits) else self.test_share)
        if all(given) and TRAIN in given and VALIDATION not in given and saved.keys().isdisjoint(images.paths):
            training = [position for position, side in enumerate(given) if side == TRAIN]
            own_groups = np.unique(groups[training], return_inverse=True)[1]
            sides = split(own_groups, images.take(training).labels, [""] * len(training), test_share=0)
            for position, side in zip(training, sides, strict=True):
                splits[position] = side
        return SplitSet(replace(images, splits=splits), copies, self.look_for_copies)

    def _copies(self, paths: list[Path], marks: list[str]) -> list[Copy]:
        """Looked for once, by one process."""
        if not self._found or self._found[0] != marks:
            trainer = self.attached_trainer
            copies = saved_copies(self.earlier_run, paths)
            if copies is None and trainer.is_global_zero:
                copies = self._look(paths) if self.look_for_copies else identical_copies(marks)
            self._found = marks, trainer.strategy.broadcast(copies or [])
        return self._found[1]

    def _look(self, paths: list[Path]) -> list[Copy]:
        tell(f"Looking for copies among {len(paths)} images; --data.look_for_copies false skips this.")
        return find_copies(paths, SIGN_MODEL if self.preprocessing.ink else DEFAULT_MODEL)

    def _check_held_out_classes(self, classes: np.ndarray) -> None:
        for name, share, splits in (VALIDATION, self.val_share, ()), (TEST, self.test_share, (QUERY, GALLERY)):
            if share and (count := len(set(classes[self.split.part(name, *splits)]))) < 2:
                raise SiameseSurfError(
                    f"splitting {classes.max() + 1} classes by class leaves {count} for the {name} split, which needs "
                    f"two; split by image, or raise data.{name}_share"
                )

    def _unseen(self, marks: list[str], given: list[str]) -> np.ndarray:
        """The test images and queries that did not train the model. A split of our making also loses their copies."""
        model: Any = self.attached_trainer.lightning_module
        seen, groups = np.array([mark in model.trained_on for mark in marks]), self.split.groups
        seen |= np.isin(groups, groups[seen]) & (np.array(given) == "")
        positions = self.split.part(TEST, QUERY)
        if len(left_out := positions[seen[positions]]):
            example = self.split.images.paths[left_out[0]]
            tell(f"Left out {len(left_out)} test images that trained this model, such as {example}")
        return positions[~seen[positions]]

    def _test(self, unseen: np.ndarray, classes: np.ndarray) -> HeldOut:
        """Given queries are sought among the other held-out images. Otherwise each is sought among all."""
        queries = np.intersect1d(unseen, self.split.part(QUERY))
        gallery = np.union1d(np.setdiff1d(unseen, queries), self.split.part(GALLERY))
        if not (len(queries) and len(gallery) and self.labelled):
            return self._held_out(unseen, classes, TEST)
        take = self.split.images.take
        return HeldOut(self._pixels(take(gallery)), classes[gallery], self._pixels(take(queries)), classes[queries])

    def _held_out(self, positions: np.ndarray, classes: np.ndarray, split: str) -> HeldOut:
        if len(positions) < 2:
            raise SiameseSurfError(f"the {split} split of {self.root} has {len(positions)} usable images, too few")
        positions = np.random.default_rng(self.split_seed).permutation(positions)
        labels, gallery = classes[positions], self._pixels(self.split.images.take(positions))
        by_class = self.labelled and max(Counter(labels.tolist()).values()) > 1
        if by_class and self.queries == "unchanged":
            return HeldOut(gallery, labels)
        if self.labelled and not by_class:
            tell(f"No class has two images in the {split} split, so each image is sought by an altered copy of it.")
        alterations = [ALTERATIONS["turn"]] if self.queries == "turned" else list(ALTERATIONS.values())

        def altered(query: int) -> np.ndarray:
            rng = np.random.default_rng([self.split_seed, query])
            return alterations[query % len(alterations)](gallery(query), rng).pixels

        return HeldOut(gallery, labels, altered, None if by_class else labels)

    def _pixels(self, images: ImageSet) -> Pixels:
        side = self.preprocessing.decode_side
        return lambda position: load_image(images.paths[position], side).pixels

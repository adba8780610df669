"""Screens of small print that differ in one digit, and true copies of them, through `match` and `duplicates`."""

import argparse
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import print_table, work_folder
from siamese_surf import Index, match
from siamese_surf.support.parallel import map_in_order

SCREENS = 120
SIZE = (1280, 720)
FONT_SIZES = range(12, 19)
# Ground and ink.
THEMES = (("white", "black"), ("#f4f5f7", "#444"), ("#1e1f22", "#dfe1e5"))
# The scale and the JPEG quality at which the second screen is saved.
SAVINGS = {"PNG": (1, None), "JPEG 75": (1, 75), "JPEG 50": (1, 50), "Two thirds, JPEG 75": (2 / 3, 75)}
# For each digit, those that differ from it by a stroke.
ALIKE = dict(zip("0123456789", ("869", "7", "7", "85", "1", "63", "580", "12", "0369", "80"), strict=True))
WORDS = ("Payment", "Order", "Invoice", "Refund", "Transfer", "to account", "reference", "from", "due", "paid")


def screens(rng: Generator, font_file: Path | None) -> Iterator[Image.Image]:
    """A statement, and the same with one other digit. Pillow's own font did not train the pair network."""
    size = int(rng.choice(FONT_SIZES))
    font = ImageFont.truetype(font_file, size) if font_file else ImageFont.load_default(size)
    ground, ink = THEMES[rng.integers(len(THEMES))]
    rows = range(80, SIZE[1] - 40, round(size * rng.uniform(1.6, 3)))
    fields = {(40, y): " ".join(f"{rng.choice(WORDS)} {rng.integers(10**6)}" for _ in range(3)) for y in rows}
    fields |= {(1000, y): f"{rng.uniform(0, 9000):,.2f}" for y in rows}
    place = list(fields)[rng.integers(len(fields))]
    text = fields[place]
    at = rng.choice([position for position, letter in enumerate(text) if letter.isdigit()])
    for content in fields, fields | {place: text[:at] + rng.choice(list(ALIKE[text[at]])) + text[at + 1 :]}:
        screen = Image.new("RGB", SIZE, ground)
        pen = ImageDraw.Draw(screen)
        pen.rectangle((0, 0, SIZE[0], 50), "#235")
        for corner, line in content.items():
            pen.text(corner, line, ink, font)
        yield screen


def make_cases(folder: Path, count: int, seed: int, fonts: list[Path]) -> list[tuple[Path, Path, str, bool]]:
    """The original, a second file, how that was saved, and whether it is a copy. Each pair has its own folder."""
    shutil.rmtree(folder, ignore_errors=True)
    cases = []
    for number in range(count):
        original, other = screens(np.random.default_rng([seed, number]), fonts[number % len(fonts)] if fonts else None)
        saving, (scale, quality) = list(SAVINGS.items())[number % len(SAVINGS)]
        for screen in original, other:
            pair = folder / str(len(cases))
            pair.mkdir(parents=True)
            original.save(first := pair / "original.png", compress_level=1)
            resized = screen.resize([round(side * scale) for side in SIZE], Image.Resampling.LANCZOS)
            resized.save(second := pair / ("second.jpg" if quality else "second.png"), quality=quality)
            cases.append((first, second, saving, screen is original))
    return cases


def is_redundant(first: Path, second: Path) -> bool:
    with Index(first.parent / "index", "photo-fast") as index:
        index.add([first, second])
        return bool(index.duplicates())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="any other than 0 is for tuning")
    parser.add_argument("--count", type=int, default=SCREENS)
    parser.add_argument("--fonts", type=Path, nargs="+", default=[], help="TrueType files, for tuning")
    arguments = parser.parse_args()
    cases = make_cases(work_folder("small-print"), arguments.count, arguments.seed, arguments.fonts)
    claims = map_in_order(lambda case: (match(*case[:2], "photo-fast")[0].verified, is_redundant(*case[:2])), cases)
    counts: Counter[tuple[str, bool, int]] = Counter()
    for (_, _, saving, is_copy), made in zip(cases, claims, strict=True):
        counts.update((saving, is_copy, claim) for claim in np.flatnonzero(made))
    each = arguments.count // len(SAVINGS)
    columns = [(is_copy, claim) for claim in (0, 1) for is_copy in (True, False)]
    header = [f"Saved as, {each} of each", "Copies verified", "Others verified", "Copies redundant", "Others redundant"]
    print_table(header, [[saving, *(counts[saving, *column] for column in columns)] for saving in SAVINGS])


if __name__ == "__main__":
    main()

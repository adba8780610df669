"""Each command once, in a process of its own."""

import shutil
from collections.abc import Iterator

from benchmarks.common import COMMAND, measure_command
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.rows import Row

COMPARED = ("siamese-surf", "dct-hash", "wavelet-svm")


def collection_commands(inputs: Inputs) -> Iterator[Row]:
    work, index = inputs.work, ["--index", inputs.index]
    table, page = work / "table.csv", work / "page.html"
    for earlier in (inputs.index, work / "demo", work / "aside"):
        shutil.rmtree(earlier, ignore_errors=True)
    yield from _measure(
        {
            "`--help`": ["--help"],
            "`demo`": ["demo", "--out", work / "demo"],
            "`index`": ["index", inputs.images, *index],
            "`index`, nothing changed": ["index", inputs.images, *index],
            "`search`, a copy": ["search", inputs.copy, *index],
            "`search`, no copy": ["search", inputs.stranger, *index],
            "`search --csv --html`": ["search", inputs.copy, *index, "--csv", table, "--html", page],
            "`match --out`": ["match", inputs.original, inputs.copy, "--out", work / "match.png"],
            "`match`, no copy": ["match", inputs.original, inputs.stranger],
            "`duplicates`": ["duplicates", *index],
            "`duplicates --html`, after that": ["duplicates", *index, "--html", page],
            "`duplicates --variants`": ["duplicates", *index, "--variants"],
            "`duplicates --move-to`": ["duplicates", *index, "--move-to", work / "aside"],
            "`restore`": ["restore", work / "aside"],
            "`info`": ["info", *index],
            "`label`": ["label", *index, "--labels", inputs.labels, "--out", table],
            "`remove`, one image": ["remove", max(inputs.images.glob("*/*")), *index],
            "`embed`": ["embed", inputs.images, "--out", work / "embeddings.parquet"],
        }
    )


def research_commands(inputs: Inputs) -> Iterator[Row]:
    run = ["--data.root", inputs.images, "--trainer.default_root_dir", inputs.work / "run"]
    report = ["--report", inputs.work / "report"]
    yield from _measure(
        {
            "`fit --help`": ["fit", "--help"],
            "`fit`, two epochs": ["fit", *run, "--trainer.max_epochs", 2],
            "`validate`": ["validate", *run],
            "`test`": ["test", *run],
            "`predict`": ["predict", *run],
            "`export`": ["export", "--model", inputs.work / "run" / "best.ckpt", "--out", inputs.work / "model.onnx"],
            "`evaluate --report`, 300 queries at most": ["evaluate", inputs.images, "--max-queries", 300, *report],
            "`compare`, the same with three methods": [
                *("compare", inputs.images, "--max-queries", 300, "--methods", *COMPARED)
            ],
            "`audit`": ["audit", inputs.images, "--out", inputs.work / "audit.csv"],
            "`pedestrians`": ["pedestrians", inputs.two_classes],
        }
    )


def _measure(commands: dict[str, list[object]]) -> Iterator[Row]:
    for name, words in commands.items():
        usage = measure_command([*COMMAND, *words])
        yield name, usage.seconds, usage.peak_megabytes

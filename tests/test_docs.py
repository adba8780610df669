"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME

from siamese_surf.cli.main import main
from siamese_surf.inference.catalogue import VERIFIER_SETTING, find_checkpoint
from siamese_surf.support.locations import cache_folder
from tests.collection import drawing, save
from tests.scenes import photo, warped

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*MANUAL, ROOT / "checkpoints" / "README.md", *sorted((ROOT / "docs" / "benchmarks").glob("*.md"))]
BLOCK = re.compile(r"```(python|sh|console|yaml)\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?siamese-surf (?!serve)([a-z].*)", re.MULTILINE)
# So that the examples take seconds.
SHORTENED = {
    "fit": "--trainer.max_epochs 1 --trainer.limit_train_batches 1 --data.batch_size 8",
    "test": "--trainer.limit_test_batches 1",
    "evaluate": "--max-queries 12",
    "compare": "--max-queries 12",
}
FEW_PAIRS = "--trainer.max_epochs 1 --trainer.limit_train_batches 2 --data.held_out_pairs 4 --data.workers 0"


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, text) for kind, text in blocks if kind in ("python", "yaml") or COMMAND.search(text)]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home and working folder with every file that the examples name."""
    monkeypatch.setenv("SIAMESE_SURF_CACHE", str(cache_folder()))
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv(VERIFIER_SETTING, "")  # So that what --verifier sets is undone.
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name in ("photos/cat.png", "original.jpg", "Scans/cat.png", "Pictures/drafts/cat.png"):
        save(tmp_path / name, photo("chelsea"))
    for name in ("query.jpg", "queries/cat.jpg", "photo-of-it.jpg"):
        save(tmp_path / name, warped(photo("chelsea"), 40)[0])
    save(tmp_path / "photos" / "cup.png", photo("coffee"))
    for seed in range(24):
        save(tmp_path / "my-classes" / "ab"[seed % 2] / f"{seed}.png", drawing(seed, (120, 90)))
    shutil.copytree(tmp_path / "my-classes", tmp_path / "two-classes")
    (tmp_path / "few.csv").write_text(
        "path,label\n" + "".join(f"my-classes/{'ab'[n % 2]}/{n}.png,{n % 2}\n" for n in range(12))
    )
    (tmp_path / "runs" / "folder").mkdir(parents=True)
    splits = [f"../../my-classes/{'ab'[n % 2]}/{n}.png,{n % 2},{'train' if n < 6 else 'test'}" for n in range(10)]
    (tmp_path / "runs" / "folder" / "split.csv").write_text("\n".join(["path,label,split", *splits]))
    shutil.copyfile(find_checkpoint("photo-fast"), tmp_path / "runs" / "folder" / "best.ckpt")
    return tmp_path


def run(line, request):
    words = shlex.split(line, comments=True)
    if "mnist" in words and words[0] in SHORTENED:
        words += [
            "--data.root" if words[0] in ("fit", "test") else "--mnist-root",
            str(request.getfixturevalue("data_folder")),
        ]
    elif words[0] in ("fit", "test") and "verifier" not in words:
        words += ["--data.look_for_copies", "false"]
    if words[0] == "compare" and "--methods" not in words:
        words += ["--methods", "siamese", "wavelet"]
    assert main(words + (FEW_PAIRS if "verifier" in words else SHORTENED.get(words[0], "")).split()) == 0, line


@pytest.mark.parametrize("page", list(filter(examples, MANUAL)), ids=lambda page: page.name)
def test_examples_run(page, home, request, monkeypatch):
    if page.name in ("training.md", "verifier.md"):  # Its own model's export should not stay in the user's cache.
        monkeypatch.setenv("SIAMESE_SURF_CACHE", str(home / "cache"))
    if page.name == "searching.md":
        run("index Scans", request)
    for kind, text in examples(page):
        if kind == "python":
            exec(text, {})
        elif kind == "yaml":
            (home / "mine.yaml").write_text(text)
            run("fit --config folder --config mine.yaml", request)
        else:
            for line in COMMAND.findall(text):
                run(line, request)


def test_links_lead_somewhere():
    def leads_somewhere(page, file, heading):
        target = page.parent / file if file else page
        headings = (
            re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if heading and target.exists() else []
        )
        return target.exists() and heading in [
            "",
            *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
        ]

    links = [
        (page, *link) for page in PAGES for link in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8"))
    ]
    assert [link for link in links if not leads_somewhere(*link)] == []

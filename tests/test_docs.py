"""The examples of the Python API run, and the docs link to what exists."""

import re
from pathlib import Path

import pytest

from tests.collection import save
from tests.scenes import photo, warped

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "checkpoints" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/python-api.md", "docs/indexing.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    save(tmp_path / "photos" / "cat.png", photo("chelsea"))
    save(tmp_path / "photos" / "cup.png", photo("coffee"))
    save(tmp_path / "query.jpg", warped(photo("chelsea"), 40)[0])
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8"))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []

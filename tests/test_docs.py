"""Every `python`, `sh` and `toml` block in the manual is run, in order, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from regreport.options import NAMES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    page.name: re.findall(r"```(python|sh|toml)\n(.*?)```", page.read_text("utf-8"), re.S) for page in PAGES
}


@pytest.mark.parametrize("page", [name for name, blocks in BLOCKS.items() if blocks])
def test_examples_run(run, examples, page):
    shutil.copytree(examples, "examples")
    namespace = {}
    for language, code in BLOCKS[page]:
        if language == "python":
            exec(code, namespace)
        elif language == "toml":
            Path("regreport.toml").write_text(code)
        for line in code.splitlines() if language == "sh" else []:
            if line.startswith("regreport "):
                run(*shlex.split(line, comments=True)[1:])
            else:
                subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]


def test_every_option_is_documented():
    assert [name for name in NAMES if f"`{name}`" not in (ROOT / "docs/api.md").read_text("utf-8")] == []


def test_the_simulated_examples_are_what_their_generators_write(run, examples):
    for script in ("make_crops.py", "make_business.py"):
        runpy.run_path(shutil.copy(examples / script, "."), run_name="__main__")
    for name in ("crops.csv", "staff.csv", "stores.csv"):
        assert Path(name).read_text() == (examples / name).read_text()

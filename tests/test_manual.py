"""The examples in tasks/ and scorers/, and the commands that the manual shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.M | re.S)
# A command may exit non-zero on purpose, but no page hides a crash behind `||`.
GUARD = """
evalharness() { command evalharness "$@" || { s=$?; [ $s -le 4 ] || exit $s; return $s; }; }
"""


def script_of(page):
    """One shell script that writes the page's files and runs its blocks, in order."""
    steps, runs = [], False
    for language, title, text in BLOCK.findall(page.read_text()):
        if title:
            steps.append(f"mkdir -p $(dirname {title}); printf %s {shlex.quote(text)} > {title}")
        elif language in ("bash", "python"):
            steps.append(text if language == "bash" else f"python -c {shlex.quote(text)}")
            runs = True
    return "\n".join(steps) if runs else None


def run_in(folder, script):
    for name in ("tasks", "scorers"):
        shutil.copytree(ROOT / name, folder / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    del environment["EVALHARNESS_LOG_DIR"]
    result = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", f"{GUARD}\n{script}"],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-3000:]
    assert not re.search(r"Traceback|\w+Warning:", result.stderr), result.stderr[-3000:]


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.name)
def test_a_page_runs_as_written(page, tmp_path):
    run_in(tmp_path, script_of(page))


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(ROOT.glob("tasks/*.py")), ids=lambda file: file.name)
def test_a_task_file_runs_by_the_command_on_its_first_line(file, tmp_path):
    first = file.read_text().partition("\n")[0]
    assert first.startswith("# evalharness ")
    run_in(tmp_path, first.removeprefix("# "))


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)", BLOCK.sub("", page.read_text()))
    assert [link for link in links if not leads_somewhere(link)] == []

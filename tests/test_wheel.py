"""The built package, away from the checkout, beside the oldest and newest libraries it admits."""

import json
import os
import subprocess
import sys
import tomllib
import urllib.request
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).resolve().parents[1]
UV = Path(sys.executable).with_name("uv")
INSTALL = (UV, "pip", "install", "--quiet", "--python", "alone")
POLICY = """
candidate = "forest"
baseline = "dummy"

[[rules]]
metric = "accuracy"
not_worse_by = 0.01
"""
SCRIPTED = """
import evalharness
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import match

asked = []

def echo(input, tools, tool_choice, config):
    asked.append(input[-1].text)
    return ModelOutput.from_content("echo", input[-1].text)

task = Task([Sample(str(n), target=str(n % 6)) for n in range(8)], scorer=match("exact"))
model = get_model("mockllm/echo", custom_outputs=echo)
first = evalharness.run(task, model=model, all_items=True)
assert first.models[0].metrics["test"]["accuracy"].value == 6 / 8
# Replies are kept only if Inspect still calls the provider through our guard.
evalharness.run(task, model=model, all_items=True, reuse=first.id)
assert len(asked) == 8

from distributed.client import Client, ClosedClientError  # the latter reports a lost cluster

with Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as dask:
    assert evalharness.run("wine", learners=["dummy"], scheduler=dask).models[0].status == "ok"
"""


def declared_lowest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    return {
        one.name: next(Version(end.version) for end in one.specifier if end.operator == ">=")
        for one in map(Requirement, project["dependencies"] + extras["cluster"] + extras["sign"])
    }


def front_page(command):
    view = [command, "view", "--port", "0"]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(view, env=environment, stdout=subprocess.PIPE) as server:
        try:
            words = server.stdout.readline().decode().split()
            address = next(word for word in words if word.startswith("http://127.0.0.1:"))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(address, timeout=120) as page:
                return page.read()
        finally:
            server.terminate()


def call(*command):
    return subprocess.check_output(command, text=True, timeout=900)


def the_wheel_on_the_lowest_versions():
    call(UV, "build", "--quiet", "--wheel", "--out-dir", Path.cwd(), ROOT)
    call(UV, "venv", "--quiet", "--python", sys.executable, "alone")
    declared = ("-r", ROOT / "pyproject.toml", "--extra", "cluster", "--extra", "sign")
    call(*INSTALL, "--resolution", "lowest-direct", *declared)
    call(*INSTALL, "--no-deps", *Path.cwd().glob("*.whl"))
    listed = json.loads(call(UV, "pip", "list", "--python", "alone", "--format", "json"))
    installed = {one["name"]: Version(one["version"]) for one in listed}
    assert {name: installed[name] for name in declared_lowest()} == declared_lowest()


def the_git_url_on_the_newest_versions():
    # A repository of its own, since the checkout may be shallow or have changes.
    repository = Path("evalharness.git").resolve()
    git = ("git", "--git-dir", repository, "--work-tree", ROOT)
    call("git", "init", "--quiet", "--bare", repository)
    call(*git, "add", "--all")
    call(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "-m", "Test")
    # Libraries drop old Pythons, so their newest releases need a recent one.
    recent = os.environ.get("RECENT_PYTHON") or sys.executable
    call(UV, "venv", "--quiet", "--python", recent, "alone")
    call(*INSTALL, f"evalharness[cluster,sign] @ git+{repository.as_uri()}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "install", [the_wheel_on_the_lowest_versions, the_git_url_on_the_newest_versions]
)
def test_the_main_job_runs_from(install, tmp_path, monkeypatch):
    def harness(words):
        return call("alone/bin/evalharness", *words.split())

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    install()

    Path("policy.toml").write_text(POLICY)
    assert "--policy" in harness("run --help")
    run = harness("run wine --learners dummy,forest,tree --policy policy.toml --jobs 1")
    assert "Selected: forest" in run
    assert "failed" not in run
    harness("test latest")
    assert "PASS" in harness("gate latest")
    harness("keygen release.key")
    harness("sign latest --key release.key")
    harness("verify latest")
    harness("report latest --out report.html")
    assert "<svg" in Path("report.html").read_text()
    call("alone/bin/python", "-c", SCRIPTED)
    assert b"wine" in front_page("alone/bin/evalharness")

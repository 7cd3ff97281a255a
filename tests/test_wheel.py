"""The built package, installed on its own, away from the checkout."""

import os
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.slow
def test_the_wheel_runs_the_main_job_a_report_and_the_viewer(tmp_path):
    def call(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True, timeout=900)

    call(UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT)
    call(UV, "venv", "--quiet", "--python", sys.executable, "alone")
    (wheel,) = tmp_path.glob("*.whl")
    pins = ROOT / "requirements.lock"
    call(UV, "pip", "install", "--quiet", "--python", "alone", "--constraints", pins, wheel)
    command = tmp_path / "alone/bin/evalharness"

    assert "Selected: logistic" in call(command, "run", "wine", "--learners", "logistic", "--test")
    call(command, "report", "latest", "--out", "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()
    call(command, "run", "knowledge", "--model", "mockllm/model")

    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    view = [command, "view", "--port", "0"]
    with subprocess.Popen(view, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as server:
        try:
            words = server.stdout.readline().decode().split()
            address = next(word for word in words if word.startswith("http://127.0.0.1:"))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(address, timeout=120) as page:
                assert b"wine" in page.read()
        finally:
            server.terminate()
